package target

import (
	"fmt"
	"strings"

	"github.com/claimcheck/claimcheck/internal/catalog"
	"github.com/claimcheck/claimcheck/internal/driverconfig"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// Lacks says what the target lacks for a spec, and which setting would enable it. It is empty if the spec can run.
func (t Target) Lacks(spec catalog.Spec) string {
	var lacking []string
	if spec.Gate != "" && !t.Has(spec.Gate) {
		lacking = append(lacking, fmt.Sprintf("needs the feature gate %s; switch it on, as `claimcheck cluster up --profile %s` does", spec.Gate.Gate(), spec.Profile().Name))
	}
	for _, need := range spec.Needs {
		if met, remedy := t.meets(need); !met {
			lacking = append(lacking, "needs "+remedy)
		}
	}
	return strings.Join(lacking, "\n")
}

func (t Target) meets(need catalog.Need) (met bool, remedy string) {
	config := t.Config
	const inConfig = " in the driver config"
	switch need {
	case catalog.CSI:
		return t.CSI, "a CSI driver; give a --storage-class that has one"
	case catalog.Attach:
		return t.Attach, "a driver that attaches volumes; if this one does, set capabilities.attach" + inConfig
	case catalog.Expansion:
		if t.Expansion && !config.Sizes.AllowGrowth() {
			return false, "room for a volume to double; widen sizes" + inConfig
		}
		return t.Expansion, "online expansion; set allowVolumeExpansion in the class, or capabilities.expansion" + inConfig
	case catalog.NodeExpansion:
		return t.NodeExpansion, "a driver that finishes a resize on the node; if this one does, set capabilities.nodeExpansion" + inConfig
	case catalog.KnownExpandSecret:
		return t.classExpandSecret().Name == "" || config.ExpandSecret.Name != "", "to copy the class's node-expand secret; name it as expandSecret" + inConfig
	case catalog.CheckedExpandSecret:
		return t.Inspection || config.ExpandSecret.CheckedKey != "", "a driver that checks its node-expand secret; set expandSecret.checkedKey" + inConfig
	case catalog.GrowthWithoutSecret:
		return t.ExpandSecret().Name == "",
			"volumes that grow without a secret; test a class that names none, and leave out expandSecret" + inConfig
	case catalog.GrowthInThisVersion:
		return t.ExpandSecret().Name == "" || t.Has(versions.NodeExpandSecret),
			"the driver's node-expand secret, which this Kubernetes drops; use a later one, or a class that names none"
	case catalog.Inspection:
		return t.Inspection, "the reference driver's record of calls and bytes; for a driver that serves it, set capabilities.inspection" + inConfig
	case catalog.VolumeList:
		return t.Inspection || len(config.ListVolumes) > 0, "to see the backend's volumes; set listVolumes" + inConfig
	case catalog.MountStatus:
		return config.MountStatus != driverconfig.MountStatus{}, "a driver that reports its mounts; set mountStatus" + inConfig
	case catalog.NFS:
		return config.NFS.Server != "" || t.DriverImage != "", "an NFS export; set nfs" + inConfig
	case catalog.TwoNodes:
		return len(t.Nodes) >= 2, "two schedulable nodes; add one, or uncordon it"
	case catalog.ClusterWide:
		return t.AllowDisruptive, "to act outside its own namespace; give --allow-disruptive"
	}
	panic(fmt.Sprintf("unknown need %q", need))
}

// Doubts names the assumptions that a failed spec rested on, and how to correct them.
func (t Target) Doubts(spec catalog.Spec) string {
	var doubts []string
	for _, need := range spec.Needs {
		stated := t.Config.Capabilities
		setting, ok := map[catalog.Need]driverconfig.Switch{
			catalog.Attach: stated.Attach, catalog.Expansion: stated.Expansion, catalog.NodeExpansion: stated.NodeExpansion}[need]
		if ok && setting == driverconfig.Unset && !t.Inspection {
			doubts = append(doubts, fmt.Sprintf("capabilities.%s was assumed; if the driver does not claim it, set it to false in the driver config.", need))
		}
	}
	return strings.Join(doubts, "\n")
}
