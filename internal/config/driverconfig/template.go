package driverconfig

import (
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/claimcheck/claimcheck/internal/capability"
)

//go:embed template.yaml.tmpl
var templateText string

// Findings are what `claimcheck init` learnt from a cluster.
type Findings struct {
	StorageClass string
	// Capabilities are those that were settled. The rest are left to each run.
	Capabilities map[capability.Need]Finding
	DriverPods   []Pods
	// Remarks become comments.
	Remarks []string
}

// Finding is what was found out about one capability.
type Finding struct {
	// Value is Unset if there is only something to say.
	Value Switch
	Seen  string
}

// Lines are those under the key capabilities: for each one what it means, what was seen, and its value or else an example.
func (f Findings) Lines() (lines []string) {
	for _, row := range capability.Claimable() {
		found := f.Capabilities[row.Key]
		if lines = append(lines, "# "+row.Means); found.Seen != "" {
			lines = append(lines, "# "+found.Seen)
		}
		if found.Value == Unset {
			lines = append(lines, fmt.Sprintf("#%s: true", row.Key))
		} else {
			lines = append(lines, fmt.Sprintf("%s: %t", row.Key, found.Value == On))
		}
	}
	return lines
}

// Render writes a config that states the findings, and explains every other setting in a comment.
func (f Findings) Render() (string, error) {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var text strings.Builder
	err := template.Must(template.New("").Funcs(template.FuncMap{"oneLine": oneLine}).Parse(templateText)).Execute(&text, f)
	return text.String(), err
}
