// Package run carries out a plan: it provides clusters, runs the specs, and keeps the report true at every moment.
package run

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/soak"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/spec/plan"
	"github.com/claimcheck/claimcheck/internal/sys/buildinfo"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
)

// Job is one invocation of a command that gives a verdict.
type Job struct {
	config.Settings
	// Nodes has an entry for each version.
	Nodes []images.Node
	// Command is the one that was given, and decides which specs there are.
	Command Command
	// Path is set for an upgrade. It has each version on the way, and ends with the one in Nodes.
	Path []images.Node
	// Soak is for that command.
	Soak soak.Options
	// Specs is the catalogue, and Selected the part of it that passes the filter.
	Specs, Selected []catalog.Spec `json:"-"`
	// Required are the IDs of the specs that fail if they are unsupported.
	Required []string
	Clusters provider.Provider `json:"-"`
	// Driver names the driver until a cluster has.
	Driver string
	// Overlap lets a version's next cluster boot while the last specs run in the one before.
	Overlap    bool
	Executable string
	Log        progress.Log `json:"-"`
}

// NewJob selects the specs. The versions and their clusters are left to the caller.
func NewJob(command Command, settings config.Settings, log progress.Log) (job Job, err error) {
	job = Job{Settings: settings, Command: command, Specs: command.specs(), Log: log}
	patterns := slices.Clone(settings.Config.Skip)
	for _, accepted := range settings.Config.Accept {
		patterns = append(patterns, accepted.Spec)
	}
	if err := plan.CheckPatterns(catalog.All(), patterns); err != nil {
		return job, fmt.Errorf("the driver config %s: %w", settings.DriverConfig, err)
	}
	if job.Selected, err = command.choose(job.Filter); err != nil {
		return job, err
	}
	if job.Required, err = plan.Required(job.Specs, job.Selected, job.Require); err != nil {
		return job, err
	}
	job.Executable, err = os.Executable()
	return job, err
}

// args make the job's command test the same again on one of the job's versions.
func (j Job) args(node images.Node) []string {
	switch {
	case j.Command == Upgrade:
		return append(j.pathArgs(), j.Args()...)
	case j.Kubeconfig != "":
		return j.Args()
	case node.Custom != "":
		return append([]string{"--node-image", node.Custom}, j.Args()...)
	}
	return append([]string{"--kubernetes", node.Version.Minor}, j.Args()...)
}

// Run carries out the job. It returns an error only if it could not keep a
// report; all else, an interrupt too, is in the results.
func (j Job) Run(ctx context.Context) (results.File, error) {
	var err error
	if j.ReportDir, err = filepath.Abs(j.ReportDir); err != nil {
		return results.File{}, err
	}
	planned, err := j.plan()
	if err != nil {
		return results.File{}, err
	}
	book, err := openLedger(j.ReportDir, planned, j.Resume)
	if err != nil {
		return results.File{}, err
	}
	var group errgroup.Group
	group.SetLimit(j.Jobs)
	for index, node := range j.Nodes {
		log := j.Log
		if len(j.Nodes) > 1 {
			log = log.For("[" + node.Version.Minor + "]")
		}
		group.Go(func() error {
			column{job: j, node: node, entry: book.entry(index), log: log}.run(ctx)
			return nil
		})
	}
	_ = group.Wait()
	return book.close()
}

func (j Job) plan() (results.File, error) {
	file := results.File{SchemaVersion: results.SchemaVersion}
	binary, err := cache.FileKey(j.Executable)
	if err != nil {
		return file, fmt.Errorf("reading claimcheck's own binary: %w", err)
	}
	// The binary has the driver and the specs in it.
	inputs := []string{binary, j.Clusters.Inputs(), strconv.Itoa(j.Repeat)}
	for _, spec := range j.Selected {
		inputs = append(inputs, spec.ID)
	}
	for _, node := range j.Nodes {
		inputs = append(inputs, node.Version.Minor, node.CustomID, strings.Join(j.args(node), " "))
	}
	var repeat int
	if j.Repeat > 1 {
		repeat = j.Repeat
	}
	for _, node := range j.Nodes {
		file.Runs = append(file.Runs, results.Run{
			Kubernetes: "v" + node.Version.Minor, Claimcheck: buildinfo.Version(), Driver: j.Driver, Fault: j.Fault,
			StockTiming: j.StockTiming, Repeat: repeat, Filter: j.Filter, Fingerprint: cache.Key(inputs...), CleanedUp: true,
			Features: plan.Features(j.Specs), Specs: j.Planned(j.Specs, node),
		})
	}
	return file, nil
}

// Planned lists some specs as they stand before any has run.
func (j Job) Planned(specs []catalog.Spec, node images.Node) []results.Spec {
	planned := plan.Results(specs, j.Selected, j.Filter.Skip, node.Version)
	for i, spec := range specs {
		if j.Command != Upgrade || planned[i].Outcome != results.NotRun {
			continue
		}
		if reason := spec.NotBetween(j.Path[0].Version, node.Version); reason != "" {
			planned[i].Outcome, planned[i].Reason, planned[i].Profile = results.NotApplicable, reason, ""
		}
	}
	return planned
}

// Refusal is the result of a spec that the target lacks something for. Its reason is empty if the spec can run.
func (j Job) Refusal(cluster target.Target, spec catalog.Spec) (results.Outcome, string) {
	if spec.Across == catalog.NewDriver && j.Installs() && len(j.InstallNext) == 0 {
		return j.unsupported(spec.ID, "needs the driver's next release; give it with --install-next")
	}
	return j.unsupported(spec.ID, cluster.Lacks(spec))
}

func (j Job) unsupported(id, lacking string) (results.Outcome, string) {
	if lacking != "" && slices.Contains(j.Required, id) {
		return results.Failed, "--require names this spec, and it is unsupported: it " + lacking
	}
	return results.Unsupported, lacking
}
