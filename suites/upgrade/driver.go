package upgrade

import (
	. "github.com/onsi/ginkgo/v2"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/nfs"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("upgrade/driver", "When the driver is replaced by its next release, pods go on writing, and old volumes mount, grow and go",
	AcrossNewDriver.Needs(CSIDriver).RestsOn("Kubernetes promises that a persistent volume keeps its data, and leaves it to each release of a driver to go on with the volumes of the last."),
	func(ctx SpecContext, t *Target) {
		if t.Offers(capability.ReferenceDriver) {
			t.Remark("the reference driver has only one release here, so its pods were rolled to the same one")
		}
		By("writing to a volume of each mode, and to one that then lies idle")
		node, used := inside.Worker(ctx).Name, tenantsOfEachMode(ctx, t)
		idle := &tenant{t: t, kind: "an idle filesystem", claim: inside.Claim(ctx, t, inside.ClassForPinnedPods(ctx, t), ClaimOptions{})}
		all := append([]*tenant{idle}, used...)
		runOn(ctx, node, all...)
		if idle.pod.Mount(ctx).Filesystem == nfs.FUSEType {
			t.Unsupported("needs the kernel's NFS client, since claimcheck's stand-in for it would die with the driver's pod")
		}
		park(ctx, all...)

		upTo(ctx, target.NewDriver)
		By("starting the writers")
		runOn(ctx, node, used...)
		advance(ctx)

		By("looking at the writers")
		for _, each := range used {
			each.pod.ExpectUndisturbed(ctx)
			each.expectTree(ctx)
		}
		audit(ctx, "New driver", used...)

		By("mounting and growing the idle volume")
		runOn(ctx, node, idle)
		idle.grow(ctx)
		audit(ctx, "New driver", idle)

		By("deleting the old volumes")
		remove(ctx, all...)
		t.Observe("pods write throughout, and the new release mounts, grows and deletes the old one's volumes")
	})
