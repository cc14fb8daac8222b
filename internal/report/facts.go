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
	var sidecars []string
	for _, sidecar := range env.Sidecars {
		sidecars = append(sidecars, sidecar.Name+" "+sidecar.Version)
	}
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
		{"Runtime", env.Runtime},
		{"Kernel", env.Kernel},
		{"Cgroup", env.Cgroup},
		{"Image source", env.ImageSource},
		{"Sidecars", strings.Join(sidecars, ", ")},
		{"NFS client", env.NFSClient},
		{"Encryption", env.Encryption},
		{"Filesystem", env.Filesystem},
		{"VM", env.VM},
		{"Timing", timing},
		{"Driver", c.Driver},
		{"Seeded fault", c.Fault},
		{"Label filter", c.Filter.Labels},
		{"Spec filter", strings.Join(c.Filter.Specs, ", ")},
		{"Skipped", strings.Join(c.Filter.Skip, ", ")},
		{"claimcheck", c.Claimcheck},
		{"Started", started},
	}, func(f fact) bool { return f.Value == "" })
}

func duration(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second))
	if d < time.Minute {
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
