package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// largestFilledLimit keeps a spec from making as many volumes as a large node takes.
const largestFilledLimit = 16

// Lacks says what the target lacks for a spec, and which setting would enable it. It is empty if the spec can run.
func (t Target) Lacks(spec catalog.Spec) string {
	var lacking []string
	if spec.Gate != "" && !t.Has(spec.Gate) {
		lacking = append(lacking, fmt.Sprintf("needs the feature gate %s; switch it on, as `claimcheck cluster up --profile %s` does", spec.Gate.Gate(), spec.Profile(t.Version).Name))
	}
	if profile := spec.Profile(t.Version).Name; spec.InProfile == profile && !spec.AnyProfile && t.Profile != profile {
		lacking = append(lacking, fmt.Sprintf("needs a cluster with the reference driver and the profile %[1]s, as `claimcheck cluster up --profile %[1]s` makes", profile))
	}
	for _, need := range spec.Needs {
		if met, remedy := t.meets(need); !met {
			lacking = append(lacking, "needs "+remedy)
		} else if slices.Contains(t.Denied, need) {
			lacking = append(lacking, "needs "+optionalAccess[need].remedy)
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
			return false, "room for a volume to grow; widen sizes" + inConfig
		}
		return t.Expansion, "online expansion; set allowVolumeExpansion in the class, or capabilities.expansion" + inConfig
	case catalog.OfflineExpansion:
		return t.OfflineExpansion && config.Sizes.AllowGrowth(), "volumes that grow while unused, and room for that; see capabilities.offlineExpansion and sizes" + inConfig
	case catalog.MultiPod:
		return config.Capabilities.MultiPod.Or(true), "a volume that two pods on one node can use; see capabilities.multiPod" + inConfig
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
	case catalog.Block:
		return t.Block, "raw block volumes; if the driver has them, set capabilities.block" + inConfig
	case catalog.Snapshots:
		return t.Snapshots, "snapshots; if the driver takes them, give it a VolumeSnapshotClass, or set capabilities.snapshots" + inConfig
	case catalog.LargerRestore:
		return config.Capabilities.LargerRestore.Or(true), "a driver that grows what it restores; if this one does, set capabilities.largerRestore" + inConfig
	case catalog.Clones:
		return t.Clones, "cloning; if the driver has it, set capabilities.clones" + inConfig
	case catalog.VolumeStats:
		return t.VolumeStats, "a driver that reports volume statistics; if this one does, set capabilities.volumeStats" + inConfig
	case catalog.Topology:
		return t.Topology && len(t.NodesApart()) > 0, "two nodes that differ in the driver's topology keys; add one, and see capabilities.topology" + inConfig
	case catalog.VolumeLimit:
		return t.VolumeLimit > 0 && t.VolumeLimit <= largestFilledLimit,
			fmt.Sprintf("a driver whose limit is 1 to %d volumes a node, since it fills one; lower the limit in a test cluster", largestFilledLimit)
	case catalog.MovableVolumes:
		return len(t.NodesSharingVolumes()) > 0, "two nodes that can use the same volume; add one in the same zone"
	case catalog.DriverPods:
		return len(config.DriverPods) > 0, "to know the driver's pods; set driverPods" + inConfig
	case catalog.ReferenceDriver:
		return t.IsFullReference(), "the reference driver, as this release installs it; run without --kubeconfig and --install"
	case catalog.NodeAccess:
		return t.NodeAccess, "to reach the nodes, as in a cluster that claimcheck made on this machine; run without --kubeconfig"
	case catalog.KubeletMetrics, catalog.ClusterRoles, catalog.SetScaling:
		return true, ""
	}
	panic(fmt.Sprintf("unknown need %q", need))
}

// Doubts names the assumptions that a failed spec rested on, and how to correct them.
func (t Target) Doubts(spec catalog.Spec) string {
	var doubts []string
	for _, need := range spec.Needs {
		stated := t.Config.Capabilities
		setting, ok := map[catalog.Need]driverconfig.Switch{
			catalog.Attach: stated.Attach, catalog.Expansion: stated.Expansion,
			catalog.Snapshots: stated.Snapshots, catalog.LargerRestore: stated.LargerRestore, catalog.Topology: stated.Topology}[need]
		// A class that allows expansion has claimed it.
		if ok && setting == driverconfig.Unset && !t.Inspection && (need != catalog.Expansion || t.Class.AllowVolumeExpansion == nil) {
			doubts = append(doubts, fmt.Sprintf("capabilities.%s was assumed; if the driver does not claim it, set it to false in the driver config.", need))
		}
	}
	return strings.Join(doubts, "\n")
}
