package target

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/images/stock"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// infer combines what the user said with what the cluster says. The user's word wins.
func infer(options Options, s survey) (t Target, err error) {
	t = Target{Options: options, Version: s.version}
	if t.Class, err = s.chooseClass(options); err != nil {
		return t, err
	}
	redact.LearnClass(&t.Class)
	// No parameter of the reference driver's chooses a place. The trial also finds out who can write without fsGroup.
	t.ClassTried = t.Class.Provisioner == driver.Name && t.Config.Capabilities.FSGroup != driverconfig.Off
	if err := t.inferCluster(s); err != nil {
		return t, err
	}
	if err := t.inferDriver(s); err != nil {
		return t, err
	}
	t.inferCapabilities(s)
	if untested := t.Config.Untested; len(untested) > 0 {
		t.assume("not tested", strings.Join(untested, ", ")+", which the driver config gives and no spec looks at yet")
	}
	return t, t.inferExtras(s)
}

func (t *Target) assume(subject, text string) {
	t.Assumptions = append(t.Assumptions, subject+": "+text)
}

func (t *Target) inferCluster(s survey) error {
	if len(s.nodes) == 0 {
		return errors.New("the cluster has no Linux node that is ready and takes the specs' pods; see workload.tolerations and workload.nodeSelector in the driver config")
	}
	if s.description != nil {
		t.Description, t.Pristine = *s.description, !s.description.CustomNode
		if t.StockTiming && !t.StockTimers {
			return errors.New("this cluster was made with shortened timers; give --stock-timing to `claimcheck cluster up` too")
		}
		profile, err := versions.ProfileNamed(t.Profile)
		if err != nil {
			return err
		}
		t.Gated = slices.DeleteFunc(slices.Clone(profile.Enable), func(f versions.Feature) bool { return !t.Version.HasBehindGate(f) })
	}
	if s.description == nil || t.Registry != "" {
		t.WorkloadImage = stock.From(t.Registry, stock.Workload)
	}
	t.Kubernetes, t.Nodes = s.release, nil
	for _, node := range s.nodes {
		t.Nodes = append(t.Nodes, node.Name)
	}
	system := s.nodes[0].Status.NodeInfo
	t.Environment.Runtime, t.Environment.Kernel = strings.Replace(system.ContainerRuntimeVersion, "://", " ", 1), system.KernelVersion
	t.assume("cluster", fmt.Sprintf("Kubernetes %s, %d usable nodes; pods run %s", t.Kubernetes, len(t.Nodes), t.WorkloadImage))
	return nil
}

func (t *Target) inferDriver(s survey) error {
	name := t.Class.Provisioner
	nodes, topology := s.registration(name)
	t.CSI = len(nodes) > 0
	binding := "at once"
	if t.BindsLate() {
		binding = "at its first pod"
	}
	t.assume("class", fmt.Sprintf("%s, provisioned by %s; a claim binds %s", t.Class.Name, name, binding))
	switch {
	case t.CSI:
		t.assume("driver", fmt.Sprintf("registered on %d of those nodes, with the topology keys %v (CSINodes)", len(nodes), topology))
	case s.csiDriver(name) != nil:
		return fmt.Errorf("the driver %s is registered on no usable node; check that its node pods run", name)
	default:
		t.assume("driver", "not a CSI driver, since no node has registered it (CSINodes)")
	}
	if t.CSI && len(nodes) < len(t.Nodes) {
		t.VolumeNodes = nodes
	}
	if chosen := t.Config.Workload.Node; chosen != "" {
		if !slices.Contains(t.Nodes, chosen) || t.CSI && !slices.Contains(nodes, chosen) {
			return fmt.Errorf("the driver config names the node %q, which is not a usable node with the driver; choose another", chosen)
		}
		t.VolumeNodes = []string{chosen}
	}

	csiDriver := s.csiDriver(name)
	attaches := t.CSI && (csiDriver == nil || csiDriver.Spec.AttachRequired == nil || *csiDriver.Spec.AttachRequired)
	t.Attach = t.settle("attach", t.Config.Capabilities.Attach, attaches, "the CSIDriver")
	// With topology, a volume itself says where it can be used. With neither that nor an attachment, nothing says that it can move.
	placed := !t.CSI || len(topology) > 0
	t.SingleNode = t.settle("singleNode", t.Config.Capabilities.SingleNode, !placed && !t.Attach, "topology and attach")
	t.inferPlaces(s)
	t.OneNode = t.SingleNode && t.CSI && (!placed || len(t.pair(maps.Equal[Place, Place])) > 0)
	if t.OneNode && len(t.VolumeNodes) == 0 {
		t.VolumeNodes = nodes
	}
	// Again, since the limit that counts is that of the node which is used.
	t.inferPlaces(s)
	return nil
}

func (t *Target) inferCapabilities(s survey) {
	config := &t.Config
	stated := config.Capabilities
	pods := s.podsOf(t.Class.Provisioner)
	allowed, from := runs(pods, "csi-resizer"), "whether its pods run a resizer"
	if t.Class.AllowVolumeExpansion != nil {
		allowed, from = *t.Class.AllowVolumeExpansion, "the class"
	}
	t.Expansion = t.settle("expansion", stated.Expansion, allowed || stated.NodeExpansion == driverconfig.On, from)
	t.OfflineExpansion = stated.OfflineExpansion.Or(t.Expansion)

	if named := t.classExpandSecret(); config.ExpandSecret.Name == "" && named.Name != "" {
		t.assume("expandSecret", "the class's own is kept; the specs that vary it need expandSecret in the driver config")
	}
	t.Inspection = stated.Inspection.Or(t.isPlainReference() && s.description != nil)
	hasSecret := t.ExpandSecret().Name != ""
	t.NodeExpansion = (t.Expansion || t.OfflineExpansion) && t.settleOrTry(catalog.NodeExpansion, stated.NodeExpansion, t.Inspection || hasSecret)
	if t.CSI && !t.Inspection {
		for need, stated := range map[catalog.Need]driverconfig.Switch{catalog.Expansion: stated.Expansion, catalog.OfflineExpansion: stated.OfflineExpansion,
			catalog.MultiPod: stated.MultiPod, catalog.LargerRestore: stated.LargerRestore} {
			if stated == driverconfig.Unset {
				t.Tried = append(t.Tried, need)
			}
		}
	}
	if len(config.DriverPods) == 0 && !t.Inspection {
		config.DriverPods = selectorsOf(pods)
		for _, group := range config.DriverPods {
			t.assume("driverPods", group.Selector+" in "+group.Namespace+" (their arguments and images)")
		}
	}
	if stated.Quota == driverconfig.Unset && t.Inspection {
		config.Capabilities.Quota = driverconfig.On
	} else if stated.Quota == driverconfig.Unset {
		t.assume("quota", "judged by each volume's mount")
	}
	if t.Inspection {
		t.assume("inspection", "the reference driver reports its calls and its backend")
		if config.MountStatus.Status == "" {
			config.MountStatus = driverconfig.MountStatus{Status: driver.AnnotationStatus, Device: driver.AnnotationDevice, Path: driver.AnnotationMountPath}
		}
		if len(config.DriverPods) == 0 {
			config.DriverPods = []driverconfig.Pods{{Namespace: driver.Namespace}}
		}
	}
}

// inferExtras leaves to the specs what the cluster does not show.
func (t *Target) inferExtras(s survey) error {
	stated, reference := t.Config.Capabilities, t.IsFullReference()
	t.Block = t.settleOrTry(catalog.Block, stated.Block, reference)
	t.Clones = t.settleOrTry(catalog.Clones, stated.Clones, reference)
	t.VolumeStats = t.settleOrTry(catalog.VolumeStats, stated.VolumeStats, reference)
	named := t.Config.SnapshotClass
	i := slices.IndexFunc(s.snapshotClasses, func(class snapshotClass) bool {
		return class.Name == named || named == "" && class.Driver == t.Class.Provisioner && space.Owner(&class) == ""
	})
	switch {
	case named != "" && i < 0 && stated.Snapshots != driverconfig.Off:
		return fmt.Errorf("the driver config names the snapshot class %q, which the cluster does not have; install it, or leave it out", named)
	case t.Config.Snapshots != nil && named == "":
		t.SnapshotParameters = t.Config.Snapshots.Parameters
	case i >= 0:
		t.SnapshotParameters = s.snapshotClasses[i].Parameters
	}
	t.Snapshots = t.settle("snapshots", stated.Snapshots, reference || i >= 0 || s.hasSnapshotAPI && runs(s.podsOf(t.Class.Provisioner), "csi-snapshotter"),
		"the snapshot classes, and whether its pods run a snapshotter")
	// The reference driver places a volume only if its class says so, which specs do only to a plain one.
	zoned := len(t.NodesApart()) > 0 && (reference || t.Class.Provisioner != driver.Name)
	t.Topology = t.settle("topology", stated.Topology, zoned, "the CSINodes")
	return nil
}

// isPlainReference reports whether the class is the reference driver's, with nothing that the specs would vary themselves.
func (t *Target) isPlainReference() bool {
	varied := func(key string) bool {
		return strings.Contains(key, "-secret-") || slices.Contains([]string{driver.ParameterEncrypted, driver.ParameterBackendCheck, driver.ParameterQuota, driver.ParameterZonal}, key)
	}
	return t.Class.Provisioner == driver.Name && !slices.ContainsFunc(slices.Collect(maps.Keys(t.Class.Parameters)), varied)
}

func (t *Target) settle(capability string, stated driverconfig.Switch, assumed bool, from string) bool {
	source := "assumed from " + from
	if stated != driverconfig.Unset {
		source = "stated in the driver config"
	}
	t.assume(capability, fmt.Sprintf("%t (%s)", stated.Or(assumed), source))
	return stated.Or(assumed)
}

// settleOrTry is settle for what a CSI driver may have with no sign of it in the cluster.
func (t *Target) settleOrTry(need catalog.Need, stated driverconfig.Switch, known bool) bool {
	if stated != driverconfig.Unset || known || !t.CSI {
		return t.settle(string(need), stated, known, "the kind of driver")
	}
	t.Tried = append(t.Tried, need)
	t.assume(string(need), "to be tried")
	return true
}
