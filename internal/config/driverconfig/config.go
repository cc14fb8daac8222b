// Package driverconfig reads the file in which users describe their driver: in
// claimcheck's own format, or in that of Kubernetes's external storage tests.
package driverconfig

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumegroupsnapshot/v1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/claimcheck/claimcheck/internal/capability"
)

// FormatVersion is the newest format that this build reads.
const FormatVersion = 1

// Config is what a user says about a driver. What is left out is worked out from the cluster.
type Config struct {
	Version       int          `yaml:"version" says:"The format, which is 1. A newer one is refused" absent:"1"`
	StorageClass  string       `yaml:"storageClass" says:"The class that each spec copies" absent:"'--storage-class' is needed"`
	Capabilities  Capabilities `yaml:"capabilities" says:"What the driver can do, as 'true' or 'false' for each of [these keys](capabilities.md)" absent:"They are detected, or tried"`
	Sizes         Sizes        `yaml:"sizes" says:"The claims that the driver accepts, such as '4Gi'. 'expansion/recovers' asks for twice the largest, to see it refused" absent:"There are no bounds"`
	ExpandSecret  ExpandSecret `yaml:"expandSecret"`
	NFS           Export       `yaml:"nfs" says:"An NFSv4.1 export that the pods' user can write to" absent:"NFS specs run only in claimcheck's clusters"`
	DriverPods    []Pods       `yaml:"driverPods" says:"The driver's pods, whose logs are saved and searched for secrets. In a cluster that claimcheck made, they are restarted" absent:"Those with the driver's name in their arguments or paths, and its controller"`
	ListVolumes   Command      `yaml:"listVolumes" says:"A shell line, or a list of arguments, that prints each backend volume's handle or name. It runs on this machine, in the file's folder, with 'KUBECONFIG' set" absent:"Deletion in the backend is not checked"`
	MountStatus   MountStatus  `yaml:"mountStatus" says:"The annotations in which the driver reports a volume's use" absent:"That spec is unsupported"`
	Workload      Workload     `yaml:"workload"`
	Namespaces    Metadata     `yaml:"namespaces" says:"What the specs' namespaces get beside claimcheck's own" absent:"Nothing"`
	Claims        Metadata     `yaml:"claims" says:"What the specs' claims get beside claimcheck's own" absent:"Nothing"`
	SnapshotClass string       `yaml:"snapshotClass" says:"The snapshot class whose parameters the specs copy" absent:"The driver's first"`
	// Filesystems and Options are those that the driver claims to mount, and to mount with.
	Filesystems   []string       `yaml:"filesystems" says:"The filesystems that the driver mounts. Each has to work" absent:"ext4 and xfs are tried"`
	Options       []string       `yaml:"mountOptions" says:"Options that the driver mounts with, all at once" absent:"'noatime' is tried"`
	InlineVolumes []InlineVolume `yaml:"inlineVolumes" says:"A pod's inline volumes. Nothing is written to a shared one" absent:"One with no attributes is tried, and taken to be shared"`
	// These two name classes in the cluster, whose parameters the specs copy.
	AttributesClass    string `yaml:"attributesClass" says:"The VolumeAttributesClass whose parameters the specs copy" absent:"The driver's own, if it has any"`
	GroupSnapshotClass string `yaml:"groupSnapshotClass" says:"The VolumeGroupSnapshotClass whose parameters the specs copy" absent:"The driver's own, if it has any"`
	// Skip has IDs of specs, or patterns.
	Skip   []string     `yaml:"skip" says:"Spec IDs or patterns, as for '--skip'" absent:"No spec is skipped"`
	Accept []Acceptance `yaml:"accept" says:"Failures that you know of. Each is 'accepted', and does not fail the run. 'spec' is an ID or a pattern, and 'versions' can be left out" absent:"Every failure counts"`

	// These come only from the upstream format. The four classes need not exist in the cluster.
	Class        *storagev1.StorageClass             `yaml:"-"`
	Snapshots    *snapshotv1.VolumeSnapshotClass     `yaml:"-"`
	Attributes   *storagev1.VolumeAttributesClass    `yaml:"-"`
	Groups       *groupv1.VolumeGroupSnapshotClass   `yaml:"-"`
	AccessModes  []corev1.PersistentVolumeAccessMode `yaml:"-"`
	MountOptions []string                            `yaml:"-"`
	LongestWait  time.Duration                       `yaml:"-"`
	// ClassProblem says why there is no Class although the file names one.
	ClassProblem string `yaml:"-"`
	// Undemanded are the claims that upstream never holds a driver to. They are tried, and one that is untrue is pointed out.
	Undemanded []capability.Need `yaml:"-"`
	// Untested are the file's keys that no spec looks at.
	Untested []string `yaml:"-"`

	// Dir is the file's folder, in which ListVolumes runs.
	Dir string `yaml:"-"`
	// Warnings are about what was passed over in the file.
	Warnings []string `yaml:"-"`
}

// Capabilities are claims about the driver. One that is on has to work.
type Capabilities map[capability.Need]Switch

func (Capabilities) keys() (keys []string) {
	for _, row := range capability.Claimable() {
		keys = append(keys, string(row.Key))
	}
	return keys
}

// Stated leaves out the keys that have no value.
func (c Capabilities) Stated() map[capability.Need]bool {
	stated := map[capability.Need]bool{}
	for need, position := range c {
		if position != Unset {
			stated[need] = position == On
		}
	}
	return stated
}

// ExpandSecret names a Secret in the cluster that holds what NodeExpandVolume needs.
type ExpandSecret struct {
	Namespace string `yaml:"namespace" says:"The namespace of the Secret that the next key names"`
	Name      string `yaml:"name" says:"A Secret with what NodeExpandVolume needs. Specs use copies" absent:"The class's own is kept, and never varied"`
	// CheckedKey is a key without whose right value the driver refuses to expand.
	CheckedKey string `yaml:"checkedKey" says:"A key without whose right value the driver refuses to grow a volume" absent:"Specs on a wrong secret are unsupported"`
}

// InlineVolume is a CSI volume that is written into a pod.
type InlineVolume struct {
	Attributes map[string]string `yaml:"attributes"`
	// Shared says that pods with these attributes get the same storage, to which the specs then never write.
	Shared   Switch `yaml:"shared"`
	ReadOnly Switch `yaml:"readOnly"`
}

// Export is an NFS export in which specs may make folders.
type Export struct {
	Server string `yaml:"server"`
	Path   string `yaml:"path"`
}

// Pods selects pods whose logs are evidence.
type Pods struct {
	Namespace string `yaml:"namespace"`
	Selector  string `yaml:"selector"`
}

// MountStatus names the annotations in which a driver reports a volume's use.
type MountStatus struct {
	Status string `yaml:"status"`
	Device string `yaml:"device"`
	Path   string `yaml:"path"`
}

// allOrNone refuses a section that is filled in only in part.
func allOrNone(section, keys string, values ...string) error {
	for _, value := range values {
		if value == "" && strings.Join(values, "") != "" {
			return fmt.Errorf("%s needs %s", section, keys)
		}
	}
	return nil
}

func (c Config) validate() error {
	secret, claims := c.ExpandSecret, c.Capabilities
	problems := []error{
		allOrNone("expandSecret", "namespace and name", secret.Namespace, secret.Name),
		allOrNone("nfs", "server and path", c.NFS.Server, c.NFS.Path),
		allOrNone("mountStatus", "status, device and path", c.MountStatus.Status, c.MountStatus.Device, c.MountStatus.Path),
		c.Sizes.validate(),
		c.Workload.Metadata().validate("workload"), c.Namespaces.validate("namespaces"), c.Claims.validate("claims"),
	}
	for _, accepted := range c.Accept {
		problems = append(problems, accepted.validate())
	}
	refuse := func(wrong bool, text string) {
		if wrong {
			problems = append(problems, errors.New(text))
		}
	}
	refuse(secret.CheckedKey != "" && secret.Name == "", "expandSecret.checkedKey needs the Secret's namespace and name beside it")
	refuse(c.NFS.Path != "" && !path.IsAbs(c.NFS.Path), "nfs.path has to start with /")
	refuse(claims[capability.Expansion] == Off && claims[capability.OfflineExpansion] != On && claims[capability.NodeExpansion] == On,
		"capabilities.nodeExpansion is true, but capabilities.expansion is false; change one")
	refuse(c.Workload.RunAsUser != nil && *c.Workload.RunAsUser < 0, "workload.runAsUser cannot be negative")
	for _, pods := range c.DriverPods {
		_, err := labels.Parse(pods.Selector)
		refuse(err != nil, fmt.Sprintf("driverPods: %q is not a label selector such as app=my-driver", pods.Selector))
		refuse(pods.Namespace == "", "each entry of driverPods needs a namespace")
	}
	return errors.Join(problems...)
}
