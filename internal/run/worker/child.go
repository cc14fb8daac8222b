// Package worker runs each spec in a process of its own. Ginkgo runs a suite
// only once in a process, and this way a crash costs one result and no more.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/format"

	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/presence"
	"github.com/claimcheck/claimcheck/internal/target"
)

// Command is the hidden command of claimcheck that calls Serve.
const Command = "worker"

// The pipes that the parent passes, after the three standard ones.
const (
	resultFD   = 3
	lifelineFD = 4
	// These two carry the stages of an upgrade.
	requestFD = 5
	replyFD   = 6
)

// noTest takes the place of *testing.T. The verdict travels in the result.
type noTest struct{}

func (noTest) Fail() {}

// Serve runs one spec against the target in its input, and sends its Result to the parent.
func Serve(id string, input io.Reader) error {
	spec, ok := catalog.Find(id)
	if !ok {
		return fmt.Errorf("unknown spec %q", id)
	}
	var given target.Target
	if err := json.NewDecoder(input).Decode(&given); err != nil {
		return fmt.Errorf("reading the target: %w", err)
	}
	// With the parent gone, so is the reader of this output, and a write must not cut the clean-up short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	for fd := resultFD; fd <= replyFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	given.Upgrade.Proceed = askForStages(os.NewFile(requestFD, "requests"), os.NewFile(replyFD, "replies"))
	// If the parent is killed, its end of the pipe closes. Ginkgo answers the signal by cleaning up.
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
		// Cut short, the trial would have to leave its volumes' storage behind.
		if id == catalog.TrialID && !given.Disposable {
			return
		}
		// So that `claimcheck clean` does not return while this process is still at it.
		presence.Abandon()
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
	}()

	sent := errors.New("ginkgo made no report")
	ginkgo.ReportAfterSuite("sending the result", func(report ginkgo.Report) {
		sent = json.NewEncoder(os.NewFile(resultFD, "result")).Encode(resultOf(spec, report))
	})
	suite, reporter := ginkgo.GinkgoConfiguration()
	suite.FocusStrings = []string{regexp.QuoteMeta(" "+spec.Text()) + "$"}
	suite.Timeout = given.Scale.AtLeast(time.Hour * time.Duration(1+len(given.Upgrade.Ahead)))
	suite.GracePeriod = given.Scale.AtLeast(catalog.Grace)
	reporter.NoColor, reporter.Succinct = true, true
	format.RegisterCustomFormatter(inALine)
	gomega.RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(noTest{}, "claimcheck", suite, reporter,
		ginkgo.AroundNode(func(ctx context.Context) context.Context { return target.NewContext(ctx, &given) }))
	return sent
}
