// Package capacity holds the specs on the capacity that a driver publishes for the scheduler.
package capacity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("capacity/published", "A driver that tracks capacity publishes it for the class, and a claim that fits nowhere keeps its pod unscheduled",
	AnyDriver.Needs(CSIDriver, capability.Capacity).OnlyWith(Feature(versions.StorageCapacity)).See("https://github.com/kubernetes/enhancements/issues/1472").
		RestsOn("A CSIDriver with storageCapacity promises the scheduler a true capacity for each class that waits for its pods."),
	func(ctx SpecContext, t *Target) {
		By("creating a class")
		class, api := inside.ClassForPinnedPods(ctx, t, inside.BindLate), inside.API(ctx).StorageV1()
		published := func(ctx context.Context) ([]storagev1.CSIStorageCapacity, error) {
			all, err := api.CSIStorageCapacities("").List(ctx, metav1.ListOptions{})
			if err != nil {
				return nil, err
			}
			return slices.DeleteFunc(all.Items, func(object storagev1.CSIStorageCapacity) bool { return object.StorageClassName != class }), nil
		}
		var largest int64
		Await(ctx, func(ctx context.Context) (uncovered []string, err error) {
			objects, err := published(ctx)
			for _, object := range objects {
				largest = max(largest, cmp.Or(object.MaximumVolumeSize, object.Capacity, &resource.Quantity{}).Value())
			}
			for node, place := range inside.Cluster(ctx).Places {
				if !slices.ContainsFunc(objects, func(object storagev1.CSIStorageCapacity) bool {
					selector, err := metav1.LabelSelectorAsSelector(object.NodeTopology)
					return err == nil && selector.Matches(labels.Set(place))
				}) {
					uncovered = append(uncovered, node)
				}
			}
			return uncovered, err
		}).Should(BeEmpty(), "each of the driver's nodes should get a capacity for the class")

		By("running a pod whose claim fits")
		size := inside.Size(t)
		if largest < size.Value() {
			Fail(fmt.Sprintf("The driver should publish room for a claim of %s, and the most that it publishes is %s.", &size, resource.NewQuantity(largest, resource.BinarySI)))
		}
		t.RunPod(ctx, t.Claim(ctx, class, size))

		if largest < math.MaxInt64/4 {
			By("asking for twice as much as there is")
			claim := t.Claim(ctx, class, *resource.NewQuantity(2*largest, resource.BinarySI))
			pod := t.StartPod(ctx, PodOptions{Claim: claim})
			pod.ExpectHeldBack(ctx, `enough free storage`, "a pod whose claim fits nowhere should stay unscheduled")
			Expect(Now(ctx, claim.Get).Annotations).NotTo(HaveKey(kube.SelectedNode), "the driver should not be asked for the volume")
			pod.Delete(ctx)
		} else {
			t.Remark("the driver publishes no real limit, so no claim was too large")
		}

		By("deleting the class")
		Expect(api.StorageClasses().Delete(ctx, class, metav1.DeleteOptions{})).To(Succeed())
		Await(ctx, published).Should(BeEmpty(), "the capacity should go with its class")
		t.Observe("capacity is published for the class, and decides where a pod can go")
	})
