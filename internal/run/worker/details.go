package worker

import (
	"time"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

// takeDetails reads the entries that hold data and not a line of text.
func (result *Result) takeDetails(report types.SpecReport) {
	for _, entry := range report.ReportEntries {
		switch value := entry.GetRawValue().(type) {
		case results.Fact:
			result.Facts = append(result.Facts, results.Fact{Name: redact.Text(value.Name), Value: redact.Text(value.Value)})
		case results.Timings:
			all := &result.Timings
			all.Bind, all.Start, all.Delete = append(all.Bind, value.Bind...), append(all.Start, value.Start...), append(all.Delete, value.Delete...)
		case space.Identity:
			result.Departing = append(result.Departing, value)
		case []results.Call:
			result.Calls = append(result.Calls, value...)
		case []results.Event:
			result.Events = append(result.Events, value...)
		}
	}
}

// placeSteps says when each step began, so that events and calls can be shown between them.
func (result *Result) placeSteps(report types.SpecReport) {
	result.StartedAt = report.StartTime.UTC().Truncate(time.Millisecond)
	for i, start := range report.SpecEvents.WithType(types.SpecEventByStart) {
		result.Steps[i].At = float64(start.TimelineLocation.Time.Sub(result.StartedAt).Milliseconds()) / 1000
	}
}
