package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Skipped  int          `xml:"skipped,attr"`
	Time     junitSeconds `xml:"time,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    junitSeconds  `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// junitSeconds never has an exponent, which JUnit's readers reject.
type junitSeconds float64

func (s junitSeconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s), 'f', 3, 64), nil
}

// renderJUnit shows whatever withholds the verdict as an error, because CI systems take a skip for a success.
func renderJUnit(w io.Writer, m *matrix) error {
	doc := junitReport{Name: "claimcheck"}
	for _, col := range m.Columns {
		doc.add(newJUnitSuite(col))
	}
	if m.Verdict == results.NoVerdict && doc.Errors == 0 {
		reasons := strings.Join(m.Reasons, "\n")
		doc.add(junitSuite{Name: "claimcheck", Cases: []junitCase{errorCase("claimcheck", "verdict", reasons)}})
	}

	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(doc); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func (r *junitReport) add(suite junitSuite) {
	for _, c := range suite.Cases {
		suite.count(c)
		r.count(c)
	}
	r.Time += suite.Time
	r.Suites = append(r.Suites, suite)
}

func (t *junitTotals) count(c junitCase) {
	t.Tests++
	switch {
	case c.Failure != nil:
		t.Failures++
	case c.Error != nil:
		t.Errors++
	case c.Skipped != nil:
		t.Skipped++
	}
}

func newJUnitSuite(col *column) junitSuite {
	suite := junitSuite{Name: "Kubernetes " + col.Kubernetes}
	suite.Time = junitSeconds(col.Seconds)
	for _, f := range col.Facts() {
		suite.Properties = append(suite.Properties, junitProperty(f))
	}
	// CI systems tell tests apart by class and name, and take a dot in the class for a package.
	class := "kubernetes-" + strings.ReplaceAll(col.Title, ".", "_")
	for i := range col.Specs {
		suite.Cases = append(suite.Cases, specCase(class, col, &col.Specs[i]))
	}
	if col.Unavailable != "" && col.Counts[results.NotRun] == 0 {
		suite.Cases = append(suite.Cases, errorCase(class+".run", "availability", col.Unavailable))
	}
	for i, message := range col.Errors {
		suite.Cases = append(suite.Cases, errorCase(class+".run", fmt.Sprintf("error %d", i+1), message))
	}
	if !col.CleanedUp {
		suite.Cases = append(suite.Cases, errorCase(class+".run", "clean-up", results.UncleanMessage))
	}
	return suite
}

func errorCase(class, name, message string) junitCase {
	return junitCase{Name: name, Class: class, Error: &junitMessage{Message: results.Brief(message), Type: "run", Text: message}}
}

func specCase(class string, col *column, spec *results.Spec) junitCase {
	c := junitCase{Name: spec.ID, Class: class + "." + spec.Subject(), Time: junitSeconds(spec.Seconds), Output: specOutput(spec)}
	why := col.why(spec)
	message := &junitMessage{Message: cmp.Or(results.Brief(why), string(spec.Outcome)), Type: string(spec.Outcome), Text: why}
	switch spec.Outcome {
	case results.Passed, results.KnownIssue:
	case results.Failed:
		if spec.Rerun != "" {
			message.Text += "\n\nRerun: " + spec.Rerun
		}
		c.Failure = message
	case results.Accepted, results.NotApplicable, results.Unsupported, results.Skipped, results.NotCovered:
		c.Skipped = &junitMessage{Message: strings.TrimSuffix(string(spec.Outcome)+": "+results.Brief(why), ": ")}
	default:
		c.Error = message
	}
	return c
}

func specOutput(spec *results.Spec) string {
	var lines []string
	if spec.Outcome == results.KnownIssue {
		lines = append(lines, "Known issue: "+spec.Reason)
	}
	if spec.Outcome == results.Passed && spec.Reason != "" {
		lines = append(lines, "Remark: "+spec.Reason)
	}
	if spec.Behaviour != "" {
		lines = append(lines, "Behaviour: "+results.Mark(spec.Behaviour).Words())
	}
	for _, fact := range spec.Facts {
		lines = append(lines, "Fact: "+fact.Name+": "+fact.Value)
	}
	if spec.Observed != "" {
		lines = append(lines, "Observed: "+spec.Observed)
	}
	for _, step := range spec.Steps {
		lines = append(lines, fmt.Sprintf("Step: %s (%s)", step.Text, duration(step.Seconds)))
	}
	for _, evidence := range spec.Evidence {
		if evidence.Path != "" {
			lines = append(lines, "Evidence: "+evidence.Path)
		}
	}
	return strings.Join(lines, "\n")
}
