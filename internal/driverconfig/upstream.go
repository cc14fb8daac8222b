package driverconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	kubeyaml "sigs.k8s.io/yaml"
)

// upstream is a test-driver file of Kubernetes's external storage tests. A yaml.Node is a part that no spec needs.
type upstream struct {
	DriverInfo   upstreamInfo `yaml:"DriverInfo"`
	StorageClass struct {
		FromName              Switch `yaml:"FromName"`
		FromFile              string `yaml:"FromFile"`
		FromExistingClassName string `yaml:"FromExistingClassName"`
	} `yaml:"StorageClass"`
	// Older releases had the range here.
	SupportedSizeRange upstreamSizes `yaml:"SupportedSizeRange"`
	ClientNodeName     string        `yaml:"ClientNodeName"`

	ShortName             yaml.Node `yaml:"ShortName"`
	SnapshotClass         yaml.Node `yaml:"SnapshotClass"`
	GroupSnapshotClass    yaml.Node `yaml:"GroupSnapshotClass"`
	VolumeAttributesClass yaml.Node `yaml:"VolumeAttributesClass"`
	InlineVolumes         yaml.Node `yaml:"InlineVolumes"`
	Timeouts              yaml.Node `yaml:"Timeouts"`
}

type upstreamInfo struct {
	Name                string                              `yaml:"Name"`
	SupportedSizeRange  upstreamSizes                       `yaml:"SupportedSizeRange"`
	Capabilities        upstreamCapabilities                `yaml:"Capabilities"`
	RequiredMountOption map[string]yaml.Node                `yaml:"RequiredMountOption"`
	RequiredAccessModes []corev1.PersistentVolumeAccessMode `yaml:"RequiredAccessModes"`

	InTreePluginName       yaml.Node `yaml:"InTreePluginName"`
	FeatureTag             yaml.Node `yaml:"FeatureTag"`
	TestTags               yaml.Node `yaml:"TestTags"`
	MaxFileSize            yaml.Node `yaml:"MaxFileSize"`
	SupportedFsType        yaml.Node `yaml:"SupportedFsType"`
	SupportedMountOption   yaml.Node `yaml:"SupportedMountOption"`
	TopologyKeys           yaml.Node `yaml:"TopologyKeys"`
	NumAllowedTopologies   yaml.Node `yaml:"NumAllowedTopologies"`
	Stress                 yaml.Node `yaml:"StressTestOptions"`
	SnapshotStress         yaml.Node `yaml:"VolumeSnapshotStressTestOptions"`
	GroupSnapshotStress    yaml.Node `yaml:"VolumeGroupSnapshotStressTestOptions"`
	ModifyStress           yaml.Node `yaml:"VolumeModifyStressTestOptions"`
	PerformanceTestOptions yaml.Node `yaml:"PerformanceTestOptions"`
}

type upstreamSizes struct {
	Min Size `yaml:"Min"`
	Max Size `yaml:"Max"`
}

type upstreamCapabilities map[string]Switch

func (upstreamCapabilities) keys() []string {
	return []string{
		"controllerExpansion", "nodeExpansion", "onlineExpansion", "singleNodeVolume", "block", "snapshotDataSource", "pvcDataSource", "topology",
		"FSResizeFromSourceNotSupported",
		// No spec needs the rest.
		"RWX", "capReadOnlyMany", "capacity", "dataSource", "exec", "fsGroup", "groupSnapshot",
		"multiplePVsSameID", "multipods", "offlineExpansion", "persistence", "readWriteOncePod", "seLinuxMount",
		"snapshotMetadata", "volumeLimits", "volumeMountGroup",
	}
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
	if !file.Timeouts.IsZero() {
		warnings = append(warnings, fmt.Sprintf("line %d: Timeouts has no effect; stretch the waits with --timeout-scale", file.Timeouts.Line))
	}
	claimed := func(capability string) Switch { return cmp.Or(info.Capabilities[capability], Off) }
	config := Config{
		Warnings:     warnings,
		Sizes:        Sizes(cmp.Or(info.SupportedSizeRange, file.SupportedSizeRange)),
		Workload:     Workload{Node: file.ClientNodeName},
		AccessModes:  info.RequiredAccessModes,
		MountOptions: slices.Sorted(maps.Keys(info.RequiredMountOption)),
		// Upstream, what is not claimed is off, apart from online expansion.
		Capabilities: Capabilities{
			Expansion: Off, SingleNode: info.Capabilities["singleNodeVolume"],
			Block: claimed("block"), Snapshots: claimed("snapshotDataSource"), Clones: claimed("pvcDataSource"), Topology: claimed("topology"),
		},
	}
	if claims := info.Capabilities; claims["controllerExpansion"] == On && claims["onlineExpansion"] != Off {
		config.Capabilities.Expansion, config.Capabilities.NodeExpansion = On, claims["nodeExpansion"]
	}
	if info.Capabilities["FSResizeFromSourceNotSupported"] == On {
		config.Capabilities.LargerRestore = Off
	}
	switch class := file.StorageClass; {
	case class.FromName == On:
		config.Class = &storagev1.StorageClass{Provisioner: info.Name}
	case class.FromExistingClassName != "":
		config.StorageClass = class.FromExistingClassName
	case class.FromFile != "":
		if config.Class, err = readClass(class.FromFile, dir); err != nil {
			return config, fmt.Errorf("StorageClass.FromFile %s: %w", class.FromFile, err)
		}
	}
	return config, nil
}

// readClass looks beside the driver's file, then in the working folder, which upstream's --repo-root usually is.
func readClass(path, dir string) (*storagev1.StorageClass, error) {
	if _, err := os.Stat(filepath.Join(dir, path)); err == nil && !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	root, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(root)
	if err != nil {
		return nil, err
	}
	var class storagev1.StorageClass
	if err := kubeyaml.UnmarshalStrict(text, &class); err != nil {
		return nil, err
	}
	if class.Provisioner == "" {
		return nil, errors.New("it is not a StorageClass with a provisioner")
	}
	return &class, nil
}
