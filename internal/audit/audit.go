// Package audit finds the volumes of a live cluster that stand in a trap which the specs have shown. It only lists objects, and never a Secret.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// Options say what to look for.
type Options struct {
	// Kubeconfig is named in each command, so that none can reach another cluster.
	Kubeconfig string
	// To is the version of an upgrade that is planned. Its minor is empty if there is none.
	To versions.Version
	// StuckAfter is how long a resize may take.
	StuckAfter time.Duration
	// Ignore names rules.
	Ignore []string
}

// Report is what an audit found.
type Report struct {
	Context    string `json:"context"`
	Kubernetes string `json:"kubernetes"`
	To         string `json:"to,omitempty"`
	Volumes    int    `json:"volumes"`
	Claims     int    `json:"claims"`
	// Findings has those that put data at risk first.
	Findings []Finding `json:"findings"`
	// Checked and LeftOut name the rules.
	Checked []string   `json:"checked"`
	LeftOut []Omission `json:"leftOut"`
	// Notes say what the audit cannot know.
	Notes []string `json:"notes,omitempty"`
}

// Finding is one trap, and the objects that stand in it.
type Finding struct {
	Rule string `json:"rule"`
	Trap
	Objects []Object `json:"objects"`
	// Commands are safe to run in their order. The audit never does.
	Commands []string `json:"commands"`
}

// Trap is the part of a finding that names no object.
type Trap struct {
	DataAtRisk bool `json:"dataAtRisk"`
	// Outlook says what will happen, and when.
	Outlook string `json:"outlook"`
	Advice  string `json:"advice"`
	// Spec shows it.
	Spec string `json:"spec"`
}

// Object has its kind as kubectl takes it.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o Object) String() string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

// Omission is a rule that was not applied.
type Omission struct {
	Rule string `json:"rule"`
	// Forbidden are the resources that the user may not list. With none, the rule was ignored on request.
	Forbidden []string `json:"forbidden,omitempty"`
}

// ExitCode is 1 if data is at risk, and otherwise 2 if a missing permission could hide that.
func (r Report) ExitCode() int {
	switch {
	case slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.DataAtRisk }):
		return 1
	case slices.ContainsFunc(r.LeftOut, func(o Omission) bool { return len(o.Forbidden) > 0 }):
		return 2
	}
	return 0
}

// Check says what is wrong with the options, before any cluster is asked.
func (o Options) Check() error {
	for _, name := range o.Ignore {
		if !slices.Contains(Rules(), name) {
			return fmt.Errorf("--ignore names the unknown rule %q; the rules are %s", name, strings.Join(Rules(), ", "))
		}
	}
	if _, wanted := (auditor{Options: o}).chooseRules(); !slices.Contains(slices.Collect(maps.Values(wanted)), true) {
		return errors.New("--ignore leaves no rule to apply")
	}
	if o.StuckAfter < 0 {
		return fmt.Errorf("--stuck-after is %s; give a time such as 10m", o.StuckAfter)
	}
	return nil
}

// Run audits the cluster.
func Run(ctx context.Context, client *kube.Client, options Options) (Report, error) {
	a := auditor{inventory: newInventory(), Options: options, context: client.Context}
	if err := a.learnVersion(ctx, client); err != nil {
		return Report{}, err
	}
	chosen, wanted := a.chooseRules()
	forbidden, err := a.read(ctx, client, wanted)
	if err != nil {
		return Report{}, err
	}
	a.now = time.Now()
	report := Report{Context: client.Context, Kubernetes: a.release, To: a.To.Minor, Volumes: len(a.volumes), Claims: len(a.claims),
		Findings: []Finding{}, Checked: []string{}, LeftOut: []Omission{}, Notes: a.notes()}
	for _, r := range chosen {
		omission, ignored := Omission{Rule: r.name}, slices.Contains(a.Ignore, r.name)
		for _, needed := range r.needs {
			if slices.Contains(forbidden, needed) && !ignored {
				omission.Forbidden = append(omission.Forbidden, string(needed))
			}
		}
		if omission.Forbidden != nil || ignored {
			report.LeftOut = append(report.LeftOut, omission)
			continue
		}
		report.Checked = append(report.Checked, r.name)
		for _, finding := range r.find(a) {
			finding.Rule = r.name
			report.Findings = append(report.Findings, finding)
		}
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return cmp.Compare(a.weight(), b.weight()) })
	return report, nil
}

func (t Trap) weight() int {
	if t.DataAtRisk {
		return 0
	}
	return 1
}

// auditor is what a rule is given.
type auditor struct {
	*inventory
	Options
	context string
}

func (a auditor) learnVersion(ctx context.Context, client *kube.Client) (err error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	if a.release, err = client.Release(ctx); err != nil {
		return fmt.Errorf("asking the cluster for its version: %w", err)
	}
	if a.version, err = versions.OfRelease(a.release); err != nil {
		return err
	}
	if a.To.Minor != "" && a.To.Compare(a.version) <= 0 {
		return fmt.Errorf("--to is %s, and the cluster has %s already; give a later version, or leave it out", a.To.Minor, a.release)
	}
	return nil
}

func (a auditor) chooseRules() (chosen []rule, wanted map[resource]bool) {
	wanted = map[resource]bool{}
	for _, r := range rules {
		if r.name == upgradeRule && a.To.Minor == "" {
			continue
		}
		chosen = append(chosen, r)
		for _, needed := range r.needs {
			wanted[needed] = wanted[needed] || !slices.Contains(a.Ignore, r.name)
		}
	}
	return chosen, wanted
}

// kubectl is a command on an object, such as kubectl("describe", claim).
func (a auditor) kubectl(verb string, on Object, rest ...string) string {
	words := []string{"kubectl", "--kubeconfig=" + a.Kubeconfig, "--context=" + a.context}
	if on.Namespace != "" {
		words = append(words, "-n", on.Namespace)
	}
	return shellescape.QuoteCommand(slices.Concat(words, []string{verb, on.Kind, on.Name}, rest))
}
