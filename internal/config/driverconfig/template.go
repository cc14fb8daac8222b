package driverconfig

import (
	_ "embed"
	"strings"
	"text/template"
)

//go:embed template.yaml.tmpl
var templateText string

// Findings are what `claimcheck init` learnt from a cluster.
type Findings struct {
	StorageClass      string
	Attach, Expansion bool
	DriverPods        []Pods
	// Remarks become comments.
	Remarks []string
}

// Render writes a config that states the findings, and explains every other setting in a comment.
func (f Findings) Render() (string, error) {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var text strings.Builder
	err := template.Must(template.New("").Funcs(template.FuncMap{"oneLine": oneLine}).Parse(templateText)).Execute(&text, f)
	return text.String(), err
}
