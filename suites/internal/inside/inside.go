// Package inside lets claimcheck's own specs look behind the fixtures: at the version table,
// the API as a whole, and the nodes. It is apart so that none of this becomes a promise to importers.
package inside

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/disturbance"
	"github.com/claimcheck/claimcheck/internal/target"
)

// OneZone is the profile in which even a zonal volume can be used on both nodes.
const OneZone = "one-zone"

// DryRun takes an object through admission and validation, and stores nothing.
var DryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

// Cluster is the target that the running spec was passed. After a change such as an upgrade, its Refresh reads it again.
func Cluster(ctx context.Context) *target.Target { return target.FromContext(ctx) }

// API is a client for that cluster. What is created with it is not cleaned up.
func API(ctx context.Context) *kube.Client {
	GinkgoHelper()
	cluster := Cluster(ctx)
	return fixtures.Now(ctx, func(context.Context) (*kube.Client, error) {
		return disturbance.Connect(cluster.Kubeconfig, cluster.Context)
	})
}

// Driver asks the reference driver.
func Driver(ctx context.Context) *inspect.Client {
	GinkgoHelper()
	return inspect.NewClient(API(ctx))
}

// Handle is a CSI volume's ID.
func Handle(ctx context.Context, volume *fixtures.Volume) string {
	GinkgoHelper()
	return fixtures.Now(ctx, volume.Get).Spec.CSI.VolumeHandle
}

// Calls reads the calls to one method that the driver has answered with success.
func Calls(volume *fixtures.Volume, method string) func(context.Context) ([]inspect.Call, error) {
	return func(ctx context.Context) (chosen []inspect.Call, err error) {
		calls, err := volume.Backend().Calls(ctx)
		for _, call := range calls {
			if call.Method == method && call.Code == "OK" {
				chosen = append(chosen, call)
			}
		}
		return chosen, err
	}
}

// Unserved is the source of a volume that no driver answers for, so that only the control plane acts on it.
func Unserved() corev1.PersistentVolumeSource {
	return corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "absent.claimcheck.invalid", VolumeHandle: "none"}}
}

// ClassForPinnedPods is for a spec that chooses its pods' nodes. Where the driver has zones, a volume then has to follow its pod.
func ClassForPinnedPods(ctx context.Context, t *fixtures.Target, changes ...func(*storagev1.StorageClass)) string {
	GinkgoHelper()
	cluster := Cluster(ctx)
	return t.Class(ctx, fixtures.ClassOptions{UsualExpandSecret: true, Change: func(class *storagev1.StorageClass) {
		if !cluster.Offers(capability.ReferenceDriver) && len(cluster.NodesApart()) > 0 {
			class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
		}
		// Its zonal volumes can move only there.
		if cluster.Offers(capability.ReferenceDriver) && cluster.Profile == OneZone {
			class.Parameters[driver.ParameterZonal] = "true"
		}
		for _, change := range changes {
			change(class)
		}
	}})
}
