package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/e2e-framework/klient/decoder"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// roomyLimit is more volumes than the specs ever put on a node, and no more than a node has pods.
const roomyLimit = 110

func (b *boot) installReference(ctx context.Context) error {
	set, profile := b.Images, b.Profile
	zones, err := b.zones(profile)
	if err != nil {
		return err
	}
	objects, err := driver.Objects(driver.Install{
		Image: set.Driver.Name, ProvisionerImage: set.Provisioner.Name, ResizerImage: set.Resizer.Name, RegistrarImage: set.Registrar.Name,
		SnapshotterImage: set.Snapshotter.Name, SnapshotControllerImage: set.SnapshotController.Name,
		LegacyCSIDriver: !b.Version.Has(versions.CSIDriverV1), Capacity: b.Version.Has(versions.StorageCapacity),
		// Away from the worker, whose kubelet the disruptive specs stop.
		ControllerNode: string(b.controlPlane()),
		Zones:          zones, VolumeLimit: cmp.Or(profile.VolumeLimit, roomyLimit), StandIns: profile.StandIns, Fault: b.Fault,
		StockTiming: b.StockTiming,
	})
	if err != nil {
		return err
	}
	for _, object := range objects {
		if class, ok := object.(*storagev1.StorageClass); ok && b.Filesystem != "" {
			class.Parameters = map[string]string{kube.FilesystemParameter: b.Filesystem}
		}
		if err := decoder.CreateIgnoreAlreadyExists(b.client.Resources)(ctx, object); err != nil {
			return fmt.Errorf("creating %T %s: %w", object, object.GetName(), err)
		}
	}
	names := []string{driver.Name}
	if profile.StandIns {
		names = append(names, driver.NameGCE, driver.NameEBS)
	}
	return poll.Until(ctx, "the reference driver", func() error { return CheckReference(ctx, b.client, slices.Collect(maps.Keys(zones)), names...) })
}

// rollReference replaces the controller's and the node plugin's pods as a new release would. There is only one release to roll to.
func (b *boot) rollReference(ctx context.Context) error {
	patch, api := []byte(`{"spec":{"template":{"metadata":{"annotations":{"claimcheck.io/release":"next"}}}}}`), b.client.AppsV1()
	_, controllerErr := api.Deployments(driver.Namespace).Patch(ctx, driver.ControllerName, types.MergePatchType, patch, metav1.PatchOptions{})
	_, nodeErr := api.DaemonSets(driver.Namespace).Patch(ctx, driver.NodePluginName, types.MergePatchType, patch, metav1.PatchOptions{})
	return errors.Join(controllerErr, nodeErr)
}

// CheckReference says why the reference driver does not yet serve on the nodes under each of the names.
func CheckReference(ctx context.Context, client *kube.Client, nodes []string, names ...string) error {
	for _, node := range nodes {
		registered, err := client.StorageV1().CSINodes().Get(ctx, node, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, name := range names {
			if !kube.HasDriver(registered, name) {
				return fmt.Errorf("%s is not registered on %s", name, node)
			}
		}
	}
	if err := checkPodsReady(ctx, client); err != nil {
		return err
	}
	_, err := inspect.NewClient(client).Volumes(ctx)
	return err
}

func checkPodsReady(ctx context.Context, client *kube.Client) error {
	pods, err := client.CoreV1().Pods(driver.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if missing := kube.MissingImage(&pod); missing != "" {
			return poll.Hopeless{Err: errors.New(missing)}
		}
		if !kube.PodReady(&pod) && pod.Status.Phase != corev1.PodSucceeded {
			err = errors.Join(err, errors.New(kube.Summarize(&pod)))
		}
	}
	return err
}
