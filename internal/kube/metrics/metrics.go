// Package metrics reads what a Kubernetes component serves at /metrics.
package metrics

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

var stability = regexp.MustCompile(`^\[([A-Z]+)\]`)

// Page is one scrape.
type Page struct{ families map[string]*dto.MetricFamily }

// Parse reads Prometheus's text format.
func Parse(text string) (Page, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(strings.TrimSpace(text) + "\n"))
	if err != nil {
		return Page{}, fmt.Errorf("reading metrics: %w", err)
	}
	return Page{families}, nil
}

// Has reports whether the metric has any series. A collector leaves it out when there is nothing to count.
func (p Page) Has(name string) bool { return p.families[name] != nil }

// Stability is the level with which the metric's help starts, such as ALPHA. It is empty if there is none.
func (p Page) Stability(name string) string {
	if level := stability.FindStringSubmatch(p.families[name].GetHelp()); level != nil {
		return level[1]
	}
	return ""
}

// Sum adds up the series that have all the labels, each given as name=value. Later versions split series by further labels.
func (p Page) Sum(name string, labels ...string) (sum int64) {
	for _, series := range p.families[name].GetMetric() {
		var has []string
		for _, label := range series.GetLabel() {
			has = append(has, label.GetName()+"="+label.GetValue())
		}
		if !slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(has, label) }) {
			sum += int64(series.GetGauge().GetValue() + series.GetCounter().GetValue() + series.GetUntyped().GetValue())
		}
	}
	return sum
}
