package statefulset

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const foreignOwners = Feature(versions.ForeignOwners)

var _ = Spec("statefulset/foreign-owner", "The retention policy leaves alone a claim that another controller owns",
	scales.OnlyWith(claimRetention).Follows(foreignOwners).SeePull(122499), func(ctx SpecContext, t *Target) {
		By("starting a set that deletes its claims, one of which has another controller")
		class, controller := t.Class(ctx, ClassOptions{}), t.IdleClaim(ctx)
		set := startSet(ctx, t, class, 0, &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: remove, WhenScaled: remove})
		foreign := t.ClaimWith(ctx, class, t.Size(smallSize), ClaimOptions{Change: new(func(claim *corev1.PersistentVolumeClaim) {
			claim.Name = set.Template + "-" + set.Member(0).Name
			claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "PersistentVolumeClaim", Name: controller.Name, UID: controller.UID, Controller: new(true)}}
		})})
		set.Scale(ctx, 2)
		members := writeInEach(ctx, set, 2)
		ownersOf := func(claim *Claim) func(context.Context) ([]types.UID, error) {
			return func(ctx context.Context) (owners []types.UID, err error) {
				current, err := claim.Get(ctx)
				for _, owner := range current.OwnerReferences {
					owners = append(owners, owner.UID)
				}
				return owners, err
			}
		}
		// The controller takes the ordinals in order, so this shows that it has dealt with the foreign claim.
		Await(ctx, ownersOf(members[1].claim)).Should(ConsistOf(set.UID), "the set should own the claim that it made")
		Expect(Now(ctx, ownersOf(foreign))).To(ContainElement(controller.UID), "the claim should keep its controller")
		if t.Has(foreignOwners) {
			Expect(Now(ctx, ownersOf(foreign))).To(HaveLen(1), "the set should not own another controller's claim")
			t.Observe("the set leaves another controller's claim alone")
		} else {
			Await(ctx, ownersOf(foreign)).Should(ContainElement(set.UID), "this version should add the set to the claim's owners")
			t.Observe("the set makes itself an owner of another controller's claim, which only that other owner keeps")
		}

		By("deleting the set")
		set.Delete(ctx)
		members[1].expect(ctx, true)
		members[0].expectKept(ctx)
		t.RunPod(ctx, foreign).ExpectTree(ctx, members[0].data, "the foreign claim should keep its data")
	})
