package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/report"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// withoutEngine runs a command line in an empty folder, with no docker to be found.
func withoutEngine(t *testing.T, line string) (status int, printed string) {
	t.Helper()
	t.Setenv("PATH", "")
	t.Chdir(t.TempDir())
	var output strings.Builder
	status = Execute(strings.Fields(line), &output, &output)
	NewWithT(t).Expect(os.ReadDir(".")).To(BeEmpty(), line)
	return status, output.String()
}

func kubeconfigFor(t *testing.T, server string) string {
	t.Helper()
	return testkit.Write(t, t.TempDir(), "kubeconfig",
		"{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: '"+server+"'}}]}")
}

func TestMistakesAreExplainedBeforeAnythingIsMade(t *testing.T) {
	expired := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer expired.Close()
	gone := httptest.NewServer(nil)
	gone.Close()
	for line, says := range map[string]string{
		"":                                     "Usage:",
		"rnu":                                  `unknown command "rnu"`,
		"run":                                  "docker is not on the PATH",
		"run --kubernetes 1.16":                "claimcheck knows 1.17 to",
		"run --spec expansion/onlin":           "the nearest is expansion/online",
		"run --label-filter core&&":            "is not valid",
		"run --images hub":                     "auto, registry or packages",
		"run core":                             "select specs with --spec or --label-filter",
		"cluster down mine":                    "takes only flags",
		"run --kubernetes 1.17-1.29":           "use `claimcheck matrix`",
		"run --spec expansion":                 "use --label-filter expansion",
		"run --skip expansoin/*":               "matches no spec",
		"run --spec reclaim/* --skip */*":      "leaves no spec",
		"run --set a=b":                        "--install names none",
		"run --procs 0":                        "1 or more",
		"run --timeout-scale NaN":              "is not a number",
		"run --storage-class fast":             "--kubeconfig",
		"run --install .":                      "--storage-class",
		"run --context prod":                   "--kubeconfig",
		"run --kubeconfig=":                    "it is empty",
		"run --vm cgroup-v3":                   "choose cgroup-v1, cgroup-v2 or none",
		"matrix --vm cgroup-v1 --keep":         "drop --keep",
		"run --vm cgroup-v2 --open-network":    "a VM has no network",
		"run --kubeconfig x --vm cgroup-v1":    "is for a new cluster",
		"run --filesystem btrfs":               "choose xfs or ext4",
		"run --repeat 0":                       "1 or more",
		"run --repeat 2 --keep":                "drop --keep",
		"run --kubeconfig x --keep":            "is for a new cluster",
		"run --kubeconfig x --driver-config y": "the driver config y: no such file",
		"matrix --kubernetes 1.29-1.17":        "runs backwards",
		"upgrade":                              "--from 1.23 --to 1.24",
		"upgrade --from 1.24":                  "nothing would be upgraded",
		"upgrade --from 1.24 --to 1.23":        "swap --from and --to",
		"upgrade --from 1.23 --to 1.24 --install-next .":    "add that",
		"upgrade --from 1.23 --to 1.24 --label-filter core": "run it with `claimcheck run`",
		"run --spec upgrade/drained --spec reclaim/*":       "run it with `claimcheck upgrade`",
		"soak --duration 0s":                                "above zero",
		"soak --replay missing.yaml":                        "no such file",
		"soak --replay x --seed 1":                          "drop one of the two",
		"cluster up --name A_B":                             "cannot name a cluster",

		"run --storage-class a --kubeconfig " + kubeconfigFor(t, expired.URL): "log in again",
		"run --storage-class a --kubeconfig " + kubeconfigFor(t, gone.URL):    "cannot reach the cluster",
		"run --context b --kubeconfig " + kubeconfigFor(t, gone.URL):          "give --context one of: a",
	} {
		if status, printed := withoutEngine(t, line); status != 2 || !strings.Contains(printed, says) {
			t.Errorf("%s: want exit status 2 and %q, got %d and:\n%s", line, says, status, printed)
		}
	}
}

func TestCommandsThatNeedNoEngine(t *testing.T) {
	for line, says := range map[string]string{
		"matrix --kubernetes 1.25 --dry-run --spec */*-gate":      "would run  expansion/secret-behind-gate",
		"images --own-cluster --image-registry m.example/hub":     "m.example/hub/library/busybox:",
		"images --images registry --kubernetes 1.19":              "kindest/node:v1.19.",
		"run --dry-run --spec expansion/* --skip */secret-*":      "Skipped: */secret-*",
		"upgrade --from 1.23 --to 1.24 --dry-run":                 "does not bring CSINodeExpandSecret",
		"upgrade --from 1.24 --to 1.25 --dry-run --spec */node-*": "would run  upgrade/node-expand-secret",
		"soak --dry-run":                 "would run  soak/data-kept",
		"completion bash":                "bash completion",
		"__complete run --spec reclaim/": "reclaim/nfs-recycle",
		"rbac":                           "kind: ClusterRole",
	} {
		if status, printed := withoutEngine(t, line); status != 0 || !strings.Contains(printed, says) {
			t.Errorf("%s: want exit status 0 and %q, got %d and:\n%s", line, says, status, printed)
		}
	}
}

func TestAVariableSetsAFlagAndTheCommandLineWins(t *testing.T) {
	g := NewWithT(t)
	listed := func(line string) (specs []catalog.Spec) {
		_, printed := withoutEngine(t, line)
		g.Expect(json.Unmarshal([]byte(printed), &specs)).To(Succeed())
		return specs
	}
	t.Setenv("CLAIMCHECK_LABEL_FILTER", "binding")
	g.Expect(listed("list -o json")).To(HaveEach(HaveField("ID", HavePrefix("binding/"))))
	g.Expect(listed("list -o json --label-filter core")).To(HaveLen(28))
	g.Expect(listed("list -o json --spec binding/misbound* --skip */*-recovery")).To(ConsistOf(HaveField("ID", "binding/misbound"), HaveField("ID", "binding/misbound-new-volume")))
}

func TestOnlyAMistakeLeavesAnEarlierVerdictInPlace(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(report.Write(dir, resultstest.Matrix(1))).To(Succeed())
	gone := httptest.NewServer(nil)
	gone.Close()
	line := "run --report-dir " + dir + " --kubeconfig " + kubeconfigFor(t, gone.URL)
	withoutEngine(t, line+" --context typo")
	withoutEngine(t, line+" --dry-run")
	g.Expect(os.ReadDir(dir)).To(HaveLen(5))
	_, printed := withoutEngine(t, line)
	g.Expect(printed).To(testkit.Say("cannot reach", "results.earlier.json"))
	g.Expect(os.ReadDir(dir)).To(ConsistOf(HaveField("Name()", "results.earlier.json")))
}
