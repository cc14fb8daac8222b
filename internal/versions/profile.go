package versions

import (
	"fmt"
	"slices"
)

// Profile is one way to set up a cluster. kind-config/profiles.yaml explains the fields.
type Profile struct {
	Name                   string    `json:"name"`
	While                  Feature   `json:"while"`
	Enable                 []Feature `json:"enable"`
	Admission              []string  `json:"admission"`
	ControllerManagerGates []string  `json:"controllerManagerGates"`
	ControllersOff         []string  `json:"controllersOff"`
	StandIns               bool      `json:"standIns"`
	VolumeLimit            int       `json:"volumeLimit"`
	OneZone                bool      `json:"oneZone"`
	OneNode                bool      `json:"oneNode"`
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

// Suits reports whether a cluster of the version can have the profile.
func (p Profile) Suits(v Version) bool { return p.While == "" || v.Has(p.While) }

// ReferenceOnly reports whether the profile's cluster is no place for a user's driver.
func (p Profile) ReferenceOnly() bool { return p.StandIns || p.OneNode }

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
