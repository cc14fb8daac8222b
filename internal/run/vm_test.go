package run

import (
	"bytes"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/install"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func hostColumn(t *testing.T, log io.Writer) column {
	t.Helper()
	book := &ledger{file: results.File{Runs: []results.Run{{CleanedUp: true}}}, save: func(results.File) {}}
	return column{job: Job{ReportDir: t.TempDir()}, entry: book.entry(0), log: progress.New(log)}
}

func TestAGuestsProgressResultsAndEvidenceReachTheHost(t *testing.T) {
	g := NewWithT(t)
	var port, log bytes.Buffer
	guest := &sender{port: json.NewEncoder(&port), dir: t.TempDir(), sent: map[string]string{}}
	progress.Relay(func(line string) { guest.send(message{Line: line}) }).Say("booting")
	testkit.Write(t, guest.dir, "events.txt", "FailedMount")
	for range 2 {
		guest.sendResults(results.File{Runs: []results.Run{{Specs: []results.Spec{{ID: "a/one", Outcome: results.Failed}}}}})
	}
	g.Expect(strings.Count(port.String(), "events.txt")).To(Equal(1))

	host := hostColumn(t, &log)
	g.Expect(host.follow(strings.NewReader(port.String()), "cgroup-v2", func() {})).To(testkit.FailSaying("stopped before its job had ended"))
	g.Expect(host.entry.read()).To(And(HaveField("CleanedUp", true), HaveField("Environment.VM", "cgroup-v2"), HaveField("Specs", HaveLen(1))))
	g.Expect(testkit.Read(t, filepath.Join(host.job.ReportDir, "events.txt"))).To(Equal("FailedMount"))
	g.Expect(log.String()).To(HaveSuffix("] booting\n"))

	guest.send(message{Done: true})
	g.Expect(host.follow(&port, "cgroup-v2", func() {})).To(Succeed())
}

func TestAGuestCannotWriteOutsideTheReport(t *testing.T) {
	g, host := NewWithT(t), hostColumn(t, io.Discard)
	g.Expect(host.follow(strings.NewReader(`{"Path": "../outside", "Content": "eA=="} {"Done": true}`), "", func() {})).NotTo(Succeed())
	g.Expect(filepath.Join(host.job.ReportDir, "..", "outside")).NotTo(BeAnExistingFile())
}

func TestOnlyWhatTheHostCannotBootGoesIntoAVM(t *testing.T) {
	g, oldest, newest := NewWithT(t), versions.All()[0], versions.All()[len(versions.All())-1]
	on := func(cgroup string, asked vm.Mode) []vm.Mode {
		kind := Kind{VM: asked, Images: &images.Builder{Engine: engine.Info{CgroupVersion: cgroup}}}
		return []vm.Mode{kind.vmFor(oldest), kind.vmFor(newest)}
	}
	g.Expect(on("1", vm.Auto)).To(HaveEach(vm.None))
	g.Expect(on("2", vm.None)).To(HaveEach(vm.None))
	g.Expect(on("2", vm.Auto)).To(HaveExactElements(vm.CgroupV1, vm.None))
	g.Expect(on("1", vm.CgroupV2)).To(HaveEach(vm.CgroupV2))
}

func TestAnOrderNamesOnlyTheGuestsFiles(t *testing.T) {
	g := NewWithT(t)
	steps := install.Steps{{Manifests: []install.Manifest{{Objects: []install.Object{new(unstructured.Unstructured)}}}}}
	steps.Objects()[0].SetKind("Pod")
	sent := order{Job: Job{Procs: 3}, Kind: Kind{Fault: "expand-noop",
		Gathered: &Installation{Steps: steps, Images: []images.Image{{Name: "mine", Archive: "/host/mine.tar"}}},
		Prepared: &images.Set{Agent: "/host/agent", Driver: images.Image{Archive: "/host/driver.tar"}}}}
	files, err := sent.files()
	g.Expect(files, err).To(ContainElements(HaveField("Path", "/host/mine.tar"), HaveField("Path", "/host/driver.tar")))
	text := string(files[len(files)-1].Text)
	g.Expect(text).NotTo(ContainSubstring("/host"))

	t.Chdir(filepath.Dir(testkit.Write(t, t.TempDir(), orderFile, text)))
	guest, err := readOrder()
	g.Expect(guest.job, err).To(And(HaveField("Procs", 3), HaveField("Clusters.Fault", "expand-noop"), HaveField("Clusters.Gathered.Steps", Equal(steps))))
}
