package expansion

import (
	"crypto/rand"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
)

// The two things that real drivers need the secret for: opening an encrypted device, and asking their backend.

const luksMagic = "LUKS\xba\xbe"

var _ = Spec("expansion/luks-filesystem", "A LUKS volume grows online with its passphrase, and not without",
	Core.Needs(Expansion, NodeExpansion, capability.Encryption, capability.Backend).Follows(NodeExpandSecret).See(secretProposal).Slow(), func(ctx SpecContext, t *Target) {
		passphrase := t.Secret(ctx)
		secret := passphrase
		if t.Has(NodeExpandSecret) {
			secret = passphrase.WithWrongPassword(ctx)
		}
		g := startWithData(ctx, t, ClassOptions{Encrypted: true, StageSecret: passphrase, ExpandSecret: secret})
		marker := "marker-" + rand.Text()
		g.pod.WriteText(ctx, "marker", marker)

		By("finding the same marker in the bytes of a plain volume, which shows that the search works")
		plain := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(startSize))
		t.RunPod(ctx, plain).WriteText(ctx, "marker", marker)
		Expect(plain.Volume(ctx).Backend().Holds(ctx, marker)).To(BeTrue(), "a plain volume's bytes should hold the marker")

		g.resize(ctx)
		if t.Has(NodeExpandSecret) {
			g.expectRefused(ctx, saysWrongCredentials)
			By("putting the passphrase into the node-expand secret")
			secret.CopyFrom(ctx, passphrase)
			g.expectGrown(ctx)
			g.expectGrowthOutlastsPod(ctx)
			t.Observe("a LUKS volume grows online with its passphrase")
		} else {
			g.expectSecretDropped(ctx)
			t.Observe("a LUKS volume does not grow online with its passphrase")
		}

		By("searching the encrypted volume's bytes")
		Expect(g.backend.Holds(ctx, luksMagic)).To(BeTrue(), "the volume's bytes should have a LUKS header")
		Expect(g.backend.Holds(ctx, marker)).To(BeFalse(), "what the pod wrote should not be readable in the volume's bytes")
	})

var _ = Spec("expansion/backend-check", "The driver asks its backend for the true size with the secret, and grows only once it agrees",
	Core.Needs(Expansion, NodeExpansion, capability.BackendCheck, capability.Backend, capability.Calls).Follows(NodeExpandSecret).See(secretProposal).Slow(), func(ctx SpecContext, t *Target) {
		login := t.Secret(ctx)
		g := startWithData(ctx, t, ClassOptions{GrowsOnlyWith: login, ExpandSecret: login})
		letGrow := g.backend.HoldGrowth(ctx)
		g.resize(ctx)

		if !t.Has(NodeExpandSecret) {
			g.expectSecretDropped(ctx)
			t.Observe("the driver cannot ask its backend without the secret, so the filesystem never grows")
			return
		}
		g.expectRefused(ctx, saysBackendDisagrees)
		Expect(Now(ctx, g.backend.Get).BackingBytes).To(BeNumerically("<", g.grown.Value()))
		Expect(Now(ctx, g.backend.Calls)).To(HaveCallWith(nodeExpand, login))
		By("letting the backend catch up")
		letGrow()
		g.expectGrown(ctx)
		t.Observe("the driver checks the size with its backend, and grows the filesystem once it agrees")
	})
