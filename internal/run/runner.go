// Package run carries out a plan: it provides clusters, runs the specs, and keeps the report true at every moment.
package run

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/spec/plan"
	"github.com/claimcheck/claimcheck/internal/sys/buildinfo"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
)

// Job is one invocation of run or matrix.
type Job struct {
	// Nodes has an entry for each version.
	Nodes []images.Node
	// Specs is the catalogue, and Selected the part of it that passes Filter.
	Specs, Selected []catalog.Spec `json:"-"`
	Filter          results.Filter
	// Required are the IDs of the specs that fail if they are unsupported.
	Required []string
	// Accept are the failures that do not fail the run.
	Accept   []driverconfig.Acceptance
	Clusters Provider
	// Flags are what a rerun needs beside the provider's.
	Flags []string
	// Driver names the driver until a cluster has.
	Driver string
	// Fault is the defect that the clusters' driver is seeded with.
	Fault string
	// Procs is the number of specs at once in a cluster, and Jobs the number of versions at once.
	Procs, Jobs int
	// Overlap lets a version's next cluster boot while the last specs run in the one before.
	Overlap bool
	// Repeat, if above 1, is the number of rounds, each in another order and, if the provider makes them, in new clusters.
	Repeat           int
	StockTiming      bool
	ReportDir        string
	Resume           bool
	AllowUnavailable bool
	Executable       string
	Log              progress.Log `json:"-"`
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
	inputs := slices.Concat([]string{binary, j.Clusters.Inputs(), strconv.Itoa(j.Repeat)}, j.Flags)
	for _, spec := range j.Selected {
		inputs = append(inputs, spec.ID)
	}
	for _, node := range j.Nodes {
		inputs = append(inputs, node.Version.Minor, node.CustomID, strings.Join(j.Clusters.Flags(node), " "))
	}
	for _, node := range j.Nodes {
		file.Runs = append(file.Runs, results.Run{
			Kubernetes: "v" + node.Version.Minor, Claimcheck: buildinfo.Version(), Driver: j.Driver, Fault: j.Fault,
			StockTiming: j.StockTiming, Repeat: j.Repeat, Filter: j.Filter, Fingerprint: cache.Key(inputs...), CleanedUp: true,
			Specs: plan.Results(j.Specs, j.Selected, j.Filter.Skip, node.Version),
		})
	}
	return file, nil
}

// Refusal is the result of a spec that the target lacks something for. Its reason is empty if the spec can run.
func (j Job) Refusal(cluster target.Target, spec catalog.Spec) (results.Outcome, string) {
	return j.unsupported(spec.ID, cluster.Lacks(spec))
}

func (j Job) unsupported(id, lacking string) (results.Outcome, string) {
	if lacking != "" && slices.Contains(j.Required, id) {
		return results.Failed, "--require names this spec, and it is unsupported: it " + lacking
	}
	return results.Unsupported, lacking
}
