package run

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const passingWorker = `echo '{"Outcome": "passed", "Observed": "seen"}' >&3`

// fakeClusters boots every version that has no refusal.
type fakeClusters struct {
	refusals map[string]error
	removal  error
	// after, if set, answers every request but the first.
	after              error
	acquired, released []string
	untried            bool
	// stages are those that were asked for. The one numbered failsAt, from 1, fails.
	stages  []string
	failsAt int
}

func (f *fakeClusters) Acquire(_ context.Context, request provider.Request) (found target.Target, err error) {
	minor := request.Node.Version.Minor
	f.acquired, found.Kubernetes = append(f.acquired, minor), "v"+minor+".1"
	found.ClassTried, found.Version, found.Disposable = !f.untried, request.Node.Version, f.failsAt > 0
	if f.after != nil && len(f.acquired) > 1 {
		return found, f.after
	}
	return found, f.refusals[minor]
}

func (f *fakeClusters) Release(_ context.Context, request provider.Request) error {
	f.released = append(f.released, request.Node.Version.Minor)
	return f.removal
}

func (f *fakeClusters) Upgrade(_ context.Context, _ provider.Request, stage target.Stage) (string, error) {
	if f.stages = append(f.stages, stage.String()); len(f.stages) == f.failsAt {
		return "", errors.New("kubeadm failed")
	}
	return "v" + stage.Version.Minor + ".2", nil
}
func (*fakeClusters) Preview(images.Node) provider.Preview { return provider.Preview{} }
func (*fakeClusters) Guest(context.Context, provider.Request) (*provider.Guest, error) {
	return nil, nil
}
func (*fakeClusters) CanHave(versions.Profile) bool { return true }
func (*fakeClusters) Inputs() string                { return "" }

func newJob(t *testing.T, clusters *fakeClusters, worker string) Job {
	t.Helper()
	specs := []catalog.Spec{{ID: "a/one"}}
	settings := config.Defaults()
	settings.Procs, settings.ReportDir = 1, t.TempDir()
	return Job{Settings: settings, Command: Run,
		Nodes: []images.Node{{Version: versions.All()[0]}, {Version: versions.All()[1]}}, Specs: specs, Selected: specs,
		Clusters: clusters, Log: progress.New(io.Discard),
		Executable: testkit.Write(t, t.TempDir(), "worker.sh", "#!/bin/sh\n"+worker),
	}
}

func haveVerdict(code int, outcomes ...results.Outcome) OmegaMatcher {
	return And(
		WithTransform(func(file results.File) int { return results.Judge(file, false).Verdict.ExitCode() }, Equal(code)),
		WithTransform(func(file results.File) (seen []results.Outcome) {
			for _, run := range file.Runs {
				seen = append(seen, run.Specs[0].Outcome)
			}
			return seen
		}, Equal(outcomes)))
}

func TestAVersionThatDoesNotBootIsRemovedAndStopsNoOther(t *testing.T) {
	g, clusters := NewWithT(t), &fakeClusters{refusals: map[string]error{"1.17": errors.New("kubeadm failed")}}
	job := newJob(t, clusters, passingWorker)
	job.AllowUnavailable = true
	g.Expect(job.Run(t.Context())).To(haveVerdict(2, results.NotRun, results.Passed))
	g.Expect(clusters.released).To(ConsistOf("1.17", "1.18"))
}

func TestAnUnavailableVersionWithholdsTheVerdictUnlessAllowed(t *testing.T) {
	g := NewWithT(t)
	job := newJob(t, &fakeClusters{refusals: map[string]error{"1.18": images.UnavailableError{Reason: "no image"}}}, passingWorker)
	g.Expect(job.Run(t.Context())).To(haveVerdict(2, results.Passed, results.NotRun))
	job.AllowUnavailable = true
	g.Expect(job.Run(t.Context())).To(haveVerdict(0, results.Passed, results.NotRun))
}

func TestAWorkerThatSaysNothingHasNotPassed(t *testing.T) {
	NewWithT(t).Expect(newJob(t, &fakeClusters{}, "exit 0").Run(t.Context())).To(haveVerdict(2, results.NotRun, results.NotRun))
}

func TestFailedCleanUpWithholdsTheVerdict(t *testing.T) {
	for _, job := range []Job{
		newJob(t, &fakeClusters{removal: errors.New("busy")}, passingWorker),
		newJob(t, &fakeClusters{}, `echo '{"Outcome": "passed", "Leftovers": "a volume"}' >&3`),
	} {
		NewWithT(t).Expect(job.Run(t.Context())).To(haveVerdict(2, results.Passed, results.Passed))
	}
}

func TestRequireMakesUnsupportedAFailure(t *testing.T) {
	g := NewWithT(t)
	planned, found := newJob(t, &fakeClusters{}, passingWorker), newJob(t, &fakeClusters{}, `echo '{"Outcome": "unsupported", "Reason": "why"}' >&3`)
	planned.Specs[0].Needs = []capability.Need{capability.Attach}
	for _, job := range []Job{planned, found} {
		g.Expect(job.Run(t.Context())).To(haveVerdict(2, results.Unsupported, results.Unsupported))
		job.Required = []string{"a/one"}
		g.Expect(job.Run(t.Context())).To(haveVerdict(1, results.Failed, results.Failed))
	}
}

func TestResumeRunsOnlyWhatHasNoResultAndOnlyWithTheSameBinary(t *testing.T) {
	g, clusters := NewWithT(t), &fakeClusters{refusals: map[string]error{"1.18": errors.New("kubeadm failed")}}
	job := newJob(t, clusters, passingWorker)
	g.Expect(job.Run(t.Context())).To(haveVerdict(2, results.Passed, results.NotRun))

	*clusters, job.Resume = fakeClusters{}, true
	g.Expect(job.Run(t.Context())).To(haveVerdict(0, results.Passed, results.Passed))
	g.Expect(clusters.acquired).To(ConsistOf("1.18"))

	job.Executable = newJob(t, clusters, passingWorker+" # changed").Executable
	g.Expect(testkit.ErrorOf(job.Run(t.Context()))).To(testkit.FailSaying("another claimcheck binary"))
	g.Expect(results.Load(job.ReportDir)).To(haveVerdict(0, results.Passed, results.Passed))
}

func TestAnInterruptLeavesNoEarlierPassInTheReport(t *testing.T) {
	g, job := NewWithT(t), newJob(t, &fakeClusters{}, passingWorker)
	g.Expect(job.Run(t.Context())).To(haveVerdict(0, results.Passed, results.Passed))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(testkit.ErrorOf(job.Run(ctx))).To(Succeed())
	g.Expect(results.Load(job.ReportDir)).To(haveVerdict(2, results.NotRun, results.NotRun))
}

func TestSomeoneElsesFilesAreNotOverwritten(t *testing.T) {
	for _, name := range []string{"index.html", results.FileName} {
		g, job := NewWithT(t), newJob(t, &fakeClusters{}, passingWorker)
		testkit.Write(t, job.ReportDir, name, "mine")
		g.Expect(testkit.ErrorOf(job.Run(t.Context()))).To(testkit.FailSaying("--report-dir"))
		g.Expect(os.ReadDir(job.ReportDir)).To(HaveLen(1))
		g.Expect(testkit.Read(t, filepath.Join(job.ReportDir, name))).To(Equal("mine"))
	}
}

func TestEachRoundHasNewClustersAndOneFailureCounts(t *testing.T) {
	g, clusters := NewWithT(t), &fakeClusters{}
	job := newJob(t, clusters, `if mkdir "$0.once"; then echo '{"Outcome": "failed", "Reason": "a flake"}' >&3; exit; fi; `+passingWorker)
	job.Repeat = 4
	file, err := job.Run(t.Context())
	g.Expect(file, err).To(haveVerdict(1, results.Failed, results.Passed))
	g.Expect(results.Judge(file, false).Notes).To(ContainElement("v1.17.1: a/one: 1 of 4 failed (25%)"))
	g.Expect(clusters.released).To(HaveLen(8))
}

func TestAVersionThatHasRunIsNotExcusedAsUnavailable(t *testing.T) {
	job := newJob(t, &fakeClusters{after: images.UnavailableError{Reason: "no image"}}, passingWorker)
	job.Nodes, job.Repeat, job.AllowUnavailable = job.Nodes[:1], 2, true
	g := NewWithT(t)
	file, err := job.Run(t.Context())
	g.Expect(file, err).To(haveVerdict(2, results.NotRun))
	g.Expect(results.Judge(file, true).Reasons).To(And(ContainElement(ContainSubstring("no longer available")), Not(ContainElement(results.NothingExecutedMessage))))
}

func TestResumeRemembersWhatAnEarlyRoundLeft(t *testing.T) {
	left := leftoversPrefix("a/one") + "a volume"
	run := func(attempts int, errors ...string) results.File {
		return results.File{Runs: []results.Run{{Repeat: 2, Errors: errors, Specs: []results.Spec{{ID: "a/one", Outcome: results.NotRun, Attempts: attempts}}}}}
	}
	NewWithT(t).Expect(resumed(run(1, left, "no cluster"), run(0))).To(Equal(run(0, left)))
}

func TestNoSpecRunsUntilTheClassHasPassedItsTrial(t *testing.T) {
	for outcome, want := range map[results.Outcome]OmegaMatcher{
		results.Passed: haveVerdict(0, results.Passed, results.Passed),
		results.NotRun: haveVerdict(2, results.NotRun, results.NotRun),
		results.Failed: haveVerdict(1, results.NotRun, results.NotRun),
	} {
		job := newJob(t, &fakeClusters{untried: true}, `[ "$2" = a/one ] && `+passingWorker+` || echo '{"Outcome": "`+string(outcome)+`"}' >&3`)
		job.Specs = append(job.Specs, catalog.Spec{ID: catalog.TrialID})
		NewWithT(t).Expect(job.Run(t.Context())).To(want)
	}
}

func TestATrialThatNobodyAskedForEarnsNoVerdict(t *testing.T) {
	job := newJob(t, &fakeClusters{untried: true}, `[ "$2" != a/one ] && `+passingWorker+` || echo '{"Outcome": "unsupported", "Reason": "why"}' >&3`)
	job.Specs = append(job.Specs, catalog.Spec{ID: catalog.TrialID})
	NewWithT(t).Expect(job.Run(t.Context())).To(haveVerdict(2, results.Unsupported, results.Unsupported))
}

func TestTheRerunLineHoldsNoCredential(t *testing.T) {
	g, job := NewWithT(t), newJob(t, &fakeClusters{}, passingWorker)
	job.Context = "https://ann:made-up@host"
	file, err := job.Run(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(file.Runs[0].Specs[0].Rerun).To(And(ContainSubstring("@host"), Not(ContainSubstring("made-up"))))
}

func TestAnAcceptedFailureRunsAndIsNeverAPass(t *testing.T) {
	g, job := NewWithT(t), newJob(t, &fakeClusters{}, `echo '{"Outcome": "failed", "Reason": "broken"}' >&3`)
	job.Config.Accept = []driverconfig.Acceptance{{Spec: "a/*", Versions: "1.17", Reason: "known"}}
	g.Expect(job.Run(t.Context())).To(haveVerdict(1, results.Accepted, results.Failed))

	job.Config.Accept[0].Versions, job.Repeat = "", 2
	file, err := job.Run(t.Context())
	g.Expect(file, err).To(haveVerdict(0, results.Accepted, results.Accepted))
	g.Expect(file.Runs[0].Specs[0]).To(And(HaveField("Reason", "Accepted: known\nbroken"), HaveField("Failures", 2)))

	job.Executable = newJob(t, nil, passingWorker).Executable
	file, err = job.Run(t.Context())
	g.Expect(results.Judge(file, false).Notes, err).To(ContainElement(ContainSubstring("a/one passes although")))
}

func TestInitWritesWhatWasTriedAndNoMore(t *testing.T) {
	findings := Findings(target.Target{})
	Settle(findings, results.Run{Specs: []results.Spec{
		{ID: "block/raw-device", Outcome: results.Passed}, {ID: "driver/clone", Outcome: results.Unsupported, Declined: "clones", Reason: "no clones here"},
		{ID: "snapshot/restore", Outcome: results.Failed}, {ID: "metrics/kubelet-volume-stats", Outcome: results.Unsupported},
		{ID: catalog.TrialID, Outcome: results.Passed, Declined: "fsGroup"}}})
	NewWithT(t).Expect(findings.Lines()).To(ContainElements("block: true", "clones: false", ContainSubstring("no clones here"), "#snapshots: true", "#volumeStats: true", "fsGroup: false"))
}
