package driverconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumegroupsnapshot/v1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
)

// upstreamSmallest is the size of upstream's claims where a file gives none.
const upstreamSmallest = 5 << 30

// upstream is a test-driver file of Kubernetes's external storage tests. A yaml.Node is a part that no spec tests yet.
type upstream struct {
	DriverInfo    upstreamInfo  `yaml:"DriverInfo"`
	StorageClass  upstreamClass `yaml:"StorageClass"`
	SnapshotClass upstreamClass `yaml:"SnapshotClass"`
	// Older releases had the range here.
	SupportedSizeRange upstreamSizes     `yaml:"SupportedSizeRange"`
	ClientNodeName     string            `yaml:"ClientNodeName"`
	NodeSelectors      map[string]string `yaml:"NodeSelectors"`
	Timeouts           map[string]string `yaml:"Timeouts"`
	ShortName          string            `yaml:"ShortName"`

	GroupSnapshotClass    upstreamClass    `yaml:"GroupSnapshotClass"`
	VolumeAttributesClass upstreamClass    `yaml:"VolumeAttributesClass"`
	InlineVolumes         []upstreamInline `yaml:"InlineVolumes"`
}

type upstreamClass struct {
	FromName              Switch `yaml:"FromName"`
	FromFile              string `yaml:"FromFile"`
	FromExistingClassName string `yaml:"FromExistingClassName"`
}

type upstreamInfo struct {
	Name                 string                              `yaml:"Name"`
	SupportedSizeRange   upstreamSizes                       `yaml:"SupportedSizeRange"`
	Capabilities         upstreamCapabilities                `yaml:"Capabilities"`
	RequiredMountOption  map[string]yaml.Node                `yaml:"RequiredMountOption"`
	SupportedFsType      map[string]yaml.Node                `yaml:"SupportedFsType"`
	SupportedMountOption map[string]yaml.Node                `yaml:"SupportedMountOption"`
	RequiredAccessModes  []corev1.PersistentVolumeAccessMode `yaml:"RequiredAccessModes"`

	InTreePluginName       yaml.Node `yaml:"InTreePluginName"`
	FeatureTag             yaml.Node `yaml:"FeatureTag"`
	TestTags               yaml.Node `yaml:"TestTags"`
	MaxFileSize            yaml.Node `yaml:"MaxFileSize"`
	TopologyKeys           yaml.Node `yaml:"TopologyKeys"`
	NumAllowedTopologies   yaml.Node `yaml:"NumAllowedTopologies"`
	Stress                 yaml.Node `yaml:"StressTestOptions"`
	SnapshotStress         yaml.Node `yaml:"VolumeSnapshotStressTestOptions"`
	GroupSnapshotStress    yaml.Node `yaml:"VolumeGroupSnapshotStressTestOptions"`
	ModifyStress           yaml.Node `yaml:"VolumeModifyStressTestOptions"`
	PerformanceTestOptions yaml.Node `yaml:"PerformanceTestOptions"`
}

type upstreamInline struct {
	Attributes map[string]string `yaml:"Attributes"`
	Shared     Switch            `yaml:"Shared"`
	ReadOnly   Switch            `yaml:"ReadOnly"`
}

type upstreamSizes struct {
	Min Size `yaml:"Min"`
	Max Size `yaml:"Max"`
}

type upstreamCapabilities map[string]Switch

// untestedCapabilities are those that no spec looks at yet.
var untestedCapabilities = []string{"dataSource", "seLinuxMount", "snapshotMetadata"}

func (upstreamCapabilities) keys() []string {
	keys := append([]string{"controllerExpansion", "nodeExpansion", "onlineExpansion", "offlineExpansion",
		"FSResizeFromSourceNotSupported", "multipods", "persistence", "volumeLimits"}, untestedCapabilities...)
	for _, row := range capability.Claimable() {
		if row.Upstream != "" {
			keys = append(keys, row.Upstream)
		}
	}
	return keys
}

func fromUpstream(root *yaml.Node, dir string) (Config, error) {
	var file upstream
	warnings, err := decode(root, &file, true)
	if err != nil {
		return Config{}, err
	}
	info := file.DriverInfo
	if info.Name == "" {
		return Config{}, errors.New("DriverInfo.Name is missing; give the driver's name")
	}
	config := Config{
		Warnings:     warnings,
		Untested:     file.untested(),
		Capabilities: info.Capabilities.convert(),
		Sizes:        Sizes(cmp.Or(info.SupportedSizeRange, file.SupportedSizeRange)),
		Workload:     Workload{Node: file.ClientNodeName, NodeSelector: file.NodeSelectors},
		AccessModes:  info.RequiredAccessModes,
		MountOptions: slices.Sorted(maps.Keys(info.RequiredMountOption)),
		Options:      slices.Sorted(maps.Keys(info.SupportedMountOption)),
		// The empty name stands for the driver's default.
		Filesystems: slices.DeleteFunc(slices.Sorted(maps.Keys(info.SupportedFsType)), func(name string) bool { return name == "" }),
	}
	for _, inline := range file.InlineVolumes {
		config.InlineVolumes = append(config.InlineVolumes, InlineVolume(inline))
	}
	config.Sizes.Min = cmp.Or(config.Sizes.Min, min(upstreamSmallest, cmp.Or(config.Sizes.Max, upstreamSmallest)))
	if info.Capabilities["nodeExpansion"] == On {
		config.Undemanded = []capability.Need{capability.NodeExpansion}
	}
	config.takeTimeouts(file.Timeouts)
	config.takeClasses(file, dir)
	config.takeNewerClasses(file, dir)
	return config, nil
}

// convert follows upstream, where what is not claimed is off, apart from the two kinds of a claimed expansion.
// nodeExpansion is left to be seen, since upstream never demands that a resize goes to the node.
func (claims upstreamCapabilities) convert() Capabilities {
	converted := Capabilities{capability.Expansion: Off, capability.OfflineExpansion: Off}
	for _, row := range capability.Claimable() {
		if row.Upstream != "" {
			converted[row.Key] = cmp.Or(claims[row.Upstream], Off)
		}
	}
	if claims["controllerExpansion"] == On {
		converted[capability.Expansion], converted[capability.OfflineExpansion] = cmp.Or(claims["onlineExpansion"], On), cmp.Or(claims["offlineExpansion"], On)
	}
	if claims["nodeExpansion"] == Off {
		converted[capability.NodeExpansion] = Off
	}
	if claims["multipods"] != Unset {
		converted[capability.MultiPod] = claims["multipods"]
	}
	if claims["FSResizeFromSourceNotSupported"] == On {
		converted[capability.LargerRestore] = Off
	}
	return converted
}

// untested names the keys that the file gives and no spec looks at.
func (u upstream) untested() (names []string) {
	for _, section := range []reflect.Value{reflect.ValueOf(u), reflect.ValueOf(u.DriverInfo)} {
		for field, value := range section.Fields() {
			if field.Type == reflect.TypeFor[yaml.Node]() && !value.IsZero() {
				names = append(names, field.Tag.Get("yaml"))
			}
		}
	}
	for _, name := range untestedCapabilities {
		if u.DriverInfo.Capabilities[name] == On {
			names = append(names, name)
		}
	}
	return names
}

func (c *Config) takeTimeouts(timeouts map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(timeouts)) {
		wait, err := time.ParseDuration(timeouts[name])
		if err != nil {
			c.LongestWait, c.Warnings = 0, append(c.Warnings, fmt.Sprintf("Timeouts has no effect, as upstream, since its %s is no duration such as 5m", name))
			return
		}
		// These are the time of a whole slow test, and of things that no spec does.
		if !strings.HasSuffix(name, "Slow") && !strings.HasPrefix(name, "System") && !strings.HasPrefix(name, "Node") {
			c.LongestWait = max(c.LongestWait, wait)
		}
	}
}

// takeClasses leaves a file that cannot be read to whoever needs it, as upstream does.
func (c *Config) takeClasses(file upstream, dir string) {
	var err error
	switch class := file.StorageClass; {
	case class.FromName == On:
		c.Class = &storagev1.StorageClass{Provisioner: file.DriverInfo.Name}
	case class.FromExistingClassName != "":
		c.StorageClass = class.FromExistingClassName
	case class.FromFile != "":
		if c.Class, err = readClass(class.FromFile, dir); err != nil {
			c.ClassProblem = fmt.Sprintf("StorageClass.FromFile %s: %v", class.FromFile, err)
		}
	}
	switch class := file.SnapshotClass; {
	case class.FromName == On:
		c.Snapshots = &snapshotv1.VolumeSnapshotClass{Driver: file.DriverInfo.Name}
	case class.FromExistingClassName != "":
		c.SnapshotClass = class.FromExistingClassName
	case class.FromFile != "":
		if c.Snapshots, err = readSnapshotClass(class.FromFile, dir); err != nil {
			c.Warnings = append(c.Warnings, fmt.Sprintf("SnapshotClass.FromFile %s: %v; the driver's snapshot class in the cluster takes its place", class.FromFile, err))
		}
	}
}

func (c *Config) takeNewerClasses(file upstream, dir string) {
	warn := func(key, path string, err error) {
		if err != nil {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s.FromFile %s: %v; the driver's class in the cluster takes its place", key, path, err))
		}
	}
	c.AttributesClass, c.GroupSnapshotClass = file.VolumeAttributesClass.FromExistingClassName, file.GroupSnapshotClass.FromExistingClassName
	if path := file.VolumeAttributesClass.FromFile; path != "" {
		class, err := readObject[storagev1.VolumeAttributesClass](path, dir)
		if warn("VolumeAttributesClass", path, err); err == nil {
			c.Attributes = class
		}
	}
	if path := file.GroupSnapshotClass.FromFile; path != "" {
		class, err := readObject[groupv1.VolumeGroupSnapshotClass](path, dir)
		if warn("GroupSnapshotClass", path, err); err == nil {
			c.Groups = class
		}
	}
}
