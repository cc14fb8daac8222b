package target

import (
	"context"
	"fmt"
	"slices"

	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// StageKind is what one stage of an upgrade does.
type StageKind string

// The kinds. After a Cordon, the specs that drain remove their pods from the node. NewKubelet ends that cordon.
const (
	NewControlPlane StageKind = "control plane"
	Cordon          StageKind = "cordon"
	NewKubelet      StageKind = "kubelet"
	NewDriver       StageKind = "driver"
	OpenGate        StageKind = "gate"
)

// Stage is one part of an upgrade. No spec is at work while it is carried out, but their pods are.
type Stage struct {
	Kind StageKind
	// Version is that of the step to which the stage belongs.
	Version versions.Version
	Node    node.Node
	Feature versions.Feature
}

func (s Stage) String() string {
	switch s.Kind {
	case NewControlPlane:
		return "upgrading the control plane to " + s.Version.Minor
	case Cordon:
		return fmt.Sprintf("cordoning the %s node", s.Node.Role)
	case NewKubelet:
		return fmt.Sprintf("upgrading the %s node's kubelet to %s", s.Node.Role, s.Version.Minor)
	case OpenGate:
		return "switching " + s.Feature.Gate() + " on"
	}
	return "replacing the driver"
}

// Upgrade is what lies ahead of a cluster that `claimcheck upgrade` has made.
type Upgrade struct {
	Ahead []Stage
	// Proceed waits until every spec has asked for the next stage and that is done. It returns the API server's version.
	Proceed func(context.Context) (release string, err error) `json:"-"`
}

// StagesTo plans the way through the next versions. The driver and the gates come last, and only if a spec is about them,
// so that they cannot disturb the specs on Kubernetes itself.
func (t Target) StagesTo(next []versions.Version, specs []catalog.Spec) (stages []Stage) {
	last := t.Version
	for _, last = range next {
		stages = append(stages, Stage{Kind: NewControlPlane, Version: last})
		for _, each := range slices.Concat(t.Nodes.With(node.ControlPlane), t.Nodes.With(node.Worker)) {
			stages = append(stages, Stage{Kind: Cordon, Version: last, Node: each}, Stage{Kind: NewKubelet, Version: last, Node: each})
		}
	}
	if slices.ContainsFunc(specs, func(spec catalog.Spec) bool { return spec.Across == catalog.NewDriver }) {
		stages = append(stages, Stage{Kind: NewDriver, Version: last})
	}
	for _, spec := range specs {
		gate := Stage{Kind: OpenGate, Version: last, Feature: spec.Follows}
		if spec.Across == catalog.NewFeature && last.HasBehindGate(spec.Follows) && !slices.Contains(stages, gate) {
			stages = append(stages, gate)
		}
	}
	return stages
}

// Advance has the next stage carried out, and notes what it has changed. The capabilities stay those of the old cluster, as its volumes do.
func (t *Target) Advance(ctx context.Context) (Stage, error) {
	stage := t.Upgrade.Ahead[0]
	release, err := t.Upgrade.Proceed(ctx)
	if err != nil {
		return stage, err
	}
	t.Upgrade.Ahead, t.Kubernetes, t.Version = t.Upgrade.Ahead[1:], release, stage.Version
	switch stage.Kind {
	case NewKubelet:
		t.Nodes = slices.Clone(t.Nodes)
		upgraded := &t.Nodes[slices.IndexFunc(t.Nodes, func(n node.Node) bool { return n.Name == stage.Node.Name })]
		upgraded.Version, upgraded.Release = stage.Version, release
	case OpenGate:
		t.Gated = append(slices.Clip(t.Gated), stage.Feature)
	}
	return stage, nil
}
