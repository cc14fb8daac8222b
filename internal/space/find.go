package space

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/presence"
)

// Found is a space in a cluster.
type Found struct {
	*Space
	// State is presence.Unmarked until Listen has settled it.
	State presence.State
	beat  string
}

// Find lists the spaces in a cluster, and what is left of those whose namespace has gone.
func Find(ctx context.Context, client *kube.Client) ([]Found, error) {
	// Namespaces come last here and first in a space's life, so a new space is never taken for one that has lost its own.
	marked := metav1.ListOptions{LabelSelector: ownerLabel}
	classes, classesErr := client.StorageV1().StorageClasses().List(ctx, marked)
	volumes, volumesErr := client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	namespaces, namespacesErr := client.CoreV1().Namespaces().List(ctx, marked)
	if err := errors.Join(classesErr, volumesErr, namespacesErr); err != nil {
		return nil, err
	}
	byName := map[string]Found{}
	orphan := func(name string) {
		byName[name] = Found{Space: &Space{Name: name, client: client}, State: presence.Dead}
	}
	for _, class := range classes.Items {
		orphan(Owner(&class))
	}
	for _, volume := range volumes.Items {
		orphan(Owner(&volume))
		if name := latecomerOf(&volume); name != "" {
			// A namespace of that name without the label would be a user's.
			if _, err := client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
				orphan(name)
			}
		}
	}
	for _, namespace := range namespaces.Items {
		if Owner(&namespace) == namespace.Name {
			s := &Space{Name: namespace.Name, UID: namespace.UID, client: client}
			byName[s.Name] = Found{s, presence.Of(s.markPath()), namespace.Annotations[heartbeatAnnotation]}
		}
	}
	delete(byName, "")
	var found []Found
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		found = append(found, byName[name])
	}
	return found, nil
}

var classOfSpace = regexp.MustCompile(`^(` + namePrefix + `.+-[a-z2-7]{8})-\d+$`)

// latecomerOf names the space for whose claim and class a volume was provisioned, too late to get its label.
func latecomerOf(volume *corev1.PersistentVolume) string {
	match, claim := classOfSpace.FindStringSubmatch(volume.Spec.StorageClassName), volume.Spec.ClaimRef
	if match == nil || claim == nil || claim.Namespace != match[1] {
		return ""
	}
	return match[1]
}

// Inventory describes what the space holds, a line for each object.
func (s *Space) Inventory(ctx context.Context) ([]string, error) {
	pods, podsErr := s.client.CoreV1().Pods(s.Name).List(ctx, s.Owned())
	claims, claimsErr := s.client.CoreV1().PersistentVolumeClaims(s.Name).List(ctx, s.Owned())
	classes, classesErr := s.client.StorageV1().StorageClasses().List(ctx, s.Owned())
	volumes, volumesErr := s.Volumes(ctx)
	sets, setsErr := s.client.AppsV1().StatefulSets(s.Name).List(ctx, s.Owned())
	snapshots, snapshotsErr := s.snapshotInventory(ctx)
	if err := errors.Join(podsErr, claimsErr, classesErr, volumesErr, setsErr, snapshotsErr); err != nil {
		return nil, err
	}
	return slices.Concat(describe(sets.Items), describe(pods.Items), describe(claims.Items), describe(volumes), describe(classes.Items), snapshots), nil
}

func (s *Space) snapshotInventory(ctx context.Context) ([]string, error) {
	classes, err := s.SnapshotClasses(ctx)
	if err != nil || len(classes) == 0 {
		return nil, err
	}
	snapshots, snapshotsErr := s.client.Snapshots.VolumeSnapshots(s.Name).List(ctx, s.Owned())
	contents, contentsErr := s.SnapshotContents(ctx)
	if err := errors.Join(snapshotsErr, contentsErr); err != nil {
		return nil, err
	}
	return slices.Concat(describe(snapshots.Items), describe(contents), describe(classes)), nil
}

func describe[T any, P interface {
	*T
	metav1.Object
}](objects []T) []string {
	var lines []string
	for i := range objects {
		lines = append(lines, kube.Summarize(P(&objects[i])))
	}
	return lines
}
