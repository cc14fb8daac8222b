package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

// Runner is one run on GitHub. Each job gets a workspace of its own.
type Runner struct {
	// Repository has the workflows, and Dir is an empty folder.
	Repository, Dir string
	// Checkout fills a workspace.
	Checkout func(workspace string) error
	// Prefix comes before each step's shell, and after the step's variables are set.
	Prefix []string
	Output io.Writer
	Inputs Inputs
}

// Inputs are what someone types in to start a workflow by hand.
type Inputs struct{ Kubernetes, Duration string }

// Artifacts has a folder for each upload.
func (r Runner) Artifacts() string { return filepath.Join(r.Dir, "artifacts") }

// Summary is the file with all jobs' summaries.
func (r Runner) Summary() string { return filepath.Join(r.Dir, "summary.md") }

// Run carries out the named jobs of a workflow, or all of them, each after the one that it needs.
func (r Runner) Run(ctx context.Context, path string, only ...string) error {
	file, err := read[workflowFile](filepath.Join(r.Repository, path))
	if err != nil {
		return err
	}
	known := values{"inputs.kubernetes": r.Inputs.Kubernetes, "inputs.duration": r.Inputs.Duration, "github.token": "none"}
	wentWell := map[string]bool{"": true}
	var visit func(name string) bool
	visit = func(name string) bool {
		if well, ended := wentWell[name]; ended {
			return well
		}
		j, found := file.Jobs[name]
		if !found {
			err = errors.Join(err, fmt.Errorf("%s has no job %s", path, name))
			return false
		}
		ready := visit(j.Needs)
		runs, failed := known.allows(j.If, !ready)
		if runs && failed == nil {
			failed = r.runJob(ctx, name, j, file.Env, known)
		}
		err, wentWell[name] = errors.Join(err, failed), ready && failed == nil
		return wentWell[name]
	}
	if len(only) == 0 {
		only = slices.Sorted(maps.Keys(file.Jobs))
	}
	for _, name := range only {
		visit(name)
	}
	return err
}

// runJob adds the job's outputs to known.
func (r Runner) runJob(ctx context.Context, name string, j job, env map[string]string, known values) error {
	if j.Uses != "" {
		return r.Run(ctx, j.Uses)
	}
	minors := []string{""}
	list, err := known.expand(j.Strategy.Matrix.Kubernetes)
	if err == nil && j.Strategy.Matrix.Kubernetes != "" {
		err = json.Unmarshal([]byte(list), &minors)
	}
	if err != nil {
		return err
	}
	for _, minor := range minors {
		m := machine{Runner: r, known: maps.Clone(known), workspace: filepath.Join(r.Dir, name+minor)}
		m.known["matrix.kubernetes"] = minor
		var envErr error
		m.env, envErr = m.known.expandAll(env)
		stepsErr := errors.Join(envErr, os.Mkdir(m.workspace, 0o755))
		if stepsErr == nil {
			stepsErr = m.runSteps(ctx, j.Steps)
		}
		outputs, outputsErr := m.known.expandAll(j.Outputs)
		for key, value := range outputs {
			known["needs."+name+".outputs."+key] = value
		}
		if failed := errors.Join(stepsErr, outputsErr); failed != nil {
			err = errors.Join(err, fmt.Errorf("the job %s: %w", name+minor, failed))
		}
	}
	return err
}

// machine is where one job's steps run.
type machine struct {
	Runner
	workspace string
	env       map[string]string
	known     values
}

func (m machine) runSteps(ctx context.Context, steps []step) (failed error) {
	for _, s := range steps {
		runs, err := m.known.allows(s.If, failed != nil)
		if runs && err == nil {
			if err = m.runStep(ctx, s); s.ContinueOnError {
				err = nil
			}
		}
		failed = errors.Join(failed, err)
	}
	return failed
}

func (m machine) runStep(ctx context.Context, s step) error {
	with, withErr := m.known.expandAll(s.With)
	own, envErr := m.known.expandAll(s.Env)
	script, runErr := m.known.expand(s.Run)
	if err := errors.Join(withErr, envErr, runErr); err != nil {
		return err
	} else if s.Uses != "" {
		return m.use(ctx, s.Uses, with)
	}
	shell := []string{"bash", "-e", "-c", script}
	if s.Shell == "bash" {
		shell = slices.Insert(shell, 1, "-o", "pipefail")
	}
	command, outputs := slices.Concat(m.Prefix, shell), m.workspace+".outputs"
	cmd := proc.Command(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = m.workspace, m.Output, m.Output
	cmd.Env = append(os.Environ(), "CI=true", "GITHUB_REF_NAME=v0.0.0", "GITHUB_ACTION_PATH="+m.workspace, "GITHUB_OUTPUT="+outputs, "GITHUB_STEP_SUMMARY="+m.Summary())
	for _, env := range []map[string]string{m.env, own} {
		for name, value := range env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	if err := errors.Join(os.WriteFile(outputs, nil, 0o644), cmd.Run()); err != nil {
		return fmt.Errorf("%s: %w", script, err)
	}
	written, err := os.ReadFile(outputs)
	for line := range strings.Lines(string(written)) {
		key, value, found := strings.Cut(strings.TrimSpace(line), "=")
		if !found {
			return fmt.Errorf("%q is no output", line)
		}
		m.known["steps."+s.ID+".outputs."+key] = value
	}
	return err
}
