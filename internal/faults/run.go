package faults

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/progress"
	"github.com/claimcheck/claimcheck/internal/results"
)

// Many faults show as a wait that runs out. The control run has the same limits.
const shorterWaits = "--timeout-scale=0.6"

// Bench runs trials with a claimcheck binary, as a user would.
type Bench struct {
	Binary string
	// Dir gets a report and a log for each run.
	Dir string
	Log progress.Log
}

// Try returns the release of the shared cluster, and an error that lists all that went otherwise than the trials say.
func (b Bench) Try(ctx context.Context, trials []Trial) (release string, err error) {
	if err := os.MkdirAll(b.Dir, 0o755); err != nil {
		return "", err
	}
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
		err = errors.Join(err, b.claimcheck(context.WithoutCancel(ctx), "cluster-down", "cluster", "down", name), os.RemoveAll(kubeconfig))
	}()
	if err := b.claimcheck(ctx, "cluster-up", "cluster", "up", name, "--write-kubeconfig", kubeconfig); err != nil {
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

// run leaves the verdict to the results, since specs are meant to fail.
func (b Bench) run(ctx context.Context, name string, specs []string, flags ...string) (results.Run, error) {
	dir := filepath.Join(b.Dir, name)
	if err := os.RemoveAll(dir); err != nil {
		return results.Run{}, err
	}
	exit := b.claimcheck(ctx, name, append([]string{"run", shorterWaits, "--report-dir", dir, "--spec", strings.Join(specs, ",")}, flags...)...)
	file, err := results.Load(dir)
	if err != nil || ctx.Err() != nil {
		return results.Run{}, errors.Join(exit, err, context.Cause(ctx))
	}
	return file.Runs[0], nil
}

func (b Bench) claimcheck(ctx context.Context, name string, args ...string) error {
	log, err := os.Create(filepath.Join(b.Dir, name+".log"))
	if err != nil {
		return err
	}
	defer b.Log.Show(name)()
	command := exec.CommandContext(ctx, b.Binary, args...)
	command.Stdout, command.Stderr = log, log
	// So that it cleans up.
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	if err = command.Run(); err != nil {
		err = fmt.Errorf("claimcheck %s: %w; see %s", args[0], err, log.Name())
	}
	return errors.Join(err, log.Close())
}
