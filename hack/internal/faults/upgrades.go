package faults

import (
	"context"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

// upgradeTrials have the witnesses of the specs of `claimcheck upgrade`. Each trial costs a cluster and its upgrade.
func upgradeTrials() []Trial {
	step, inPlace := Setting{From: "1.33", Version: "1.34"}, Setting{From: "1.25", Version: "1.25"}
	const lost = `should keep its data.*files are missing`
	return []Trial{
		step.trialOf("format-on-stage",
			witness("upgrade/drained", `starting the writers again.*`+lost, "the volume comes back empty"),
			witness("upgrade/undrained", `moving the volumes.*`+lost, "the volume arrives empty"),
			witness("upgrade/objects", `a Released volume should still have its data.*files are missing`, "the Released volume is empty once it is bound again")),
		step.trialOf("reattaches-on-upgrade",
			witness("upgrade/control-plane", `is in use, and should keep its attachment`, "the attachment is another one")),
		step.trialOf("expand-noop",
			witness("upgrade/skewed", `growing it twice.*a filesystem in pod \S+ that fills`, "the filesystem in the pod has its old size")),
		inPlace.trialOf("expand-any-secret",
			witness("upgrade/node-expand-secret", notRefused, "the old volume grows without its secret")),
		inPlace.trialOf("forget-on-restart",
			witness("upgrade/driver", `mounting and growing the idle volume.*NotFound`, "the new release does not know the volume")),
	}
}

// inUpgrades is for the trials of one step, which share a run without a fault.
func (b Bench) inUpgrades(ctx context.Context, trials []Trial) (problems []error) {
	setting := trials[0].Setting
	run := func(name string, specs []string, flags ...string) (results.Run, error) {
		return b.Results(ctx, "upgrade", name, append([]string{"--from", setting.From, "--to", setting.Version, "--spec", strings.Join(specs, ",")}, flags...)...)
	}
	control, err := run("no-fault-"+trials[0].name(), Specs(trials...))
	for _, trial := range trials {
		if err != nil {
			break
		}
		var faulty results.Run
		if unclean := NotPassed(control, Specs(trial)); len(unclean) > 0 {
			problems = append(problems, b.note(trial, unclean))
		} else if faulty, err = run(trial.name(), Specs(trial), "--fault", trial.Fault); err == nil {
			problems = append(problems, b.note(trial, trial.Missed(faulty)))
		}
	}
	return append(problems, err)
}
