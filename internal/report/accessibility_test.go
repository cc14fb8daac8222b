package report

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

// axePath is where hack/setup-test-host.sh installs axe-core.
const axePath = "../../bin/tools/axe/node_modules/axe-core/axe.min.js"

func TestThePageHasNoAxeViolations(t *testing.T) {
	axe, err := os.ReadFile(axePath)
	if errors.Is(err, fs.ErrNotExist) && os.Getenv("CI") == "" {
		t.Skip("axe-core is not installed; hack/setup-test-host.sh does that")
	}
	noError(t, err)
	browser := startBrowser(t)
	// Few specs, since axe takes its time over each cell. Every kind of element is there.
	matrix, one := resultstest.MatrixOf(13, 7), resultstest.MatrixOf(6, 7)
	one.Runs = one.Runs[5:]
	for _, c := range []struct {
		name, fragment, scheme string
		width                  int64
		oneVersion             bool
	}{
		{name: "light", scheme: "light", width: 1400},
		{name: "dark", scheme: "dark", width: 1400},
		{name: "phone", scheme: "light", width: 375},
		{name: "one version on a phone", scheme: "dark", width: 375, oneVersion: true},
		{name: "comparison", fragment: "#from=1.17&to=1.29", scheme: "dark", width: 1400},
		{name: "details", fragment: "#spec=expansion/online&on=1.22", scheme: "light", width: 375},
	} {
		t.Run(c.name, func(t *testing.T) {
			file := matrix
			if c.oneVersion {
				file = one
			}
			p := openReport(t, browser, file)
			p.do(chromedp.EmulateViewport(c.width, 900))
			p.emulate("screen", c.scheme)
			p.visit(c.fragment)
			p.assert(`(document.querySelectorAll("details").forEach(d => d.open = true), true)`)
			evaluate[bool](p, string(axe)+";true")
			for _, violation := range await[[]string](p, `axe.run({preload: false, resultTypes: ["violations"], rules: {"target-size": {enabled: true}}}).then(found =>
				found.violations.map(v => v.id + ": " + v.nodes.slice(0, 3).map(n => n.html.slice(0, 150) + " " + n.failureSummary).join("\n")))`) {
				t.Error(violation)
			}
		})
	}
}
