package ops

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"

	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// StatefulSet is one set. Another of the same name is another StatefulSet.
type StatefulSet struct {
	Name     string
	UID      types.UID
	w        *Workspace
	manifest *appsv1.StatefulSet
}

// StatefulSets is the API of the namespace's sets.
func (w *Workspace) StatefulSets() typedappsv1.StatefulSetInterface {
	return w.Client.AppsV1().StatefulSets(w.Space.Name)
}

// StatefulSet creates a set of one replica, whose claim template is mounted at /data/db, as change leaves it.
func (w *Workspace) StatefulSet(ctx context.Context, class string, size resource.Quantity, change func(*appsv1.StatefulSetSpec)) (*StatefulSet, error) {
	name := w.LocalName("db")
	pods := w.Space.Meta("")
	pods.Labels["app"] = name
	spec := w.workloadSpec("/data/db")
	spec.Affinity = w.nearDriver()
	manifest := &appsv1.StatefulSet{ObjectMeta: w.Space.Meta(name), Spec: appsv1.StatefulSetSpec{
		ServiceName: name,
		Replicas:    new(int32(1)),
		Selector:    &metav1.LabelSelector{MatchLabels: pods.Labels},
		Template:    corev1.PodTemplateSpec{ObjectMeta: pods, Spec: spec},
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{
			{ObjectMeta: w.Space.Meta(VolumeName), Spec: claimSpec(class, size, w.Cluster.AccessModes())},
		},
	}}
	decorate(&manifest.Spec.Template.ObjectMeta, w.Cluster.Config.Workload.Metadata())
	decorate(&manifest.Spec.VolumeClaimTemplates[0].ObjectMeta, w.Cluster.Config.Claims)
	change(&manifest.Spec)
	return w.createSet(ctx, manifest)
}

func (w *Workspace) createSet(ctx context.Context, manifest *appsv1.StatefulSet) (*StatefulSet, error) {
	created, err := w.StatefulSets().Create(ctx, manifest, metav1.CreateOptions{})
	if err != nil {
		return nil, while(err, "creating StatefulSet "+manifest.Name)
	}
	return &StatefulSet{Name: created.Name, UID: created.UID, w: w, manifest: manifest}, nil
}

// Recreate creates a deleted set again.
func (s *StatefulSet) Recreate(ctx context.Context) (*StatefulSet, error) {
	return s.w.createSet(ctx, s.manifest)
}

// Get reads the set.
func (s *StatefulSet) Get(ctx context.Context) (*appsv1.StatefulSet, error) {
	return s.w.StatefulSets().Get(ctx, s.Name, metav1.GetOptions{})
}

// Member is the pod of an ordinal, which need not exist yet.
func (s *StatefulSet) Member(ordinal int) *Pod {
	return &Pod{Name: fmt.Sprintf("%s-%d", s.Name, ordinal), w: s.w}
}

// Scale sets the number of replicas, and waits until the controller has acted on it and the pods beyond it have gone.
func (s *StatefulSet) Scale(ctx context.Context, replicas int) error {
	return s.shrinkTo(ctx, replicas, func(before *appsv1.StatefulSet) error {
		// A partition matters only to updates, and makes a new generation even if the number stays.
		patch := space.PatchOf(s.UID, "", fmt.Sprintf(`"replicas":%d,"updateStrategy":{"rollingUpdate":{"partition":%d}}`, replicas, before.Generation))
		patched, err := s.w.StatefulSets().Patch(ctx, s.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return while(err, "scaling StatefulSet "+s.Name)
		}
		_, err = awaitStartup(ctx, s.w, s.Get, goal[*appsv1.StatefulSet]{wanted: "the controller to have seen the new spec", promise: promiseScale,
			holds: func(set *appsv1.StatefulSet) bool { return set.Status.ObservedGeneration >= patched.Generation }})
		return err
	})
}

// Delete deletes the set in the foreground: it goes only once the garbage collector has dealt with all that it owns.
func (s *StatefulSet) Delete(ctx context.Context) error {
	return s.shrinkTo(ctx, 0, func(*appsv1.StatefulSet) error {
		options := space.Exactly(s.UID)
		options.PropagationPolicy = new(metav1.DeletePropagationForeground)
		if err := s.w.StatefulSets().Delete(ctx, s.Name, options); err != nil {
			return while(err, "deleting StatefulSet "+s.Name)
		}
		return awaitGone(ctx, s.w, s.UID, s.Get)
	})
}

// shrinkTo finds the pods from an ordinal on, has act remove them, and waits until they have gone.
func (s *StatefulSet) shrinkTo(ctx context.Context, replicas int, act func(before *appsv1.StatefulSet) error) error {
	before, err := s.Get(ctx)
	if err != nil {
		return while(err, "reading StatefulSet "+s.Name)
	}
	var leaving []*Pod
	for ordinal := replicas; ordinal < int(*before.Spec.Replicas); ordinal++ {
		pod := s.Member(ordinal)
		found, err := pod.Get(ctx)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return while(err, "reading pod "+pod.Name)
		}
		pod.UID, leaving = found.UID, append(leaving, pod)
		delete(s.w.Kept, pod.UID)
	}
	err = act(before)
	for i := 0; i < len(leaving) && err == nil; i++ {
		err = awaitGone(ctx, s.w, leaving[i].UID, leaving[i].Get)
	}
	return err
}
