package target

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

// infer combines what the user said with what the cluster says.
func infer(settings config.ForTarget, s survey) (t Target, err error) {
	t = Target{ForTarget: settings, Version: s.version, Nodes: s.all}
	if t.Class, err = s.chooseClass(settings); err != nil {
		return t, err
	}
	redact.LearnClass(&t.Class)
	// No parameter of the reference driver's chooses a place. The trial also finds out who can write without fsGroup.
	t.ClassTried = t.Class.Provisioner == driver.Name && t.Config.Capabilities[capability.FSGroup] != driverconfig.Off
	if err := t.inferCluster(s); err != nil {
		return t, err
	}
	t.inferTap(s)
	// Where volumes can go depends on some capabilities, and others depend on that.
	t.Capabilities = t.facts(s).FindAll()
	if err := errors.Join(t.inferDriver(s), t.inferSnapshotClass(s), t.inferOtherClasses(s)); err != nil {
		return t, err
	}
	t.inferSettings(s)
	t.Capabilities = t.facts(s).FindAll()
	return t, nil
}

func (t *Target) note(subject, text string) { t.Notes = append(t.Notes, subject+": "+text) }

func (t *Target) inferCluster(s survey) error {
	if len(s.usable) == 0 {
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
	system := s.usable[0].Status.NodeInfo
	t.Kubernetes = s.release
	t.Environment.Runtime, t.Environment.Kernel = strings.Replace(system.ContainerRuntimeVersion, "://", " ", 1), system.KernelVersion
	t.note("cluster", fmt.Sprintf("Kubernetes %s, %d usable nodes; pods run %s", t.Kubernetes, len(s.usable), t.WorkloadImage))
	return nil
}

func (t *Target) inferDriver(s survey) error {
	name := t.Class.Provisioner
	nodes, topology := s.registration(name)
	csi, binding := len(nodes) > 0, "at once"
	if t.BindsLate() {
		binding = "at its first pod"
	}
	t.note("class", fmt.Sprintf("%s, provisioned by %s; a claim binds %s", t.Class.Name, name, binding))
	switch {
	case csi:
		t.note("driver", fmt.Sprintf("registered on %d of those nodes, with the topology keys %v (CSINodes)", len(nodes), topology))
	case s.csiDriver(name) != nil:
		return fmt.Errorf("the driver %s is registered on no usable node; check that its node pods run", name)
	default:
		t.note("driver", "not a CSI driver, since no node has registered it (CSINodes)")
	}
	if csi && len(nodes) < len(s.usable) {
		t.VolumeNodes = nodes
	}
	if chosen := t.Config.Workload.Node; chosen != "" {
		if len(t.Nodes.Usable().Named(chosen)) == 0 || csi && !slices.Contains(nodes, chosen) {
			return fmt.Errorf("the driver config names the node %q, which is not a usable node with the driver; choose another", chosen)
		}
		t.VolumeNodes = []string{chosen}
	}
	if name != driver.Name {
		t.noteImages(s.podsOf(name))
	}
	t.inferPlaces(s)
	// With topology, a volume itself says where it can be used, unless two nodes are in one place.
	t.OneNode = csi && t.Offers(capability.SingleNode) && (len(topology) == 0 || len(t.pair(maps.Equal[Place, Place])) > 0)
	if t.OneNode && len(t.VolumeNodes) == 0 {
		t.VolumeNodes = nodes
	}
	if registered := s.driverOn(t.Worker().Name, name); registered != nil && registered.Allocatable != nil && registered.Allocatable.Count != nil {
		t.VolumeLimit = int(*registered.Allocatable.Count)
	}
	return nil
}

func (t *Target) inferSnapshotClass(s survey) error {
	named := t.Config.SnapshotClass
	switch class := s.snapshotClass(named, t.Class.Provisioner); {
	case named != "" && class == nil && t.Config.Capabilities[capability.Snapshots] != driverconfig.Off:
		return fmt.Errorf("the driver config names the snapshot class %q, which the cluster does not have; install it, or leave it out", named)
	case t.Config.Snapshots != nil && named == "":
		t.SnapshotParameters = t.Config.Snapshots.Parameters
	case class != nil:
		t.SnapshotParameters = class.Parameters
	}
	return nil
}

// inferSettings fills in those of the driver config that it leaves out and the cluster shows.
func (t *Target) inferSettings(s survey) {
	given, reference := &t.Config, t.Offers(capability.ReferenceDriver)
	if given.ExpandSecret.Name == "" && t.classExpandSecret().Name != "" {
		t.note("expandSecret", "the class's own is kept; the specs that vary it need expandSecret in the driver config")
	}
	switch {
	case len(given.DriverPods) > 0:
	case reference:
		given.DriverPods = []driverconfig.Pods{{Namespace: driver.Namespace}}
	default:
		given.DriverPods = selectorsOf(s.podsOf(t.Class.Provisioner))
		for _, group := range given.DriverPods {
			t.note("driverPods", group.Selector+" in "+group.Namespace+" (their arguments and images)")
		}
	}
	if reference && given.MountStatus.Status == "" {
		given.MountStatus = driverconfig.MountStatus{Status: driver.AnnotationStatus, Device: driver.AnnotationDevice, Path: driver.AnnotationMountPath}
	}
	if len(given.Untested) > 0 {
		t.note("not tested", strings.Join(given.Untested, ", ")+", which the driver config gives and no spec looks at yet")
	}
}
