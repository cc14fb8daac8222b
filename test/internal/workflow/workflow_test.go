package workflow

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

const repository = "../../.."

// standIns do no more than pass files on, and note their calls. `make test-hosts` runs the same steps with the real programs.
var standIns = map[string]string{
	"make": `case "$*" in
*versions*) echo "$MINORS" ;;
matrix*) mkdir -p "${CLAIMCHECK_REPORT_DIR:-report}"; echo "$2" >"${CLAIMCHECK_REPORT_DIR:-report}/results.json"; [ "$2" != "K8S=${FAILING-}" ] ;;
report*) mkdir report; cat jobs/*/results.json >report/summary.md; touch report/index.html report/results.json report/junit.xml; [ -z "${FAILING-}" ] ;;
upgrade* | soak*) mkdir report; echo "$*" >report/summary.md; [ -z "${FAILING-}" ] ;;
dist*) mkdir dist; touch dist/SHA256SUMS ;;
esac`,
	"claimcheck": `mkdir "$CLAIMCHECK_REPORT_DIR"; env | grep ^CLAIMCHECK_ >"$CLAIMCHECK_REPORT_DIR/summary.md"; [ -z "${FAILING-}" ]`,
	"gh":         `shift 5; ls "$@"`,
	"sudo":       ``, "setup-vm-host.sh": ``,
}

// rehearse returns a reader of the stand-ins' calls too.
func rehearse(t *testing.T, settings ...string) (Runner, func() string) {
	programs := t.TempDir()
	for name, script := range standIns {
		testkit.Write(t, programs, name, fmt.Sprintf("#!/bin/sh -e\necho %s \"$*\" >>'%s/calls'\n%s\n", name, programs, script))
	}
	t.Setenv("CLAIMCHECK_IMAGES", "")
	return Runner{Repository: repository, Dir: t.TempDir(), Output: t.Output(), Prefix: append([]string{"env", "PATH=" + programs + ":" + os.Getenv("PATH")}, settings...),
		Checkout: func(workspace string) error {
			for _, file := range []string{"action.yml", "go.mod"} {
				testkit.Write(t, workspace, file, testkit.Read(t, repository, file))
			}
			for _, file := range []string{"bin/claimcheck", "hack/setup-vm-host.sh"} {
				testkit.Write(t, workspace, file, testkit.Read(t, programs, filepath.Base(file)))
			}
			return nil
		}}, func() string { return testkit.Read(t, programs, "calls") }
}

func TestEachVersionsResultsReachTheRelease(t *testing.T) {
	for minors, merged := range map[string]string{`["1.29"]`: "K8S=1.29\n", `["1.17","1.37"]`: "K8S=1.17\nK8S=1.37\n"} {
		g := NewWithT(t)
		runner, calls := rehearse(t, "MINORS="+minors)
		g.Expect(runner.Run(t.Context(), ".github/workflows/release.yaml")).To(Succeed())
		g.Expect(testkit.Read(t, runner.Summary())).To(Equal(merged))
		g.Expect(calls()).To(ContainSubstring("gh release create v0.0.0"))
		g.Expect(strings.Count(calls(), "setup-vm-host.sh")).To(Equal(strings.Count(minors, "1.17")))
	}
}

func TestAFailedMatrixKeepsItsReportAndReleasesNothing(t *testing.T) {
	g := NewWithT(t)
	runner, calls := rehearse(t, `MINORS=["1.29"]`, "FAILING=1.29")
	g.Expect(runner.Run(t.Context(), ".github/workflows/release.yaml")).To(testkit.FailSaying("the job report"))
	g.Expect(testkit.Read(t, runner.Artifacts(), "report/summary.md")).To(Equal("K8S=1.29\n"))
	g.Expect(calls()).NotTo(ContainSubstring("gh release"))
}

func TestTheActionAsksForTheRegistryAndKeepsAFailedRunsReport(t *testing.T) {
	g := NewWithT(t)
	runner, calls := rehearse(t, "FAILING=1.29")
	g.Expect(runner.Run(t.Context(), ".github/workflows/gate.yaml")).To(And(testkit.FailSaying("the job e2e"), Not(testkit.FailSaying("the job test"))))
	g.Expect(calls()).To(testkit.Say("make lint", "make test"))
	g.Expect(testkit.Read(t, runner.Artifacts(), "claimcheck-1.29/summary.md")).To(And(
		testkit.Say("CLAIMCHECK_IMAGES=registry", "CLAIMCHECK_LABEL_FILTER=core"), Not(ContainSubstring("CLAIMCHECK_INSTALL"))))
}

func TestAFailedUpgradeOrSoakKeepsItsReport(t *testing.T) {
	g := NewWithT(t)
	runner, _ := rehearse(t, "FAILING=yes")
	g.Expect(runner.Run(t.Context(), ".github/workflows/upgrade.yaml")).To(testkit.FailSaying("the job upgrade"))
	g.Expect(testkit.Read(t, runner.Artifacts(), "upgrade-1.33-1.34/summary.md")).To(Equal("upgrade FROM=1.33 TO=1.34\n"))
	g.Expect(runner.Run(t.Context(), ".github/workflows/soak.yaml")).To(testkit.FailSaying("the job soak"))
	g.Expect(testkit.Read(t, runner.Artifacts(), "soak/summary.md")).To(ContainSubstring("DURATION=1h"))
}

func TestAnUpgradeOrSoakThatIsStartedByHandTakesItsInputs(t *testing.T) {
	g := NewWithT(t)
	runner, calls := rehearse(t)
	runner.Inputs = Inputs{Kubernetes: "1.29-1.30", Duration: "2m"}
	g.Expect(runner.Run(t.Context(), ".github/workflows/upgrade.yaml")).To(Succeed())
	g.Expect(runner.Run(t.Context(), ".github/workflows/soak.yaml")).To(Succeed())
	g.Expect(calls()).To(Equal("make upgrade FROM=1.29 TO=1.30\nmake soak K8S=1.34 DURATION=2m\n"))
}
