package api

import (
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const unrecognized = "unrecognized feature gate"

// withGate starts a component just far enough to take its gates.
func withGate(ctx SpecContext, component inside.Component, setting string) (printed string, accepted bool) {
	GinkgoHelper()
	// A kubelet answers --version before it reads its gates, and looks for its config just after.
	stop, stopped := "--version", "Kubernetes v1."
	if component == inside.KubeletProgram {
		stop, stopped = "--config=/claimcheck-has-no-such-file", "claimcheck-has-no-such-file: no such file"
	}
	printed = component.Says(ctx, "--feature-gates="+setting, stop)
	return printed, strings.Contains(printed, stopped)
}

var _ = Spec("api/removed-gates", "The components refuse the four feature gates that v1.17 removed",
	ChangedIn117.Needs(capability.NodeAccess).SeePull(82472, 84365).Slow(), func(ctx SpecContext, t *Target) {
		for _, component := range []inside.Component{inside.APIServer, inside.ControllerManager, inside.Scheduler, inside.KubeletProgram} {
			By("starting " + string(component) + " with a gate that it knows, and with each removed one")
			printed, accepted := withGate(ctx, component, "AllAlpha=false")
			Expect(accepted).To(BeTrue(), "%s should accept AllAlpha, and printed: %.500s", component, printed)
			for _, gate := range []string{"GCERegionalPersistentDisk", "EnableAggregatedDiscoveryTimeout", "PersistentLocalVolumes", "MountContainers"} {
				printed, accepted = withGate(ctx, component, gate+"=true")
				Expect(!accepted && strings.Contains(printed, unrecognized+": "+gate)).To(BeTrue(), "%s should refuse %s, and printed: %.500s", component, gate, printed)
			}
		}
		t.Observe("all four components refuse all four removed gates")
	})

// stageOf asks the kubelet, whose help lists the gates that are not yet GA.
func stageOf(ctx SpecContext, help, gate string) versions.Stage {
	GinkgoHelper()
	for text, stage := range map[string]versions.Stage{"ALPHA - default=false": versions.Alpha, "BETA - default=false": versions.BetaOff, "BETA - default=true": versions.BetaOn} {
		if regexp.MustCompile(`\b` + gate + `=true\|false \(` + text).MatchString(help) {
			return stage
		}
	}
	printed, accepted := withGate(ctx, inside.KubeletProgram, gate+"=true")
	if accepted {
		Expect(printed).To(ContainSubstring("Setting GA feature gate " + gate))
		return versions.GA
	}
	Expect(printed).To(ContainSubstring(unrecognized + ": " + gate))
	return versions.Gone
}

var _ = Spec("api/graduated-gates", "The storage gates of v1.17 go through beta and GA, and are then removed",
	ChangedIn117.Needs(capability.NodeAccess).SeePull(83474, 83568, 82578, 85231, 85237).
		OnChange("Existing volumes are unchanged. A component that is still given a gate that has gone does not start.",
			"Take the gates that have gone out of every --feature-gates and kubelet configuration."), func(ctx SpecContext, t *Target) {
		By("asking the kubelet for the stage of each gate")
		help, version := inside.KubeletProgram.Says(ctx, "--help"), inside.ControlPlane(ctx).Version
		gates := map[versions.Stage][]string{}
		for _, gate := range versions.Gates() {
			stage := stageOf(ctx, help, gate)
			gates[stage] = append(gates[stage], gate)
		}
		var parts []string
		for _, stage := range []versions.Stage{versions.Alpha, versions.BetaOff, versions.BetaOn, versions.GA, versions.Gone} {
			if len(gates[stage]) > 0 {
				parts = append(parts, string(stage)+": "+strings.Join(gates[stage], ", "))
			}
		}
		t.Observe(strings.Join(parts, "; "))
		for _, gate := range versions.Gates() {
			Expect(gates[version.StageOf(gate)]).To(ContainElement(gate), "the version table has %s as %s", gate, version.StageOf(gate))
		}
	})
