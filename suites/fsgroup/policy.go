package fsgroup

import (
	"cmp"
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// setPolicy makes the driver's CSIDriver anew, since older versions do not let its policy change.
func setPolicy(ctx context.Context, client *kube.Client, name string, policy storagev1.FSGroupPolicy) error {
	api := client.StorageV1().CSIDrivers()
	object, err := api.Get(ctx, name, metav1.GetOptions{})
	if err != nil || *object.Spec.FSGroupPolicy == policy {
		return err
	}
	// An interrupt must not leave the driver without its object.
	ctx = context.WithoutCancel(ctx)
	if err := api.Delete(ctx, name, space.Exactly(object.UID)); err != nil {
		return err
	}
	object.ObjectMeta, object.Spec.FSGroupPolicy = metav1.ObjectMeta{Name: name, Labels: object.Labels}, &policy
	_, err = api.Create(ctx, object, metav1.CreateOptions{})
	return err
}

var _ = Spec("fsgroup/driver-policy", "The CSIDriver's fsGroupPolicy, or a driver that sets the group itself, decides as documented",
	AnyDriver.Needs(CSIDriver).DisruptiveIfAllowed().Follows(policies).See("https://github.com/kubernetes/enhancements/issues/1682").
		RestsOn("Kubernetes promises that a volume gets the pod's fsGroup where the CSIDriver's policy says so."),
	func(ctx SpecContext, t *Target) {
		cluster, reference := inside.Cluster(ctx), t.Offers(capability.ReferenceDriver)
		class, group := t.Class(ctx, ClassOptions{}), int64(firstGroup)
		claims := []*Claim{inside.Claim(ctx, t, class, ClaimOptions{})}
		// The default policy tells the two access modes apart.
		if t.Offers(capability.ReadWriteMany) {
			claims = append(claims, inside.Claim(ctx, t, class, ClaimOptions{Mode: corev1.ReadWriteMany}))
		}
		judge := func(policy storagev1.FSGroupPolicy) {
			GinkgoHelper()
			By("mounting under the policy " + string(policy))
			group++
			pod := t.RunPodWith(ctx, PodOptions{Claim: claims[0], More: claims[1:], Change: as(firstUser, group, corev1.FSGroupChangeAlways)})
			for i, claim := range claims {
				view, volume := pod, Now(ctx, claim.Volume(ctx).Get)
				if i > 0 {
					view = pod.Other(0)
				}
				subject := fmt.Sprintf("fsGroup of a %s volume under the policy %s", volume.Spec.AccessModes[0], policy)
				switch applied := groupOf(ctx, view, ".") == fmt.Sprint(group); {
				case !applied && (kubeletApplies(policy, volume) || t.Offers(capability.MountGroup)):
					Fail("The " + subject + " should be applied, and the volume keeps its group.")
				case !applied:
					t.Record(subject, "not applied")
				case kubeletApplies(policy, volume):
					t.Record(subject, "applied")
				case reference:
					Fail("The " + subject + " should be ignored, and the volume has got that group.")
				default:
					t.Record(subject, "applied by the driver")
				}
			}
			pod.Delete(ctx)
		}

		const usual = storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy
		if !t.Has(policies) {
			judge(usual)
			t.Observe("there is no policy, and only a ReadWriteOnce volume with a filesystem type gets the group")
			return
		}
		own := cmp.Or(cluster.FSGroupPolicy, usual)
		judge(own)
		if client := inside.API(ctx); reference && t.MayDisrupt() {
			t.AfterRemoval(func(ctx context.Context) error { return setPolicy(ctx, client, cluster.Class.Provisioner, own) })
			for _, policy := range []storagev1.FSGroupPolicy{usual, storagev1.NoneFSGroupPolicy} {
				Expect(setPolicy(ctx, client, cluster.Class.Provisioner, policy)).To(Succeed())
				judge(policy)
			}
		}
		t.Observe("a volume gets the pod's group as the driver's policy says")
	})
