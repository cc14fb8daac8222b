package space

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// parentPrefix starts an annotation of the namespace, which ends in the UID of one of the space's claims or snapshots.
const parentPrefix = "claimcheck.io/parent-"

// Record notes in the namespace that a claim or a snapshot is the space's.
// What is provisioned for it inherits no label, and can be traced by this after the parent has gone.
func (s *Space) Record(ctx context.Context, parent metav1.Object) error {
	if s.UID == "" || s.knows(parent.GetUID()) {
		return nil
	}
	err := s.annotate(ctx, parentPrefix+string(parent.GetUID()), parent.GetName())
	if err == nil {
		s.parents.Store(parent.GetUID(), true)
	}
	return err
}

func recordAll[T any, P pointerTo[T]](ctx context.Context, s *Space, parents []T) error {
	for i := range parents {
		if err := ignoreGone(s.Record(ctx, P(&parents[i]))); err != nil {
			return err
		}
	}
	return nil
}

func (s *Space) knows(parent types.UID) bool {
	_, known := s.parents.Load(parent)
	return known
}

// descends reports whether a parent is the space's. live reads the space's object of that name.
func descends[P metav1.Object](ctx context.Context, s *Space, parent *corev1.ObjectReference, live func(context.Context, string, metav1.GetOptions) (P, error)) (bool, error) {
	if parent.UID == "" || s.knows(parent.UID) {
		return parent.UID != "", nil
	}
	// The parent comes first, since it is recorded before it goes.
	if object, err := live(ctx, parent.Name, metav1.GetOptions{}); err == nil && object.GetUID() == parent.UID {
		return Owner(object) == s.Name, nil
	} else if ignoreGone(err) != nil {
		return false, err
	}
	namespace, err := s.namespace(ctx)
	return namespace != nil && namespace.Annotations[parentPrefix+string(parent.UID)] != "", err
}

// namedFor is true of every volume that is provisioned for the space, and proves nothing.
func namedFor(name string, volume *corev1.PersistentVolume) bool {
	claim := volume.Spec.ClaimRef
	return claim != nil && claim.Namespace == name && strings.HasPrefix(volume.Spec.StorageClassName, name+"-")
}

// takenOver says that somebody has given a labelled volume to a claim of their own.
func takenOver(volume *corev1.PersistentVolume) bool {
	return Owner(volume) != "" && volume.Spec.ClaimRef != nil && volume.Spec.ClaimRef.Namespace != Owner(volume)
}

// owns needs the label, or descent. A volume of another class is not the space's even if one of its claims has captured it.
func (s *Space) owns(ctx context.Context, volume *corev1.PersistentVolume) (bool, error) {
	switch {
	case Owner(volume) == s.Name:
		return !takenOver(volume), nil
	case !namedFor(s.Name, volume):
		return false, nil
	}
	return descends(ctx, s, volume.Spec.ClaimRef, s.client.CoreV1().PersistentVolumeClaims(s.Name).Get)
}

// Volumes lists the space's volumes.
func (s *Space) Volumes(ctx context.Context) ([]corev1.PersistentVolume, error) {
	all, err := s.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return keep(ctx, all.Items, s.owns)
}

func keep[T any](ctx context.Context, objects []T, owns func(context.Context, *T) (bool, error)) (kept []T, err error) {
	for i := range objects {
		if owned, err := owns(ctx, &objects[i]); err != nil {
			return nil, err
		} else if owned {
			kept = append(kept, objects[i])
		}
	}
	return kept, nil
}

// Adopt marks a provisioned volume, so that it can be found even without its namespace.
func (s *Space) Adopt(ctx context.Context, volume *corev1.PersistentVolume) error {
	switch owned, err := s.owns(ctx, volume); {
	case err != nil:
		return err
	case !owned:
		return fmt.Errorf("volume %s is not this spec's, and is left alone", volume.Name)
	case Owner(volume) == s.Name:
		return nil
	}
	return s.PatchVolume(ctx, volume, fmt.Sprintf(`"labels":{%q:%q}`, ownerLabel, s.Name), "")
}
