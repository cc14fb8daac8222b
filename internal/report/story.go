package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

// failure is one finding: a spec that failed, and those that could not get past the same error.
type failure struct {
	// Cell is the newest of Cells.
	Cell    cell
	Cells   []cell
	Stopped []sighted
}

// Failures lists the findings by their spec's ID.
func (m *matrix) Failures() (failures []failure) {
	stands := func(c cell) string {
		if c.SameAs != "" && c.Column.Spec(c.SameAs).Outcome == results.Failed && c.Column.Spec(c.SameAs).SameAs == "" {
			return c.SameAs
		}
		return c.ID
	}
	for _, same := range groupBy(m.cells(func(c cell) bool { return c.Outcome == results.Failed }), stands) {
		own := filter(same.Items, func(c cell) bool { return c.ID == same.Key })
		others := filter(same.Items, func(c cell) bool { return c.ID != same.Key })
		failures = append(failures, failure{Cell: own[len(own)-1], Cells: own, Stopped: m.bySpec(others)})
	}
	slices.SortFunc(failures, func(a, b failure) int { return cmp.Compare(a.Cell.ID, b.Cell.ID) })
	return failures
}

// moment is a step, an event or a call on a spec's time line.
type moment struct {
	At   float64
	Kind string
	// Title is its first words, Text the rest, and Aside what is least likely to matter.
	Title, Text, Aside string
	// Trouble is the word for what went wrong, if anything did.
	Trouble string
}

// Timeline has the steps, the events and the CSI calls in the order in which they began.
func (c cell) Timeline() (moments []moment) {
	var at float64
	stoppedIn := c.failedStep()
	for i, step := range c.Steps {
		// Otherwise the steps follow each other from the first.
		if !c.StartedAt.IsZero() {
			at = step.At
		}
		m := moment{At: at, Kind: "step", Title: step.Text, Aside: duration(step.Seconds)}
		if i == stoppedIn {
			m.Trouble = "failed here"
		}
		moments, at = append(moments, m), at+step.Seconds
	}
	for _, event := range c.Events {
		moments = append(moments, eventMoment(event, max(event.Time.Sub(c.StartedAt).Seconds(), 0)))
	}
	for _, call := range c.Calls {
		moments = append(moments, callMoment(call))
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return cmp.Compare(a.At, b.At) })
	return moments
}

// failedStep is the one that the reason names, or -1.
func (c cell) failedStep() int {
	for i, step := range slices.Backward(c.Steps) {
		if c.Outcome != results.Passed && strings.Contains("\n"+c.Reason, "\nWhile "+step.Text+":\n") {
			return i
		}
	}
	return -1
}

func eventMoment(event results.Event, at float64) moment {
	m := moment{At: at, Kind: "event", Title: event.Reason, Text: event.Message, Aside: event.Object}
	if event.Count > 1 {
		m.Aside += fmt.Sprintf(", %d times", event.Count)
	}
	if event.Warning {
		m.Trouble = "warning"
	}
	return m
}

func callMoment(call results.Call) moment {
	details := []string{call.Volume, prefixed("on ", call.Node), prefixed("secret keys: ", strings.Join(call.SecretKeys, " ")), prefixed("the tap: ", call.Tap)}
	m := moment{At: call.At, Kind: "call", Title: call.Method, Text: call.Message}
	if call.Code != "OK" {
		m.Trouble = cmp.Or(call.Code, "no reply")
	}
	if call.Code != "" {
		details = append(details, duration(call.Seconds))
	}
	m.Aside = strings.Join(slices.DeleteFunc(details, func(detail string) bool { return detail == "" }), ", ")
	return m
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// plainAddress has no character that means anything to Markdown or HTML.
var plainAddress = regexp.MustCompile(`^https://[A-Za-z0-9.-]+/[A-Za-z0-9./_-]*$`)

// address is the text if that can be made a link, and is otherwise empty.
func address(text string) string { return plainAddress.FindString(text) }
