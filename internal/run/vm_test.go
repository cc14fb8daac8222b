package run

import (
	"bytes"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func hostColumn(t *testing.T, log io.Writer) column {
	t.Helper()
	book := &ledger{file: results.File{Runs: []results.Run{{CleanedUp: true}}}, save: func(results.File) {}}
	return column{job: newJob(t, nil, ""), entry: book.entry(0), log: progress.New(log)}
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

func TestAGuestGetsTheSettingsThemselves(t *testing.T) {
	g, sent := NewWithT(t), order{Job: Job{Settings: config.Defaults()}, Parcel: []byte(`"images"`)}
	sent.Job.Scale, sent.Job.Config.Capabilities = 3, driverconfig.Capabilities{capability.Block: driverconfig.Off}
	text, err := json.Marshal(sent)
	g.Expect(err).NotTo(HaveOccurred())
	t.Chdir(filepath.Dir(testkit.Write(t, t.TempDir(), orderFile, string(text))))
	guest, err := readOrder(func(settings config.Settings, parcel json.RawMessage, _ string) (provider.Provider, error) {
		g.Expect(settings.ForTarget).To(Equal(sent.Job.ForTarget))
		g.Expect(parcel).To(Equal(sent.Parcel))
		return &fakeClusters{}, nil
	})
	g.Expect(guest.job.Clusters, err).NotTo(BeNil())
}
