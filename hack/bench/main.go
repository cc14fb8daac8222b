// Command bench is `make bench`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/claimcheck/claimcheck/hack/internal/bench"
	"github.com/claimcheck/claimcheck/hack/internal/trial"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
)

func main() {
	against := flag.String("against", "", "compare with this `commit`")
	only := flag.String("only", "", "compare on one `work`: core, all or defect")
	flag.Parse()
	if err := measure(*against, *only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", progress.Printable(err.Error()))
		os.Exit(1)
	}
}

func measure(against, only string) error {
	works := slices.DeleteFunc(slices.Clone(bench.Works), func(work bench.Work) bool { return only != "" && work.Name != only })
	if len(works) == 0 || only != "" && against == "" {
		return errors.New("ONLY takes core, all or defect, and needs AGAINST=COMMIT")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	present := trial.Command{Binary: "bin/claimcheck", Dir: "report/bench", Log: progress.New(os.Stderr)}
	if against != "" {
		return compare(ctx, against, present, works)
	}
	figures, err := bench.Take(ctx, present)
	if err == nil {
		fmt.Print(figures.Page())
	}
	return err
}

func compare(ctx context.Context, commit string, present trial.Command, works []bench.Work) (err error) {
	dir, err := os.MkdirTemp("", "claimcheck-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	earlier := present
	if earlier.Binary, err = bench.BuildEarlier(ctx, commit, dir); err != nil {
		return err
	}
	rows, err := bench.Compare(ctx, earlier, present, works)
	fmt.Print(bench.Comparison(commit, rows))
	return err
}
