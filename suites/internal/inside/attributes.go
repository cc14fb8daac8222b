package inside

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
)

// Attributes is a VolumeAttributesClass of the spec's own.
type Attributes struct {
	Name string
	// step is what the reference driver's backend should show.
	step int64
}

// AttributesClasses makes two from the driver's own. They have the same parameters if it has only one.
func AttributesClasses(ctx context.Context, t *fixtures.Target) (first, second Attributes) {
	GinkgoHelper()
	if t.Offers(capability.ReferenceDriver) {
		withStep := func(step int64) Attributes {
			return Attributes{t.AttributesClass(ctx, map[string]string{driver.ParameterSizeStep: strconv.FormatInt(step, 10)}), step}
		}
		return withStep(64 << 20), withStep(128 << 20)
	}
	t.Remark("the backend cannot be seen, so a modification was taken on the driver's word")
	sets := Cluster(ctx).AttributeSets
	return Attributes{Name: t.AttributesClass(ctx, sets[0])}, Attributes{Name: t.AttributesClass(ctx, sets[len(sets)-1])}
}

// AtCreation gives a new claim the class.
func (a Attributes) AtCreation() fixtures.ClaimOptions {
	return fixtures.ClaimOptions{Change: new(func(claim *corev1.PersistentVolumeClaim) { claim.Spec.VolumeAttributesClassName = &a.Name })}
}

// HaveAttributes matches a claim whose status says that the class is in force.
func HaveAttributes(class string) OmegaMatcher {
	return WithTransform(func(claim *corev1.PersistentVolumeClaim) string {
		if pending := claim.Status.ModifyVolumeStatus; pending != nil {
			return fmt.Sprintf("a change to %s that is %s", pending.TargetVolumeAttributesClassName, pending.Status)
		}
		return *cmp.Or(claim.Status.CurrentVolumeAttributesClassName, new("no class"))
	}, Equal(class))
}

// ExpectOn waits until the class is in force for the claim.
func (a Attributes) ExpectOn(ctx context.Context, t *fixtures.Target, claim *fixtures.Claim) {
	GinkgoHelper()
	fixtures.Await(ctx, claim.Get).Should(HaveAttributes(a.Name), "the claim should come to have the attributes class")
	if t.Offers(capability.ReferenceDriver) {
		Expect(fixtures.Now(ctx, claim.Volume(ctx).Backend().Get).SizeStep).To(Equal(a.step), "the backend's volume should have the class's parameter")
	}
}
