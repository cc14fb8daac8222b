package expansion

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
)

const secretProposal = "https://github.com/kubernetes/enhancements/issues/3107"

var _ = Spec("expansion/secret-ref-on-volume", "The class's node-expand secret is recorded on the volume",
	Core.Needs(CSIDriver, Expansion).Follows(NodeExpandSecret).See(secretProposal), func(ctx SpecContext, t *Target) {
		By("provisioning from a class that names a node-expand secret")
		secret := t.Secret(ctx)
		volume := t.Claim(ctx, t.Class(ctx, ClassOptions{ExpandSecret: secret}), t.Size(startSize)).Provision(ctx)
		reference := Now(ctx, volume.Get).Spec.CSI.NodeExpandSecretRef

		if !t.Has(NodeExpandSecret) {
			Expect(reference).To(BeNil(), "this version should drop csi.nodeExpandSecretRef")
			t.Observe("the volume does not carry the node-expand secret's reference")
			return
		}
		Expect(reference).To(Equal(&secret.SecretReference),
			"the volume lacks the class's csi.nodeExpandSecretRef; csi-provisioner passes it on only from v3.3.0")
		t.Observe("the volume carries the node-expand secret's reference")
	})

var _ = Spec("expansion/secret-reaches-driver", "NodeExpandVolume receives the secret, and no other call does",
	Core.Needs(Expansion, NodeExpansion, KnownExpandSecret, GrowthInThisVersion, capability.Calls).Follows(NodeExpandSecret).See(secretProposal), func(ctx SpecContext, t *Target) {
		secret := t.ExpandSecret(ctx).Create(ctx)
		g := startWithData(ctx, t, ClassOptions{ExpandSecret: secret})
		g.resize(ctx)
		g.expectGrown(ctx)

		By("reading the calls that the driver received")
		if !t.Has(NodeExpandSecret) {
			Expect(Now(ctx, g.backend.Calls)).To(PassNoSecretTo(nodeExpand))
			t.Observe("the node-expand secret does not reach the driver")
			return
		}
		Expect(Now(ctx, g.backend.Calls)).To(PassSecretOnlyTo(nodeExpand, secret))
		t.Observe("the node-expand secret reaches the driver")
	})

var _ = Spec("expansion/secret-behind-gate", "With CSINodeExpandSecret switched on, the secret reaches the driver",
	Core.Needs(Expansion, NodeExpansion, KnownExpandSecret, capability.Calls).BehindGate(NodeExpandSecret).See(secretProposal), func(ctx SpecContext, t *Target) {
		secret := t.ExpandSecret(ctx).Create(ctx)
		g := startWithData(ctx, t, ClassOptions{ExpandSecret: secret})
		g.resize(ctx)
		g.expectGrown(ctx)
		Expect(Now(ctx, g.backend.Calls)).To(PassSecretOnlyTo(nodeExpand, secret))
		t.Observe("the node-expand secret reaches the driver once its gate is on")
	})

var _ = Spec("expansion/secret-wrong", "A wrong password stops the resize, and correcting it lets the same request complete",
	Core.Needs(Expansion, NodeExpansion, CheckedExpandSecret).Follows(NodeExpandSecret).See(secretProposal).Slow().
		RestsOn("The driver config's expandSecret.checkedKey claims that the driver refuses to grow a volume with a wrong secret."),
	func(ctx SpecContext, t *Target) {
		login := t.ExpandSecret(ctx).Create(ctx)
		secret := login.WithWrongPassword(ctx)
		g := startWithData(ctx, t, ClassOptions{GrowsOnlyWith: login, ExpandSecret: secret})
		g.resize(ctx)

		if !t.Has(NodeExpandSecret) {
			g.expectSecretDropped(ctx)
			t.Observe("a wrong password is never checked: the resize fails for want of any secret")
			return
		}
		g.expectDriverRefuses(ctx, saysWrongCredentials)
		if g.isFinal(ctx) {
			t.Observe("a wrong password stops the resize")
			return
		}
		By("correcting the Secret")
		secret.CopyFrom(ctx, login)
		g.expectGrown(ctx)
		t.Observe("a wrong password stops the resize until the Secret is corrected")
	})

var _ = Spec("expansion/secret-missing", "An absent Secret is named in an event, and creating it lets the resize finish",
	Core.Needs(Expansion, NodeExpansion, KnownExpandSecret, GrowthInThisVersion).Follows(NodeExpandSecret).See(secretProposal).Slow(), func(ctx SpecContext, t *Target) {
		secret := t.ExpandSecret(ctx)
		g := startWithData(ctx, t, ClassOptions{ExpandSecret: secret})
		g.resize(ctx)

		if !t.Has(NodeExpandSecret) {
			g.expectGrown(ctx)
			g.expectCalls(ctx, PassNoSecretTo(nodeExpand))
			t.Observe("an absent Secret does not hold up the resize")
			return
		}
		g.expectRefused(ctx, secret.Namespace+"/"+secret.Name)
		g.expectCalls(ctx, Not(HaveCall(nodeExpand)))
		By("creating the Secret")
		secret.Create(ctx)
		g.expectGrown(ctx)
		g.expectCalls(ctx, PassSecretOnlyTo(nodeExpand, secret))
		t.Observe("an absent Secret holds up the resize")
	})

var _ = Spec("expansion/secret-not-referenced", "A volume that needs the secret cannot grow without a reference to it, and loses nothing",
	Core.Needs(Expansion, NodeExpansion, CheckedExpandSecret).Slow().
		OnChange("An existing volume that needs the secret and has no reference to it cannot grow in either version, and keeps its data.", "").
		RestsOn("The driver config's expandSecret.checkedKey claims that the driver refuses to grow a volume without its secret."),
	func(ctx SpecContext, t *Target) {
		login := t.ExpandSecret(ctx).Create(ctx)
		g := startWithData(ctx, t, ClassOptions{GrowsOnlyWith: login})
		g.resize(ctx)
		g.expectSecretDropped(ctx)

		By("trying again with a class that names the secret")
		g = startWithData(ctx, t, ClassOptions{GrowsOnlyWith: login, ExpandSecret: login})
		g.resize(ctx)
		if t.Has(NodeExpandSecret) {
			g.expectGrown(ctx)
			t.Observe("a volume that needs the secret cannot grow if its class names none")
			return
		}
		g.expectSecretDropped(ctx)
		if t.Checks(GrowthWithoutSecret, "no volume of this driver can grow on this version, so no control shows that the secret is all that was missing") {
			By("growing a volume that needs no secret, which shows that nothing else stands in the way")
			g = startWithData(ctx, t, ClassOptions{})
			g.resize(ctx)
			g.expectGrown(ctx)
		}
		t.Observe("a volume that needs the secret cannot grow, even if its class names it")
	})
