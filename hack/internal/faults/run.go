package faults

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/hack/internal/trial"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/results"
)

// Many faults show as a wait that runs out. The control run has the same limits.
const shorterWaits = "--timeout-scale=0.6"

// A trial mostly waits for one spec, so several clusters keep the machine busy. Fewer trials than leastShare are not worth one.
const clustersAtOnce, leastShare = 3, 8

// Bench runs trials with a claimcheck binary, as a user would.
type Bench struct{ trial.Command }

// Try returns the release of the usual cluster, and an error that lists all that went otherwise than the trials say.
func (b Bench) Try(ctx context.Context, trials []Trial) (release string, err error) {
	// One cluster with the machine to itself gets through these twice as fast as several would.
	controls := map[string]results.Run{}
	if specs := Specs(slices.DeleteFunc(slices.Clone(trials), func(trial Trial) bool { return trial.Version != usual.Version || trial.From != "" })...); len(specs) > 0 {
		if controls[usual.Version], err = b.run(ctx, "no-fault", specs, "--kubernetes", usual.Version); err != nil {
			return "", err
		}
	}
	var mutex sync.Mutex
	var clusters errgroup.Group
	clusters.SetLimit(clustersAtOnce)
	for _, share := range shares(trials) {
		clusters.Go(func() error {
			var problems []error
			if share[0].HarmlessOn != "" {
				problems = b.onBothVersions(ctx, share[0])
			} else if share[0].From != "" {
				problems = b.inUpgrades(ctx, share)
			} else {
				problems = b.inSharedCluster(ctx, share, controls[share[0].Version])
			}
			mutex.Lock()
			defer mutex.Unlock()
			err = errors.Join(err, errors.Join(problems...))
			return nil
		})
	}
	_ = clusters.Wait()
	return controls[usual.Version].Kubernetes, err
}

// shares gives each cluster a run of neighbouring trials, which tend to have the same specs. The longest come first.
// A fault of the driver stays until the next replaces it, so those of the cluster never follow one.
func shares(trials []Trial) (all [][]Trial) {
	most := max(leastShare, (len(trials)+2*clustersAtOnce-3)/(2*clustersAtOnce-2))
	for _, ofCluster := range []bool{true, false} {
		for _, trial := range trials {
			if (clusterFaultNamed(trial.Fault) != nil) != ofCluster {
				continue
			}
			at := slices.IndexFunc(all, func(share []Trial) bool {
				return share[0].Setting == trial.Setting && len(share) < most && share[0].HarmlessOn+trial.HarmlessOn == ""
			})
			if at < 0 {
				at, all = len(all), append(all, nil)
			}
			all[at] = append(all[at], trial)
		}
	}
	slices.SortStableFunc(all, func(a, b []Trial) int { return effort(b) - effort(a) })
	return all
}

// effort counts an upgrade as ten runs in a cluster that is up.
func effort(share []Trial) int {
	if share[0].From != "" {
		return 10 * len(share)
	}
	return len(share)
}

func (b Bench) note(trial Trial, problems []string) error {
	if len(problems) == 0 {
		b.Log.Say("caught: " + trial.Fault)
		return nil
	}
	b.Log.Say("NOT CAUGHT: " + strings.Join(problems, "\n"))
	return errors.New(strings.Join(problems, "\n"))
}

// withCluster makes a cluster for as long as use runs, and gives that the flags for a run in it. The suffix tells its files apart.
func (b Bench) withCluster(ctx context.Context, setting Setting, suffix string, use func(client *kube.Client, flags []string) error) (err error) {
	name, kubeconfig := "--name=claimcheck-faults-"+strings.ToLower(rand.Text()[:8]), filepath.Join(b.Dir, "kubeconfig"+suffix)
	defer func() {
		err = errors.Join(err, b.Call(context.WithoutCancel(ctx), "cluster-down"+suffix, "cluster", "down", name), os.RemoveAll(kubeconfig))
	}()
	if err := b.Call(ctx, "cluster-up"+suffix, "cluster", "up", name, "--kubernetes", setting.Version, "--profile", setting.Profile, "--write-kubeconfig", kubeconfig); err != nil {
		return err
	}
	client, err := kube.Connect(kubeconfig, "")
	if err != nil {
		return err
	}
	return use(client, []string{"--kubeconfig", kubeconfig, "--storage-class", driver.StorageClass, "--allow-disruptive"})
}

func (b Bench) inSharedCluster(ctx context.Context, trials []Trial, control results.Run) (problems []error) {
	err := b.withCluster(ctx, trials[0].Setting, "-from-"+trials[0].name(), func(client *kube.Client, shared []string) error {
		problems = b.oneAfterTheOther(ctx, client, shared, trials, control)
		return nil
	})
	return append(problems, err)
}

// oneAfterTheOther makes a control run of its own, unless it is given one.
func (b Bench) oneAfterTheOther(ctx context.Context, client *kube.Client, shared []string, trials []Trial, control results.Run) (problems []error) {
	var err error
	if slices.ContainsFunc(trials, Trial.mutates) {
		err = allowMutations(ctx, client)
	}
	if err == nil && control.Specs == nil {
		control, err = b.run(ctx, "no-fault-from-"+trials[0].name(), Specs(trials...), shared...)
	}
	for _, trial := range trials {
		if err != nil {
			break
		}
		if unclean := NotPassed(control, Specs(trial)); len(unclean) > 0 {
			problems = append(problems, b.note(trial, append(unclean, "without a clean control run, a failure under "+trial.Fault+" would show nothing")))
			continue
		}
		try := func() error {
			run, err := b.run(ctx, trial.name(), Specs(trial), shared...)
			if err == nil {
				problems = append(problems, b.note(trial, trial.Missed(run)))
			}
			return err
		}
		if fault := clusterFaultNamed(trial.Fault); fault != nil {
			err = fault.during(ctx, client, try)
		} else if err = seed(ctx, client, trial.Fault); err == nil {
			err = try()
		}
	}
	if err != nil {
		b.Log.Say("GIVEN UP: " + err.Error())
	}
	return append(problems, err)
}

func (b Bench) onBothVersions(ctx context.Context, trial Trial) []error {
	on := func(minor string) (results.Run, error) {
		return b.run(ctx, trial.Fault+"-"+minor, Specs(trial), "--kubernetes", minor, "--fault", trial.Fault)
	}
	harmless, harmlessErr := on(trial.HarmlessOn)
	harmful, harmfulErr := on(trial.Version)
	return []error{harmlessErr, harmfulErr, b.note(trial, append(NotPassed(harmless, Specs(trial)), trial.Missed(harmful)...))}
}

// name tells apart the reports of a fault that is tried on two versions.
func (t Trial) name() string {
	if t.From != "" {
		return t.Fault + "-upgrade-" + t.Version
	} else if t.Version == usual.Version {
		return t.Fault
	}
	return t.Fault + "-" + t.Version
}

func (t Trial) mutates() bool {
	fault := clusterFaultNamed(t.Fault)
	return fault != nil && fault.Mutation != nil
}

func (b Bench) run(ctx context.Context, name string, specs []string, flags ...string) (results.Run, error) {
	return b.Run(ctx, name, append([]string{shorterWaits, "--spec", strings.Join(specs, ",")}, flags...)...)
}
