package report

import (
	"slices"
	"strings"
	"time"
)

// fact is one named property of a run.
type fact struct {
	Name  string
	Value string
}

// Facts lists what is known of the column's environment and set-up.
func (c *column) Facts() []fact {
	env := c.Environment
	var started string
	if !c.StartedAt.IsZero() {
		started = c.StartedAt.UTC().Format(time.RFC3339)
	}
	var timing string
	if c.StockTiming {
		timing = "stock"
	}
	return slices.DeleteFunc([]fact{
		{"Kubernetes", c.Kubernetes},
		{"Upgraded from", c.UpgradedFrom},
		{"Runtime", env.Runtime},
		{"Kernel", env.Kernel},
		{"Cgroup", env.Cgroup},
		{"Image source", env.ImageSource},
		{"Sidecars", c.sidecars()},
		{"NFS client", env.NFSClient},
		{"Encryption", env.Encryption},
		{"Filesystem", env.Filesystem},
		{"VM", env.VM},
		{"Timing", timing},
		{"Driver", c.Driver},
		{"Driver version", env.DriverVersion},
		{"Seeded fault", c.Fault},
		{"Label filter", c.Filter.Labels},
		{"Spec filter", strings.Join(c.Filter.Specs, ", ")},
		{"Skipped", strings.Join(c.Filter.Skip, ", ")},
		{"claimcheck", c.Claimcheck},
		{"Started", started},
	}, func(f fact) bool { return f.Value == "" })
}

func (c *column) sidecars() string {
	var sidecars []string
	for _, sidecar := range c.Environment.Sidecars {
		sidecars = append(sidecars, sidecar.Name+" "+sidecar.Version)
	}
	return strings.Join(sidecars, ", ")
}

func duration(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second))
	if d < 100*time.Millisecond {
		return d.Round(time.Millisecond).String()
	} else if d < time.Minute {
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
