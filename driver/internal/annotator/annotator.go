//go:build linux

// Package annotator mirrors mount state from the store to PersistentVolumes, so that the node
// plugin needs no access to the API.
package annotator

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/claimcheck/claimcheck/driver/internal/names"
	"github.com/claimcheck/claimcheck/driver/internal/store"
	"github.com/claimcheck/claimcheck/driver/internal/worker"
)

const byHandle = "handle"

type annotator struct {
	cluster kubernetes.Interface
	volumes corelisters.PersistentVolumeLister
	store   *store.Store
}

// Run keeps the annotations true until the context ends.
func Run(ctx context.Context, cluster kubernetes.Interface, s *store.Store, log *slog.Logger) error {
	queue := worker.NewQueue()
	defer queue.ShutDown()
	informer := coreinformers.NewPersistentVolumeInformer(cluster, 0, cache.Indexers{
		byHandle: func(object any) ([]string, error) {
			if handle := handleOf(object.(*corev1.PersistentVolume)); handle != "" {
				return []string{handle}, nil
			}
			return nil, nil
		},
	})
	enqueue := func(object any) { queue.Add(object.(*corev1.PersistentVolume).Name) }
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    enqueue,
		UpdateFunc: func(_, object any) { enqueue(object) },
	})
	if err != nil {
		return err
	}
	index := informer.GetIndexer()
	watch(ctx, s, log, changes{
		one: func(id store.ID) {
			// This fails only for an unknown index.
			volumes, _ := index.ByIndex(byHandle, id.String())
			for _, volume := range volumes {
				enqueue(volume)
			}
		},
		unknown: func() {
			for _, name := range index.ListKeys() {
				queue.Add(name)
			}
		},
	})
	go informer.RunWithContext(ctx)
	worker.Run(ctx, queue, log, annotator{cluster, corelisters.NewPersistentVolumeLister(index), s}.reconcile)
	return nil
}

func (a annotator) reconcile(ctx context.Context, name string) error {
	volume, err := a.volumes.Get(name)
	if err != nil || handleOf(volume) == "" {
		return ignoreNotFound(err)
	}
	wanted, err := a.annotationsFor(handleOf(volume))
	if err != nil || contains(volume.Annotations, wanted) {
		return err
	}
	// The UID keeps the patch off another volume of the same name.
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: volume.UID, Annotations: wanted}})
	if err != nil {
		return err
	}
	_, err = a.cluster.CoreV1().PersistentVolumes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return ignoreNotFound(err)
}

func (a annotator) annotationsFor(handle string) (map[string]string, error) {
	var volume *store.Volume
	id, err := store.ParseID(handle)
	if err == nil {
		volume, err = a.store.Get(id)
	}
	if errors.Is(err, store.ErrNotFound) {
		return annotations("", "", ""), nil
	}
	if err != nil {
		return nil, err
	}
	for _, node := range volume.AttachedTo {
		if stage := volume.Stages[node]; stage != nil && len(stage.Targets) > 0 {
			return annotations(stage.Device, stage.Targets[len(stage.Targets)-1], "mounted"), nil
		}
	}
	return annotations("", "", ""), nil
}

func annotations(device, mountPath, status string) map[string]string {
	return map[string]string{
		names.AnnotationDevice: device, names.AnnotationMountPath: mountPath, names.AnnotationStatus: status,
	}
}

func contains(have, wanted map[string]string) bool {
	for key, value := range wanted {
		if got, present := have[key]; !present || got != value {
			return false
		}
	}
	return true
}

// handleOf is empty for other drivers' volumes.
func handleOf(volume *corev1.PersistentVolume) string {
	if source := volume.Spec.CSI; source != nil && source.Driver == names.Driver {
		return source.VolumeHandle
	}
	return ""
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
