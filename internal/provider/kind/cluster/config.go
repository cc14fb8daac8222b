package cluster

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/versions"
	kindconfig "github.com/claimcheck/claimcheck/kind-config"
)

func readConfig(name string) (config v1alpha4.Cluster, err error) {
	text, err := kindconfig.Files.ReadFile(name)
	if err == nil {
		err = yaml.Unmarshal(text, &config)
	}
	return config, err
}

func baseConfig(profile versions.Profile) (v1alpha4.Cluster, error) {
	config, err := readConfig("cluster.yaml")
	if profile.OneZone {
		for i := range config.Nodes {
			config.Nodes[i].Labels = config.Nodes[0].Labels
		}
	}
	return config, err
}

// zones says which zone each node is in, whether or not the profile lets its labels say so.
func (c Cluster) zones(profile versions.Profile) (map[string]string, error) {
	config, err := baseConfig(profile)
	if err != nil {
		return nil, err
	}
	zones := map[string]string{}
	for i, node := range c.nodes() {
		zones[string(node)] = config.Nodes[i].Labels[corev1.LabelTopologyZone]
	}
	return zones, nil
}

func (c Cluster) kindConfig(options Options, disks diskPaths) ([]byte, error) {
	config, err := baseConfig(options.Profile)
	if err != nil {
		return nil, err
	}
	if !options.StockTiming {
		timing, err := readConfig("timing.yaml")
		if err != nil {
			return nil, err
		}
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, timing.KubeadmConfigPatches...)
	}
	profile := options.Profile
	config.Name, config.Nodes = c.Name, config.Nodes[:len(c.nodes())]
	config.FeatureGates = profile.Gates(options.Version)
	for i := range config.Nodes {
		config.Nodes[i].Image = options.Images.Node
		config.Nodes[i].ExtraMounts = []v1alpha4.Mount{{HostPath: disks.store, ContainerPath: driver.StorePath}, {HostPath: disks.vars[i], ContainerPath: "/var"}}
		if profile.StandIns {
			config.Nodes[i].Labels = nil
		}
	}
	if c.oneNode {
		// kind takes the taint off a lone node itself, and fails if there is none.
		config.Nodes[0].KubeadmConfigPatches = nil
	}
	setFlag := func(component, flag string, values []string) {
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches,
			fmt.Sprintf("{kind: ClusterConfiguration, %s: {extraArgs: {%s: %q}}}", component, flag, strings.Join(values, ",")))
	}
	if options.Version.Has(versions.EllipticKeys) {
		// Making RSA keys would be a fifth of a boot.
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, "{kind: ClusterConfiguration, featureGates: {PublicKeysECDSA: true}}")
	}
	if options.Version.Has(versions.RequestFairness) && !options.StockTiming {
		setFlag("apiServer", "enable-priority-and-fairness", []string{"false"})
	}
	if len(profile.Admission) > 0 {
		// The flag replaces kubeadm's own choice.
		setFlag("apiServer", "enable-admission-plugins", append([]string{"NodeRestriction"}, profile.Admission...))
	}
	if len(profile.ControllerManagerGates) > 0 {
		setFlag("controllerManager", "feature-gates", profile.ControllerManagerGates)
	}
	if len(profile.ControllersOff) > 0 {
		// The first three are kubeadm's own choice.
		setFlag("controllerManager", "controllers", []string{"*,bootstrapsigner,tokencleaner,-" + strings.Join(profile.ControllersOff, ",-")})
	}
	return yaml.Marshal(config)
}
