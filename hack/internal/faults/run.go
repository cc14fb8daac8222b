package faults

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/hack/internal/trial"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/results"
)

// Many faults show as a wait that runs out. The control run has the same limits.
const shorterWaits = "--timeout-scale=0.6"

const (
	// sharedVersion has every feature that a witness needs.
	sharedVersion = "1.34"
	// A trial mostly waits for one spec, so several clusters keep the machine busy. Fewer trials than leastShare are not worth one.
	sharedClusters, leastShare = 3, 8
)

// Bench runs trials with a claimcheck binary, as a user would.
type Bench struct{ trial.Command }

// Try returns the release of the shared cluster, and an error that lists all that went otherwise than the trials say.
func (b Bench) Try(ctx context.Context, trials []Trial) (release string, err error) {
	release, problems, err := b.inSharedClusters(ctx, slices.DeleteFunc(slices.Clone(trials), func(trial Trial) bool { return trial.HarmfulOn != "" }))
	for _, trial := range trials {
		if trial.HarmfulOn == "" || err != nil {
			continue
		}
		var harmless, harmful results.Run
		if harmless, err = b.inOwnCluster(ctx, trial, trial.HarmlessOn); err == nil {
			harmful, err = b.inOwnCluster(ctx, trial, trial.HarmfulOn)
			problems = append(problems, b.note(trial, append(NotPassed(harmless, Specs(trial)), trial.Missed(harmful)...))...)
		}
	}
	if len(problems) > 0 {
		err = errors.Join(err, errors.New(strings.Join(problems, "\n")))
	}
	return release, err
}

func (b Bench) note(trial Trial, problems []string) []string {
	if len(problems) == 0 {
		b.Log.Say("caught: " + trial.Fault)
	} else {
		b.Log.Say("NOT CAUGHT: " + strings.Join(problems, "\n"))
	}
	return problems
}

// inSharedClusters gives each cluster a run of neighbouring trials, which tend to have the same specs.
func (b Bench) inSharedClusters(ctx context.Context, trials []Trial) (release string, problems []string, err error) {
	var mutex sync.Mutex
	var shares sync.WaitGroup
	for share := range slices.Chunk(trials, max(leastShare, (len(trials)+sharedClusters-1)/sharedClusters)) {
		shares.Go(func() {
			ran, found, shareErr := b.inSharedCluster(ctx, share)
			mutex.Lock()
			defer mutex.Unlock()
			release, problems, err = cmp.Or(release, ran), append(problems, found...), errors.Join(err, shareErr)
		})
	}
	shares.Wait()
	return release, problems, err
}

func (b Bench) inSharedCluster(ctx context.Context, trials []Trial) (release string, problems []string, err error) {
	suffix := "-from-" + trials[0].Fault
	name, kubeconfig := "--name=claimcheck-faults-"+strings.ToLower(rand.Text()[:8]), filepath.Join(b.Dir, "kubeconfig"+suffix)
	defer func() {
		err = errors.Join(err, b.Call(context.WithoutCancel(ctx), "cluster-down"+suffix, "cluster", "down", name), os.RemoveAll(kubeconfig))
	}()
	if err := b.Call(ctx, "cluster-up"+suffix, "cluster", "up", name, "--kubernetes", sharedVersion, "--write-kubeconfig", kubeconfig); err != nil {
		return "", nil, err
	}
	client, err := kube.Connect(kubeconfig, "")
	if err != nil {
		return "", nil, err
	}
	shared := []string{"--kubeconfig", kubeconfig, "--storage-class", driver.StorageClass, "--allow-disruptive", "--procs", strconv.Itoa(2 * runtime.NumCPU())}
	control, err := b.run(ctx, "no-fault"+suffix, Specs(trials...), shared...)
	if problems = NotPassed(control, Specs(trials...)); err != nil || len(problems) > 0 {
		return "", problems, errors.Join(err, errors.New("without a clean control run, a failure would show nothing"))
	}
	for _, trial := range trials {
		if err := seed(ctx, client, trial.Fault); err != nil {
			return "", problems, err
		}
		run, err := b.run(ctx, trial.Fault, Specs(trial), shared...)
		if err != nil {
			return "", problems, err
		}
		problems = append(problems, b.note(trial, trial.Missed(run))...)
	}
	return control.Kubernetes, problems, nil
}

func (b Bench) inOwnCluster(ctx context.Context, trial Trial, minor string) (results.Run, error) {
	return b.run(ctx, trial.Fault+"-"+minor, Specs(trial), "--kubernetes", minor, "--fault", trial.Fault)
}

func (b Bench) run(ctx context.Context, name string, specs []string, flags ...string) (results.Run, error) {
	return b.Run(ctx, name, append([]string{shorterWaits, "--spec", strings.Join(specs, ",")}, flags...)...)
}
