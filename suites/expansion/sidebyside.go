package expansion

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
)

var _ = Spec("expansion/secret-changes-nothing-else", "A resize with the secret goes through the same states and events as one without",
	Core.Needs(CSIDriver, Expansion, NodeExpansion, GrowthWithoutSecret).Follows(NodeExpandSecret).See(secretProposal).Slow(), func(ctx SpecContext, t *Target) {
		secret := t.Secret(ctx)
		plain, withSecret := startWithData(ctx, t, ClassOptions{}), startWithData(ctx, t, ClassOptions{ExpandSecret: secret})
		plain.resize(ctx)
		withSecret.resize(ctx)
		plain.expectGrown(ctx)
		withSecret.expectGrown(ctx)

		By("comparing the two claims' states, events and volumes")
		states := plain.history.States(ctx)
		Expect(states).To(ContainElement(ContainSubstring("FileSystemResizePending")))
		Expect(withSecret.history.States(ctx)).To(Equal(states))
		Await(ctx, func(ctx context.Context) ([2]resizeEvents, error) {
			return [2]resizeEvents{plain.events(ctx), withSecret.events(ctx)}, nil
		}).Should(Satisfy(sameEvents), "the two resizes should cause the same events")

		expected, actual := anonymous(Now(ctx, plain.volume.Get)), anonymous(Now(ctx, withSecret.volume.Get))
		if t.Has(NodeExpandSecret) {
			expected.CSI.NodeExpandSecretRef = &secret.SecretReference
			t.Observe("the volume's secret reference is the only difference between the two resizes")
		} else {
			t.Observe("the two resizes do not differ at all, since the secret is dropped")
		}
		Expect(actual).To(BeComparableTo(expected))
	})

// resizeEvents are the reasons of the events on a claim and on its pod.
type resizeEvents struct{ Claim, Pod []string }

// events leaves out what came before the resize, such as a first attempt to schedule the pod.
func (g *growth) events(ctx context.Context) resizeEvents {
	aboutResize := func(events Events) []string {
		return slices.DeleteFunc(events.Reasons(), func(reason string) bool {
			return !strings.Contains(reason, "Resiz") && !strings.Contains(reason, "Expand")
		})
	}
	return resizeEvents{aboutResize(Now(ctx, g.claim.Events)), aboutResize(Now(ctx, g.pod.Events))}
}

func sameEvents(pair [2]resizeEvents) bool {
	return len(pair[0].Claim) > 0 && slices.Equal(pair[0].Claim, pair[1].Claim) && slices.Equal(pair[0].Pod, pair[1].Pod)
}

// anonymous is a volume's spec without what may tell any two volumes apart.
func anonymous(volume *corev1.PersistentVolume) corev1.PersistentVolumeSpec {
	spec := volume.Spec
	spec.ClaimRef, spec.StorageClassName, spec.CSI.VolumeHandle = nil, "", ""
	spec.CSI.VolumeAttributes, spec.NodeAffinity = nil, nil
	return spec
}
