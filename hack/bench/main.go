// Command bench is `make bench`.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/claimcheck/claimcheck/hack/internal/bench"
	"github.com/claimcheck/claimcheck/hack/internal/trial"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	figures, err := bench.Take(ctx, trial.Command{Binary: "bin/claimcheck", Dir: "report/bench", Log: progress.New(os.Stderr)})
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", progress.Printable(err.Error()))
		os.Exit(1)
	}
	fmt.Print(figures.Page())
}
