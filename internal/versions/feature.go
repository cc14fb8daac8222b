package versions

import (
	"fmt"
	"slices"
)

// Feature names something that only some versions have.
type Feature string

// The features of kind-config/versions.yaml.
const (
	NodeExpandSecret Feature = "node-expand-secret"
	CSIDriverV1      Feature = "csidriver-v1"
	CgroupV2         Feature = "cgroup-v2"
	SystemdCgroups   Feature = "systemd-cgroups"
	RecentEtcd       Feature = "recent-etcd"
)

type featureRange struct {
	Since      string `json:"since"`
	Gate       string `json:"gate"`
	GatedSince string `json:"gatedSince"`
}

func (f Feature) lookUp() featureRange {
	found, ok := data().Features[f]
	if !ok {
		panic(fmt.Sprintf("kind-config/versions.yaml has no feature %q", f))
	}
	return found
}

// Gate is the feature gate behind which f first appeared.
func (f Feature) Gate() string { return f.lookUp().Gate }

// Has reports whether v has the feature with its default settings.
func (v Version) Has(f Feature) bool { return v.atLeast(f.lookUp().Since) }

// HasBehindGate reports whether v has the feature only once its gate is switched on.
func (v Version) HasBehindGate(f Feature) bool {
	found := f.lookUp()
	return found.Gate != "" && v.atLeast(found.GatedSince) && !v.Has(f)
}

// Profile is one way to set up a cluster.
type Profile struct {
	Name   string    `json:"name"`
	Enable []Feature `json:"enable"`
}

// DefaultProfile leaves every gate at its default.
func DefaultProfile() Profile { return profiles()[0] }

// Profiles lists all profiles, the default first.
func Profiles() []Profile { return slices.Clone(profiles()) }

// ProfileNamed finds a profile by its name.
func ProfileNamed(name string) (Profile, error) {
	var names []string
	for _, p := range profiles() {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Profile{}, fmt.Errorf("unknown profile %q; choose from %q", name, names)
}

// Gates lists the gates that p switches on in v. It never names one that v
// lacks or has on already: an unknown gate stops a component from starting.
func (p Profile) Gates(v Version) map[string]bool {
	gates := map[string]bool{}
	for _, f := range p.Enable {
		if v.HasBehindGate(f) {
			gates[f.Gate()] = true
		}
	}
	return gates
}

// Has reports whether a cluster of version v with this profile has the feature.
func (p Profile) Has(v Version, f Feature) bool {
	return v.Has(f) || v.HasBehindGate(f) && slices.Contains(p.Enable, f)
}
