// Command faults is `make faults`. Its arguments name the faults to try; with none, it tries all and writes their table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/claimcheck/claimcheck/hack/internal/faults"
	"github.com/claimcheck/claimcheck/hack/internal/trial"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
)

func main() {
	soak := flag.Bool("soak", false, "measure how soon `claimcheck soak` finds the faults")
	resume := flag.Bool("resume", false, "with -soak, keep the soaks that an earlier measurement has finished")
	flag.Parse()
	if err := try(strings.Fields(strings.ReplaceAll(strings.Join(flag.Args(), ","), ",", " ")), *soak, *resume); err != nil {
		fmt.Fprintln(os.Stderr, "faults:", progress.Printable(err.Error()))
		os.Exit(1)
	}
}

func try(names []string, soak, resume bool) error {
	all := faults.Trials()
	var chosen []faults.Trial
	for _, name := range names {
		named := slices.DeleteFunc(slices.Clone(all), func(trial faults.Trial) bool { return trial.Fault != name })
		if len(named) == 0 && (!soak || !slices.Contains(faults.ForSoaking(), name)) {
			return fmt.Errorf("unknown fault %q; docs/faults.md lists them", name)
		}
		chosen = append(chosen, named...)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	bench := faults.Bench{Command: trial.Command{Binary: "bin/claimcheck", Dir: "report/faults", Log: progress.New(os.Stderr)}}
	if soak {
		return soakEach(ctx, bench, names, resume)
	}
	if len(chosen) > 0 {
		_, err := bench.Try(ctx, chosen)
		return err
	}
	release, err := bench.Try(ctx, all)
	if err != nil {
		return err
	}
	return os.WriteFile("docs/faults.md", []byte(faults.Page(all, release)), 0o644)
}

func soakEach(ctx context.Context, bench faults.Bench, names []string, resume bool) error {
	all := len(names) == 0
	if all {
		names = faults.ForSoaking()
	}
	soaks := faults.Soaks{}
	if resume {
		soaks = bench.Finished(names)
	}
	err := bench.Soak(ctx, names, soaks)
	if all && err == nil {
		err = os.WriteFile("docs/soak-faults.md", []byte(soaks.Page(names)), 0o644)
	} else {
		fmt.Print(soaks.Page(names))
	}
	return errors.Join(err, soaks.Check())
}
