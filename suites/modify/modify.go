// Package modify holds the specs on changing a volume through a VolumeAttributesClass.
package modify

import (
	"context"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const protection = "kubernetes.io/vac-protection"

var _ = Spec("modify/attributes-class", "A VolumeAttributesClass is given at creation, added and changed; a bad one can be taken back, and one in use is protected",
	AnyDriver.Needs(CSIDriver, capability.Modification).OnlyWith(Feature(versions.AttributesClasses)).Slow().See("https://github.com/kubernetes/enhancements/issues/3751").
		RestsOn("CSI promises that ControllerModifyVolume applies the parameters that it accepts, and leaves the volume's data alone."),
	func(ctx SpecContext, t *Target) {
		class := t.Class(ctx, ClassOptions{})
		// The resizer does not come back to a claim whose class it has yet to hear of. It hears of this one before the other two.
		bad := t.AttributesClass(ctx, map[string]string{"claimcheck.io/no-such-parameter": "true"})
		first, second := inside.AttributesClasses(ctx, t)

		By("creating one claim with a class, and one without")
		born, plain := inside.Claim(ctx, t, class, first.AtCreation()), inside.Claim(ctx, t, class, ClaimOptions{})
		pod := t.RunPodWith(ctx, PodOptions{Claim: plain, More: []*Claim{born}})
		tree := pod.WriteTree(ctx)
		first.ExpectOn(ctx, t, born)

		By("adding the class to the other, and changing it")
		for _, attributes := range []inside.Attributes{first, second} {
			plain.SetAttributesClass(ctx, attributes.Name)
			attributes.ExpectOn(ctx, t, plain)
		}
		first.ExpectOn(ctx, t, born)

		By("giving it a class with an unknown parameter, and taking that back")
		plain.SetAttributesClass(ctx, bad)
		refused := HaveField("Status.Conditions", ContainElement(HaveField("Type", corev1.PersistentVolumeClaimVolumeModifyVolumeError)))
		var accepted bool
		Await(ctx, func(ctx context.Context) (bool, error) {
			claim, err := plain.Get(ctx)
			accepted, _ = inside.HaveAttributes(bad).Match(claim)
			wasRefused, _ := refused.Match(claim)
			return accepted || wasRefused, err
		}).Should(BeTrue(), "the driver should refuse the class, or accept it")
		if accepted {
			t.Record("An unknown mutable parameter", "is accepted")
			t.Remark("the driver accepts an unknown parameter, so no refused change was taken back")
		} else {
			t.Record("An unknown mutable parameter", "is refused")
		}
		plain.SetAttributesClass(ctx, first.Name)
		first.ExpectOn(ctx, t, plain)
		Await(ctx, plain.Get).ShouldNot(refused, "the error should go with the bad class")
		pod.ExpectTree(ctx, tree, "the volume should keep its data")
		pod.ExpectUndisturbed(ctx)

		By("deleting the class that is in use, and one that no longer is")
		api := inside.API(ctx).StorageV1().VolumeAttributesClasses()
		exists := func(name string) func(context.Context) (bool, error) {
			return func(ctx context.Context) (bool, error) {
				_, err := api.Get(ctx, name, metav1.GetOptions{})
				if apierrors.IsNotFound(err) {
					return false, nil
				}
				return true, err
			}
		}
		Expect(errors.Join(api.Delete(ctx, first.Name, metav1.DeleteOptions{}), api.Delete(ctx, second.Name, metav1.DeleteOptions{}))).To(Succeed())
		Await(ctx, exists(second.Name)).Should(BeFalse(), "a class that no volume has should go")
		Expect(api.Get(ctx, first.Name, metav1.GetOptions{})).To(BeTerminating(protection))
		pod.Delete(ctx)
		born.StartDeleting(ctx)
		plain.StartDeleting(ctx)
		Await(ctx, exists(first.Name)).Should(BeFalse(), "the class should go with its last volume")
		t.Observe("attributes classes are applied, changed and taken back, and stay while they are in use")
	})
