//go:build cluster && linux

package test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/format"
	"github.com/onsi/gomega/gbytes"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

var (
	checkout, _ = filepath.Abs("..")
	binary      = filepath.Join(checkout, "bin", "claimcheck")
)

func TestMain(m *testing.M) {
	format.MaxDepth = 3
	SetDefaultEventuallyTimeout(10 * time.Minute)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	// The tests of the registry path make their own, from these images.
	if err := os.Setenv("CLAIMCHECK_IMAGES", "packages"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// must is for set-up that has no business failing.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tool runs a program that has to succeed, and returns its output.
func tool(t *testing.T, command ...string) string {
	t.Helper()
	printed, err := proc.Output(exec.Command(command[0], command[1:]...))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return printed
}

// process is a command that runs in an empty folder.
type process struct {
	t       *testing.T
	cmd     *exec.Cmd
	printed *gbytes.Buffer
	ended   chan struct{}
}

func start(t *testing.T, command ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command(command[0], command[1:]...), printed: gbytes.NewBuffer(), ended: make(chan struct{})}
	output := io.MultiWriter(p.printed, t.Output())
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = t.TempDir(), output, output, time.Second
	t.Log(strings.Join(command, " "))
	NewWithT(t).Expect(p.cmd.Start()).To(Succeed())
	go func() {
		_ = p.cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		_ = p.cmd.Process.Signal(syscall.SIGTERM)
		<-p.ended
	})
	return p
}

func claimcheck(t *testing.T, args ...string) *process {
	t.Helper()
	return start(t, append([]string{binary}, args...)...)
}

// exits waits for the end, and returns all that was printed.
func (p *process) exits(status int) string {
	p.t.Helper()
	<-p.ended
	NewWithT(p.t).Expect(p.cmd.ProcessState.ExitCode()).To(Equal(status), "the exit status of %q", p.cmd.Args)
	return string(p.printed.Contents())
}

// runsUntil waits for something that the process should bring about.
func (p *process) runsUntil(reached func() bool) {
	p.t.Helper()
	NewWithT(p.t).Eventually(func() bool {
		select {
		case <-p.ended:
			StopTrying("the process ended first").Now()
		default:
		}
		return reached()
	}).Should(BeTrue())
}

func (p *process) signal(signal os.Signal) *process {
	p.t.Helper()
	NewWithT(p.t).Expect(p.cmd.Process.Signal(signal)).To(Succeed())
	return p
}

func (p *process) children() (pids []int) {
	for _, list := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.cmd.Process.Pid))) {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pids = append(pids, must(strconv.Atoi(child)))
		}
	}
	return pids
}

// kill takes the children too, which would otherwise clean up by themselves.
func (p *process) kill() {
	p.t.Helper()
	p.signal(syscall.SIGSTOP)
	for _, child := range p.children() {
		_ = syscall.Kill(child, syscall.SIGKILL)
	}
	p.signal(syscall.SIGKILL).exits(-1)
}

func (p *process) reportDir() string { return filepath.Join(p.cmd.Dir, "report") }

func (p *process) result() results.Run { return must(results.Load(p.reportDir())).Runs[0] }

// specs waits for the end, and returns the selected specs by ID.
func (p *process) specs(status int) map[string]results.Spec {
	p.t.Helper()
	p.exits(status)
	byID := map[string]results.Spec{}
	for _, spec := range p.result().Specs {
		if spec.Outcome != results.Skipped && spec.Outcome != results.NotCovered {
			byID[spec.ID] = spec
		}
	}
	return byID
}

func be(outcome results.Outcome) OmegaMatcher { return HaveField("Outcome", outcome) }

func have(id string, outcome results.Outcome, reason string) OmegaMatcher {
	return HaveKeyWithValue(id, And(be(outcome), HaveField("Reason", ContainSubstring(reason))))
}
