package cli

import (
	"cmp"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/spec/plan"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// releasedResults is the path of the reference report that the first release wrote.
func releasedResults(t *testing.T) string {
	g := NewWithT(t)
	packed, err := gzip.NewReader(strings.NewReader(testkit.Read(t, "../results/testdata/released.json.gz")))
	g.Expect(err).NotTo(HaveOccurred())
	text, err := io.ReadAll(packed)
	g.Expect(err).NotTo(HaveOccurred())
	return testkit.Write(t, t.TempDir(), results.FileName, string(text))
}

// The marks come from the observations, so the version table is a second opinion.
func TestResultsOfTheReleaseGetTheBehavioursOfTheirVersions(t *testing.T) {
	g, seen := NewWithT(t), map[results.Behaviour]bool{}
	source, err := loadResults(releasedResults(t))
	g.Expect(err).NotTo(HaveOccurred())
	for _, run := range source.File.Runs {
		v, err := versions.Parse(run.Minor())
		g.Expect(err).NotTo(HaveOccurred())
		for _, result := range run.Specs {
			spec, _ := catalog.Find(result.ID)
			var want results.Behaviour
			switch feature := cmp.Or(spec.Follows, spec.Gate); {
			case result.Outcome == results.KnownIssue:
				want = results.Absent
			case result.Outcome != results.Passed:
			case feature == "" || v.Has(feature):
				want = results.Present
			case spec.Profile(v).Gates(v)[feature.Gate()]:
				want = results.Gated
			default:
				want = results.Absent
			}
			seen[want] = true
			g.Expect(result.Behaviour).To(Equal(want), "%s on %s", result.ID, run.Kubernetes)
		}
	}
	g.Expect(seen).To(HaveLen(4))
}

func TestTheReleaseSawWhatItsClusterHadAndNotItsVersion(t *testing.T) {
	const id, arrived = "expansion/secret-reaches-driver", "the node-expand secret reaches the driver"
	file := resultstest.File(resultstest.Run("v1.24.3", resultstest.Saw(id, arrived)), resultstest.Run("v1.25.3", resultstest.Saw(id, arrived)))
	cut := "in mid-line\n" + strings.Repeat("x", 4084)
	file.Runs[0].Specs[0].Evidence = []results.Evidence{{Excerpt: cut}, {Excerpt: "whole\nlines"}}
	plan.Complete(&file, catalog.All())
	g := NewWithT(t)
	g.Expect(file.Runs[0].Specs[0]).To(And(HaveField("Behaviour", results.Present), HaveField("Feature", "node-expand-secret")))
	g.Expect(file.Runs[1].Specs[0].Behaviour).To(Equal(results.Gated))
	g.Expect(file.Runs[0].Specs[0].Evidence).To(HaveExactElements(HaveField("Excerpt", HavePrefix("xxx")), HaveField("Excerpt", "whole\nlines")))
}

func TestAFeatureIsExpectedWhereTheTableHasIt(t *testing.T) {
	g := NewWithT(t)
	for _, feature := range plan.Features(catalog.All()) {
		for _, v := range versions.All() {
			if expected := feature.Expected(v.Minor); feature.Issue == "" {
				g.Expect(expected == results.Present).To(Equal(v.Has(versions.Feature(feature.Name))), "%s on %s", feature.Name, v.Minor)
				g.Expect(expected == results.Gated).To(Equal(v.HasBehindGate(versions.Feature(feature.Name))), "%s on %s", feature.Name, v.Minor)
			}
		}
	}
}

func TestEveryFeatureThatASpecFollowsSaysWhatItsChangeMeans(t *testing.T) {
	for _, f := range plan.Features(catalog.All()) {
		if f.Title == f.Name || (f.Since != "" || f.Issue != "") && f.Arrival.Meaning == "" || f.Until != "" && f.Removal.Meaning == "" {
			t.Errorf("%s needs a title, and an arrival or a removal, in kind-config/versions.yaml", f.Name)
		}
	}
}
