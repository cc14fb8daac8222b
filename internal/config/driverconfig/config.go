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
	Version       int          `yaml:"version"`
	StorageClass  string       `yaml:"storageClass"`
	Capabilities  Capabilities `yaml:"capabilities"`
	Sizes         Sizes        `yaml:"sizes"`
	ExpandSecret  ExpandSecret `yaml:"expandSecret"`
	NFS           Export       `yaml:"nfs"`
	DriverPods    []Pods       `yaml:"driverPods"`
	ListVolumes   Command      `yaml:"listVolumes"`
	MountStatus   MountStatus  `yaml:"mountStatus"`
	Workload      Workload     `yaml:"workload"`
	Namespaces    Metadata     `yaml:"namespaces"`
	Claims        Metadata     `yaml:"claims"`
	SnapshotClass string       `yaml:"snapshotClass"`
	// Filesystems and Options are those that the driver claims to mount, and to mount with.
	Filesystems   []string       `yaml:"filesystems"`
	Options       []string       `yaml:"mountOptions"`
	InlineVolumes []InlineVolume `yaml:"inlineVolumes"`
	// These two name classes in the cluster, whose parameters the specs copy.
	AttributesClass    string `yaml:"attributesClass"`
	GroupSnapshotClass string `yaml:"groupSnapshotClass"`
	// Skip has IDs of specs, or patterns.
	Skip   []string     `yaml:"skip"`
	Accept []Acceptance `yaml:"accept"`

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
	Namespace string `yaml:"namespace"`
	Name      string `yaml:"name"`
	// CheckedKey is a key without whose right value the driver refuses to expand.
	CheckedKey string `yaml:"checkedKey"`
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
