// Package workflow runs the steps of this repository's GitHub workflows and of its action, from the files themselves.
// It knows only as much of GitHub as they use, and anything else in them is an error.
package workflow

import (
	"bytes"
	"fmt"
	"os"

	"go.yaml.in/yaml/v3"
)

type workflowFile struct {
	Name                         string
	On, Permissions, Concurrency yaml.Node
	Env                          map[string]string
	Jobs                         map[string]job
}

type job struct {
	Needs, If, Uses string
	RunsOn          string `yaml:"runs-on"`
	Timeout         int    `yaml:"timeout-minutes"`
	Permissions     yaml.Node
	Outputs         map[string]string
	Strategy        struct {
		FailFast bool `yaml:"fail-fast"`
		Matrix   struct{ Kubernetes string }
	}
	Steps []step
}

type step struct {
	ID, Name, If, Uses, Run, Shell string
	With, Env                      map[string]string
	ContinueOnError                bool `yaml:"continue-on-error"`
}

type actionFile struct {
	Name, Description string
	Branding          yaml.Node
	Inputs            map[string]struct{ Description, Default string }
	Runs              struct {
		Using string
		Steps []step
	}
}

func read[T workflowFile | actionFile](path string) (file T, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return file, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}
