package faults

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/hack/internal/trial"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/results"
)

// Many faults show as a wait that runs out. The control run has the same limits.
const shorterWaits = "--timeout-scale=0.6"

// Bench runs trials with a claimcheck binary, as a user would.
type Bench struct{ trial.Command }

// Try returns the release of the shared cluster, and an error that lists all that went otherwise than the trials say.
func (b Bench) Try(ctx context.Context, trials []Trial) (release string, err error) {
	release, problems, err := b.inSharedCluster(ctx, trials)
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

func (b Bench) inSharedCluster(ctx context.Context, trials []Trial) (release string, problems []string, err error) {
	name, kubeconfig := "--name=claimcheck-faults-"+strings.ToLower(rand.Text()[:8]), filepath.Join(b.Dir, "kubeconfig")
	defer func() {
		err = errors.Join(err, b.Call(context.WithoutCancel(ctx), "cluster-down", "cluster", "down", name), os.RemoveAll(kubeconfig))
	}()
	if err := b.Call(ctx, "cluster-up", "cluster", "up", name, "--write-kubeconfig", kubeconfig); err != nil {
		return "", nil, err
	}
	client, err := kube.Connect(kubeconfig, "")
	if err != nil {
		return "", nil, err
	}
	shared := []string{"--kubeconfig", kubeconfig, "--storage-class", driver.StorageClass, "--allow-disruptive"}
	control, err := b.run(ctx, "no-fault", Specs(trials...), shared...)
	if problems = NotPassed(control, Specs(trials...)); err != nil || len(problems) > 0 {
		return "", problems, errors.Join(err, errors.New("without a clean control run, a failure would show nothing"))
	}
	for _, trial := range trials {
		if trial.HarmfulOn != "" {
			continue
		}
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
