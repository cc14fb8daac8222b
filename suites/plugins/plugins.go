// Package plugins holds the specs on how a plugin registers with the kubelet.
package plugins

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/standin"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var registers = ChangedIn117.Needs(capability.NodeAccess, ClusterWide)

var _ = Spec("plugins/registry-directory", "The kubelet calls a socket under plugins_registry, and not one under plugins",
	registers.SeePull(84533), func(ctx SpecContext, t *Target) {
		By("putting a socket under plugins, and then one under plugins_registry")
		misplaced := inside.RunPlugin(ctx, t, "misplaced", inside.KubeletDir+"/plugins", "1.0.0")
		inside.RunPlugin(ctx, t, "placed", inside.RegistryDir, "1.0.0").AwaitRegistered(ctx)

		Expect(Now(ctx, misplaced.Log)).NotTo(ContainSubstring(standin.AskedLine), "the kubelet should not call a socket under plugins")
		Expect(Now(ctx, inside.DriversOn(ctx, misplaced.Node))).NotTo(ContainElement(misplaced.Driver))
		t.Observe("only the socket under plugins_registry is called")
	})

var _ = Spec("plugins/csi-v0-refused", "A plugin that offers only CSI 0.3 is told that registration failed",
	registers.SeePull(84533), func(ctx SpecContext, t *Target) {
		By("offering CSI 0.3")
		old := inside.RunPlugin(ctx, t, "old", inside.RegistryDir, "0.3.0")
		refused := MatchRegexp(regexp.QuoteMeta(standin.RefusedLine) + `.*(?i:version).*0\.3\.0`)
		Await(ctx, old.Log).Should(Or(refused, ContainSubstring(standin.RegisteredLine)))
		Expect(Now(ctx, old.Log)).To(refused, "the kubelet should refuse the plugin for its version")

		By("offering CSI 1.0 after it, which shows that CSINode is up to date")
		inside.RunPlugin(ctx, t, "new", inside.RegistryDir, "1.0.0").AwaitRegistered(ctx)
		Expect(Now(ctx, old.Log)).NotTo(ContainSubstring(standin.RegisteredLine))
		Expect(Now(ctx, inside.DriversOn(ctx, old.Node))).NotTo(ContainElement(old.Driver))
		t.Observe("a CSI 0.3 plugin is refused for its version, and never reaches CSINode")
	})

const nodeExpandPaths = Feature(versions.NodeExpandPaths)

var _ = Spec("plugins/csi-1-2", "A CSI 1.2 plugin registers, and NodeExpandVolume carries the fields that 1.2 added",
	registers.Needs(Expansion, NodeExpansion, GrowthInThisVersion, capability.Calls, capability.Staging).Follows(nodeExpandPaths).SeePull(84832), func(ctx SpecContext, t *Target) {
		By("offering CSI 1.2")
		inside.RunPlugin(ctx, t, "plugin", inside.RegistryDir, "1.2.0").AwaitRegistered(ctx)

		By("growing a volume, and reading the call")
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{UsualExpandSecret: true}), t.SizeWithRoom(resource.MustParse("1Gi")))
		pod := t.RunPod(ctx, claim)
		volume := claim.Volume(ctx)
		claim.Resize(ctx, t.Size(*resource.NewQuantity(2*volume.Capacity.Value(), resource.BinarySI)))
		pod.PromptKubelet(ctx)
		claim.AwaitResized(ctx)
		expansions := Now(ctx, inside.Calls(volume, "NodeExpandVolume"))
		if len(expansions) == 0 && t.Tries(NodeExpansion) {
			t.Lacks(NodeExpansion, "the resize ended without the node")
		}

		if !t.Has(nodeExpandPaths) {
			Expect(expansions).To(HaveEach(And(HaveField("StagingPath", ""), HaveField("AccessType", ""))))
			t.Observe("a CSI 1.2 plugin registers; NodeExpandVolume has neither the staging path nor the capability")
			return
		}
		staged := Now(ctx, inside.Calls(volume, "NodeStageVolume"))[0].StagingPath
		Expect(expansions).To(HaveEach(And(HaveField("StagingPath", staged), HaveField("AccessType", "mount"))))
		t.Observe("a CSI 1.2 plugin registers; NodeExpandVolume has the staging path and the capability")
	})
