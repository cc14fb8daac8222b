package space

import (
	"context"
	"errors"
	"slices"

	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumegroupsnapshot/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
)

// extras are the kinds outside a namespace that only a few specs make. A cluster may lack each, and a user the permission.
type extras struct {
	attributes []storagev1.VolumeAttributesClass
	priorities []schedulingv1.PriorityClass
}

func listExtras(ctx context.Context, client *kube.Client, options metav1.ListOptions) (found extras, err error) {
	attributes, attributesErr := client.StorageV1().VolumeAttributesClasses().List(ctx, options)
	if attributesErr == nil {
		found.attributes = attributes.Items
	}
	priorities, prioritiesErr := client.SchedulingV1().PriorityClasses().List(ctx, options)
	if prioritiesErr == nil {
		found.priorities = priorities.Items
	}
	return found, errors.Join(ignoreUnavailable(attributesErr), ignoreUnavailable(prioritiesErr))
}

func (r Removal) removeExtras(ctx context.Context) ([]string, error) {
	found, err := listExtras(ctx, r.client, r.Owned())
	if err != nil {
		return nil, err
	}
	attributes, attributesErr := remove(ctx, found.attributes, nil, r.client.StorageV1().VolumeAttributesClasses().Delete)
	priorities, prioritiesErr := remove(ctx, found.priorities, nil, r.client.SchedulingV1().PriorityClasses().Delete)
	return slices.Concat(attributes, priorities), errors.Join(attributesErr, prioritiesErr)
}

func groupClasses(ctx context.Context, client *kube.Client, options metav1.ListOptions) ([]groupv1.VolumeGroupSnapshotClass, error) {
	classes, err := client.Groups.VolumeGroupSnapshotClasses().List(ctx, options)
	if err != nil {
		return nil, ignoreUnavailable(err)
	}
	return classes.Items, nil
}

// removeGroups leaves the classes to the last, as removeSnapshots does. The controller removes a group's snapshots and contents.
func (r Removal) removeGroups(ctx context.Context) ([]string, error) {
	classes, err := groupClasses(ctx, r.client, r.Owned())
	if err != nil || len(classes) == 0 {
		return nil, err
	}
	api := r.client.Groups.VolumeGroupSnapshots(r.Name)
	groups, err := api.List(ctx, r.Owned())
	if err != nil {
		return nil, err
	} else if len(groups.Items) > 0 {
		return remove(ctx, groups.Items, nil, api.Delete)
	}
	contents, err := r.client.Groups.VolumeGroupSnapshotContents().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	if left := slices.DeleteFunc(contents.Items, func(content groupv1.VolumeGroupSnapshotContent) bool {
		return content.Spec.VolumeGroupSnapshotRef.Namespace != r.Name
	}); len(left) > 0 {
		return describe(left), nil
	}
	return remove(ctx, classes, nil, r.client.Groups.VolumeGroupSnapshotClasses().Delete)
}
