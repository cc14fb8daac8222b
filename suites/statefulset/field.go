package statefulset

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const (
	claimRetention  = Feature(versions.ClaimRetention)
	claimRecreation = Feature(versions.ClaimRecreation)

	retain = appsv1.RetainPersistentVolumeClaimRetentionPolicyType
	remove = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
)

var (
	scales    = InTheField.Needs(capability.SetScaling)
	smallSize = resource.MustParse("1Gi")
)

// member is what one ordinal has written, and where.
type member struct {
	claim  *Claim
	volume *Volume
	data   Tree
}

func startSet(ctx SpecContext, t *Target, class string, replicas int32, policy *appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy) *StatefulSet {
	GinkgoHelper()
	return t.StatefulSetWith(ctx, class, t.Size(smallSize), func(spec *appsv1.StatefulSetSpec) {
		spec.Replicas, spec.PodManagementPolicy, spec.PersistentVolumeClaimRetentionPolicy = &replicas, appsv1.ParallelPodManagement, policy
	})
}

func writeInEach(ctx SpecContext, set *StatefulSet, replicas int) (members []member) {
	GinkgoHelper()
	for ordinal := range replicas {
		pod := set.Member(ordinal).AwaitRunning(ctx)
		claim := pod.Claim(ctx)
		members = append(members, member{claim, claim.Volume(ctx), pod.WriteTree(ctx)})
	}
	return members
}

// expectKept looks at the owners too, since only the garbage collector removes such a claim.
func (m member) expectKept(ctx SpecContext) {
	GinkgoHelper()
	Expect(m.claim.Get(ctx)).To(And(HavePhase(corev1.ClaimBound), BeLive(), HaveField("ObjectMeta.UID", m.claim.UID),
		HaveField("ObjectMeta.OwnerReferences", Not(ContainElement(HaveField("Kind", "Pod"))))), "claim %s should be kept", m.claim.Name)
	m.volume.ExpectKept(ctx)
}

func (m member) expect(ctx SpecContext, removed bool) {
	GinkgoHelper()
	if !removed {
		m.expectKept(ctx)
		return
	}
	m.claim.AwaitGone(ctx)
	m.volume.AwaitGone(ctx)
}

var _ = Spec("statefulset/scale-keeps-claims", "Scaled from three to one and back, each ordinal finds its own data",
	scales.Slow(), func(ctx SpecContext, t *Target) {
		By("writing in each of three replicas")
		set := startSet(ctx, t, t.Class(ctx, ClassOptions{}), 3, nil)
		members := writeInEach(ctx, set, 3)

		By("scaling to one")
		set.Scale(ctx, 1)
		for _, m := range members {
			m.expectKept(ctx)
		}

		By("scaling to three")
		set.Scale(ctx, 3)
		for ordinal, m := range members {
			set.Member(ordinal).AwaitRunning(ctx).ExpectTree(ctx, m.data, "each ordinal should find its own data")
		}
		t.Observe("the claims outlast a scale-down, and each ordinal finds its own data")
	})

var _ = Spec("statefulset/retention-policy", "whenDeleted and whenScaled decide which claims are removed, in all four combinations",
	scales.Follows(claimRetention).See("https://github.com/kubernetes/enhancements/issues/1847").Slow(), func(ctx SpecContext, t *Target) {
		honoured, class := t.Has(claimRetention), t.Class(ctx, ClassOptions{})
		policies := []appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{{WhenDeleted: remove, WhenScaled: remove},
			{WhenDeleted: retain, WhenScaled: remove}, {WhenDeleted: remove, WhenScaled: retain}, {WhenDeleted: retain, WhenScaled: retain}}
		if !honoured {
			policies = policies[:1]
		}
		var sets []*StatefulSet
		for _, policy := range policies {
			sets = append(sets, startSet(ctx, t, class, 2, &policy))
		}
		for i, set := range sets {
			By(fmt.Sprintf("scaling down and deleting a set with whenDeleted %s and whenScaled %s", policies[i].WhenDeleted, policies[i].WhenScaled))
			whenDeleted, whenScaled := honoured && policies[i].WhenDeleted == remove, honoured && policies[i].WhenScaled == remove
			Expect(Now(ctx, set.Get).Spec.PersistentVolumeClaimRetentionPolicy != nil).To(Equal(honoured), "whether the API server keeps the policy")
			members := writeInEach(ctx, set, 2)
			set.Scale(ctx, 1)
			members[1].expect(ctx, whenScaled)
			members[0].expectKept(ctx)

			set.Delete(ctx)
			members[1].expect(ctx, whenScaled || whenDeleted)
			members[0].expect(ctx, whenDeleted)
			if !whenDeleted {
				t.RunPod(ctx, members[0].claim).ExpectTree(ctx, members[0].data, "a retained claim should keep its data")
			}
		}
		if honoured {
			t.Observe("each of the four policies removes exactly the claims that it names")
		} else {
			t.Observe("the policy is dropped, and all claims are kept")
		}
	})

var _ = Spec("statefulset/missing-claim-recreated", "A Pending pod whose claim was deleted gets a new one",
	scales.Follows(claimRecreation).SeePull(113270), func(ctx SpecContext, t *Target) {
		By("running a set whose pod has to wait for a companion")
		companion := map[string]string{"claimcheck.io/companion": "true"}
		set := t.StatefulSetWith(ctx, t.Class(ctx, ClassOptions{}), t.Size(smallSize), func(spec *appsv1.StatefulSetSpec) {
			pod := &spec.Template.Spec
			pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
			pod.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelOSStable, LabelSelector: &metav1.LabelSelector{MatchLabels: companion}}}}
		})
		pod := set.Member(0)
		Await(ctx, pod.Get).Should(HaveField("Status.Phase", corev1.PodPending))
		waiting, old := Now(ctx, pod.Get).UID, pod.Claim(ctx)
		if !inside.Cluster(ctx).BindsLate() {
			old.Volume(ctx)
		}

		By("deleting the claim, and having the controller look at the set again")
		old.StartDeleting(ctx)
		current := func(ctx context.Context) (types.UID, error) {
			claim, err := old.Get(ctx)
			if apierrors.IsNotFound(err) {
				return "", nil
			}
			return claim.UID, err
		}
		Await(ctx, current).ShouldNot(Equal(old.UID))
		// The controller reads claims from the cache that the binder reads.
		t.AwaitBinder(ctx)
		set.Scale(ctx, 1)

		if !t.Has(claimRecreation) {
			Expect(Now(ctx, current)).To(BeEmpty(), "this version should not create the claim again")
			t.Observe("the Pending pod is left without a claim")
			return
		}
		Await(ctx, current).ShouldNot(BeEmpty())
		By("letting the same pod start")
		t.RunPodWith(ctx, PodOptions{Change: func(pod *corev1.Pod) { maps.Copy(pod.Labels, companion) }})
		data := pod.AwaitRunning(ctx).WriteRandom(ctx)
		Expect(pod.Read(ctx)).To(Equal(data))
		Expect(pod.UID).To(Equal(waiting))
		t.Observe("the Pending pod gets a new claim, and runs with it")
	})
