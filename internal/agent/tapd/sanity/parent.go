// Package sanity runs csi-sanity's cases on a node. Ginkgo runs one suite in a process, so each run has a process of its own.
package sanity

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/tap"
)

// The files in a run's folder, which is the child's working directory.
const (
	controllerLink = "controller.sock"
	nodeLink       = "node.sock"
	secretsFile    = "secrets.json"
	casesFile      = "cases.json"
)

// cleanUpGrace is for an interrupted case to delete its volumes.
const cleanUpGrace = time.Minute

// Run runs this program again with the arguments that lead to Serve.
func Run(ctx context.Context, run tap.Sanity, arguments ...string) (cases []tap.SanityCase, err error) {
	// A tmpfs, since csi-sanity takes secrets only from a file.
	dir, err := os.MkdirTemp("/run", "claimcheck-sanity-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	input, err := json.Marshal(run)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, secret := range run.Secrets {
		for _, value := range secret {
			values = append(values, value)
		}
	}
	mask := redact.Only(values...)

	cmd := proc.Command(ctx, "/proc/self/exe", arguments...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = dir, bytes.NewReader(input), cleanUpGrace
	if _, err := proc.Output(cmd); err != nil {
		return nil, fmt.Errorf("csi-sanity did not end: %s", mask(err.Error()))
	}
	text, err := os.ReadFile(filepath.Join(dir, casesFile))
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	for i := range cases {
		cases[i].Message = mask(cases[i].Message)
	}
	return cases, err
}
