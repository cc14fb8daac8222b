package expansion

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	storagev1 "k8s.io/api/storage/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/target"
)

var needsSecret = InTheField.Needs(Expansion, NodeExpansion).Follows(NodeExpandSecret).See(secretProposal)

var _ = Spec("expansion/luks-block", "A raw LUKS device grows online with its passphrase, and not without",
	needsSecret.Needs(BlockVolumes, capability.Encryption, capability.Backend).Slow(), func(ctx SpecContext, t *Target) {
		passphrase := t.Secret(ctx)
		secret := passphrase.WithWrongPassword(ctx)
		g := startUsing(ctx, t, t.Class(ctx, ClassOptions{Encrypted: true, StageSecret: passphrase, ExpandSecret: secret}), ClaimOptions{Block: true})
		Expect(g.backend.Holds(ctx, luksMagic)).To(BeTrue(), "the volume's bytes should have a LUKS header")
		g.resize(ctx)

		if !t.Has(NodeExpandSecret) {
			g.expectSecretDropped(ctx)
			t.Observe("a raw LUKS device does not grow online, for want of any secret")
			return
		}
		g.expectRefused(ctx, saysWrongCredentials)
		By("putting the passphrase into the node-expand secret")
		secret.CopyFrom(ctx, passphrase)
		g.expectGrown(ctx)
		g.expectGrowthOutlastsPod(ctx)
		g.volume.ExpectNoTraceOf(ctx, passphrase, secret)
		t.Observe("a raw LUKS device grows online with its passphrase")
	})

var _ = Spec("expansion/secret-per-claim", "${pvc.name} and ${pvc.namespace} in the class give each claim its own Secret",
	needsSecret.Needs(KnownExpandSecret, GrowthInThisVersion, capability.Calls).Slow(), func(ctx SpecContext, t *Target) {
		class := t.Class(ctx, ClassOptions{Change: func(class *storagev1.StorageClass) {
			name, namespace := target.SecretParameters("node-expand")
			class.Parameters[name], class.Parameters[namespace] = "for-${pvc.name}", "${pvc.namespace}"
		}})
		for range 2 {
			g, secret := startUsing(ctx, t, class, ClaimOptions{}), t.ExpandSecret(ctx)
			secret.Name = "for-" + g.claim.Name
			secret.Create(ctx)
			g.resize(ctx)
			g.expectGrown(ctx)
			if t.Has(NodeExpandSecret) {
				g.expectCalls(ctx, PassSecretOnlyTo(nodeExpand, secret))
			} else {
				g.expectCalls(ctx, PassNoSecretTo(nodeExpand))
			}
		}
		if t.Has(NodeExpandSecret) {
			t.Observe("each claim's resize gets that claim's own Secret")
		} else {
			t.Observe("neither claim's Secret reaches the driver")
		}
	})

var _ = Spec("expansion/secret-stays-secret", "After a failed and a good resize, the password is in no event and no log",
	needsSecret.Needs(CheckedExpandSecret, capability.DriverPods).Slow().
		RestsOn("CSI demands that a driver treats secrets as sensitive, and does not log them."),
	func(ctx SpecContext, t *Target) {
		login := t.ExpandSecret(ctx).Create(ctx)
		secret := login.WithWrongPassword(ctx)
		class := ClassOptions{GrowsOnlyWith: login, ExpandSecret: secret}
		if t.Offers(capability.ReferenceDriver) {
			class.Change = func(class *storagev1.StorageClass) {
				for _, use := range []string{"controller-publish", "controller-expand", "node-stage", "node-publish"} {
					name, namespace := target.SecretParameters(use)
					class.Parameters[name], class.Parameters[namespace] = login.Name, login.Namespace
				}
			}
		}
		g := startWithData(ctx, t, class)
		g.resize(ctx)
		g.expectRefused(ctx, "rpc error")

		observed := "no password shows after a resize that never got its secret"
		if t.Has(NodeExpandSecret) && g.isFinal(ctx) {
			observed = "no password shows after a failed resize"
		} else if t.Has(NodeExpandSecret) {
			By("correcting the Secret")
			secret.CopyFrom(ctx, login)
			g.expectGrown(ctx)
			observed = "no password shows after a failed and a good resize"
		}
		By("searching the events, the objects and the logs")
		g.volume.ExpectNoTraceOf(ctx, login, secret)
		t.Observe(observed)
	})
