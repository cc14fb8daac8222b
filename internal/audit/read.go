package audit

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/pager"
)

// resource is a kind of object that the audit lists, under its name in a role.
type resource string

const (
	volumes resource = "persistentvolumes"
	claims  resource = "persistentvolumeclaims"
	pods    resource = "pods"
	sets    resource = "statefulsets"
	classes resource = "storageclasses"
	nodes   resource = "csinodes"
)

const pageSize, pageTimeout = 250, time.Minute

// read lists the wanted resources, and returns those that the user may not.
func (in *inventory) read(ctx context.Context, client kubernetes.Interface, wanted map[resource]bool) (forbidden []resource, err error) {
	core, storage := client.CoreV1(), client.StorageV1()
	for _, source := range []struct {
		resource
		read func(context.Context) error
	}{
		{classes, each(storage.StorageClasses().List, in.addClass)},
		{nodes, each(storage.CSINodes().List, in.addNode)},
		{sets, each(client.AppsV1().StatefulSets("").List, in.addSet)},
		// Pods come last, so that one which has gone before its claim or its volume is not seen to use them.
		{volumes, each(core.PersistentVolumes().List, in.addVolume)},
		{claims, each(core.PersistentVolumeClaims("").List, in.addClaim)},
		{pods, each(core.Pods("").List, in.addPod)},
	} {
		if !wanted[source.resource] {
			continue
		}
		switch err := source.read(ctx); {
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, source.resource)
		case err != nil:
			return nil, fmt.Errorf("listing %s: %w; run the audit again", source.resource, err)
		}
	}
	return forbidden, nil
}

func each[List, Item runtime.Object](list func(context.Context, metav1.ListOptions) (List, error), add func(Item)) func(context.Context) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, pageTimeout)
		defer cancel()
		return list(ctx, options)
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 0
	return func(ctx context.Context) error {
		return pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
			item, ok := object.(Item)
			if !ok {
				return errors.New("the list has another kind of object in it")
			}
			add(item)
			return nil
		})
	}
}
