package space

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// ServerLabel marks what serves the rest of a space. It goes last: a client hangs if its server goes first.
const ServerLabel = "claimcheck.io/serves-nfs"

// RemovalWait is the usual limit of each stage. It outlasts the sweep that detaches a volume with no claim, which comes once a minute.
const RemovalWait = 2 * time.Minute

// Removal removes a space. It works from what is in the cluster alone, so it can go on where a killed run stopped.
type Removal struct {
	*Space
	// Wait is the limit of each stage.
	Wait time.Duration
	// Condemned is told of each volume whose storage is to go.
	Condemned func(*corev1.PersistentVolume)
	// Spared is told of each whose storage stays.
	Spared func(*corev1.PersistentVolume)
}

// Empty removes all but the namespace, whose Secrets a driver may need for its deletions.
func (r Removal) Empty(ctx context.Context) error {
	clients := func(object metav1.Object) bool { return object.GetLabels()[ServerLabel] == "" }
	everything := func(metav1.Object) bool { return true }
	if err := r.awaitNone(ctx, "unrecorded claims", func(ctx context.Context) ([]string, error) {
		// A set or a pod may take its claims along.
		_, err := r.recordedClaims(ctx)
		return nil, err
	}); err != nil {
		return err
	}
	if err := r.awaitNone(ctx, "StatefulSets", r.removeSets); err != nil {
		return err
	}
	// With the pods gone, no claim that binds late can start to be provisioned.
	if err := r.removePods(ctx, clients); err != nil {
		return err
	}
	// A provisioner that never answers must not keep the claims from going.
	var unsettled error
	if err := r.awaitNone(ctx, "unfinished provisioning", r.provisioning); err != nil {
		unsettled = fmt.Errorf("a volume may still appear: %w", err)
	}
	// Together, since each can wait for the other: a snapshot for a claim that restores it, a volume for its snapshots.
	snapshotsRemoved := make(chan error, 1)
	go func() {
		snapshotsRemoved <- errors.Join(r.awaitNone(ctx, "group snapshots", r.removeGroups), r.removeSnapshots(ctx))
	}()
	if err := errors.Join(r.removeStorage(ctx, clients), <-snapshotsRemoved); err != nil {
		return err
	}
	folderErr := r.removeFolder(ctx)
	for _, step := range []func(context.Context, func(metav1.Object) bool) error{r.removePods, r.removeStorage} {
		if err := step(ctx, everything); err != nil {
			return errors.Join(folderErr, err)
		}
	}
	return errors.Join(unsettled, folderErr, r.awaitNone(ctx, "classes", r.removeClasses), r.awaitNone(ctx, "classes", r.removeExtras))
}

// Finish deletes the namespace, and with wait sees it go.
func (r Removal) Finish(ctx context.Context, wait bool) error {
	api := r.client.CoreV1().Namespaces()
	err := r.awaitNone(ctx, "namespace", func(ctx context.Context) ([]string, error) {
		namespace, err := r.namespace(ctx)
		if namespace == nil || !wait && namespace.DeletionTimestamp != nil {
			return nil, err
		}
		return remove(ctx, []corev1.Namespace{*namespace}, nil, api.Delete)
	})
	if err == nil {
		r.Forget()
	}
	return err
}

func (r Removal) awaitNone(ctx context.Context, what string, remaining func(context.Context) ([]string, error)) error {
	ctx, cancel := poll.Within(ctx, r.Wait)
	defer cancel()
	return poll.Until(ctx, "the "+what+" of "+r.Name+" to go", func() error {
		left, err := remaining(ctx)
		if err == nil && len(left) > 0 {
			err = errors.New(strings.Join(left, "\n"))
		}
		return err
	})
}

func (r Removal) removeSets(ctx context.Context) ([]string, error) {
	api := r.client.AppsV1().StatefulSets(r.Name)
	sets, err := api.List(ctx, r.Owned())
	if err != nil {
		return nil, err
	}
	return remove(ctx, sets.Items, nil, api.Delete)
}

func (r Removal) removeClasses(ctx context.Context) ([]string, error) {
	api := r.client.StorageV1().StorageClasses()
	classes, err := api.List(ctx, r.Owned())
	if err != nil {
		return nil, err
	}
	return remove(ctx, classes.Items, nil, api.Delete)
}

// removePods comes before removeStorage: a volume is detached promptly only while its claim is bound.
func (r Removal) removePods(ctx context.Context, chosen func(metav1.Object) bool) error {
	pods := r.client.CoreV1().Pods(r.Name)
	return r.awaitNone(ctx, "pods", func(ctx context.Context) ([]string, error) {
		found, err := pods.List(ctx, r.Owned())
		if err != nil {
			return nil, err
		}
		return remove(ctx, found.Items, chosen, pods.Delete)
	})
}

func (r Removal) removeStorage(ctx context.Context, chosen func(metav1.Object) bool) error {
	claims := r.client.CoreV1().PersistentVolumeClaims(r.Name)
	return r.awaitNone(ctx, "claims and volumes", func(ctx context.Context) ([]string, error) {
		found, err := r.recordedClaims(ctx)
		if err != nil {
			return nil, err
		}
		volumesLeft, err := r.condemnVolumes(ctx, chosen)
		if err != nil {
			return nil, err
		}
		claimsLeft, err := remove(ctx, found, chosen, claims.Delete)
		return slices.Concat(volumesLeft, claimsLeft), err
	})
}

func (r Removal) recordedClaims(ctx context.Context) ([]corev1.PersistentVolumeClaim, error) {
	claims, err := r.client.CoreV1().PersistentVolumeClaims(r.Name).List(ctx, r.Owned())
	if err != nil {
		return nil, err
	}
	return claims.Items, recordAll(ctx, r.Space, claims.Items)
}

// remove deletes each chosen object that is not on its way out yet, and describes them all. A nil chosen takes all.
func remove[T any, P pointerTo[T]](ctx context.Context, objects []T, chosen func(metav1.Object) bool, deleteNamed func(context.Context, string, metav1.DeleteOptions) error) ([]string, error) {
	var left []string
	for i := range objects {
		object := P(&objects[i])
		if chosen != nil && !chosen(object) {
			continue
		}
		left = append(left, kube.Summarize(object))
		if object.GetDeletionTimestamp() == nil {
			if err := ignoreGone(deleteNamed(ctx, object.GetName(), Exactly(object.GetUID()))); err != nil {
				return nil, err
			}
		}
	}
	return left, nil
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
