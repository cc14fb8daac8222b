package upgrade

import (
	. "github.com/onsi/ginkgo/v2"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("upgrade/control-plane", "While the control plane is upgraded, pods go on writing, and no volume is detached or unmounted",
	AcrossUpgrade.SeeIssue(109354).RestsOn("Kubernetes promises that a volume stays attached and mounted for as long as a pod uses it."),
	func(ctx SpecContext, t *Target) {
		node, tenants := inside.Worker(ctx).Name, tenantsOfEachMode(ctx, t)
		for upTo(ctx, target.NewControlPlane) {
			By("starting the writers")
			runOn(ctx, node, tenants...)
			var holds []inside.Hold
			for _, each := range tenants {
				holds = append(holds, inside.HoldOf(ctx, t, each.volume))
			}

			stage := advance(ctx)

			By("attaching and detaching another volume, which shows that the new controllers are at work")
			marker := inside.Claim(ctx, t, t.Class(ctx, ClassOptions{}), ClaimOptions{})
			inside.Leave(ctx, t, t.RunPod(ctx, marker), marker.Volume(ctx))

			By("looking at the writers and their volumes")
			for i, each := range tenants {
				holds[i].ExpectUnbroken(ctx)
				each.pod.ExpectUndisturbed(ctx)
				each.expectTree(ctx)
			}
			audit(ctx, "Control plane to "+stage.Version.Minor, tenants...)
			park(ctx, tenants...)
		}
		t.Observe("pods write throughout, and their volumes stay attached")
	})
