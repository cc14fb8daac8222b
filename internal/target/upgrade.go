package target

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/claimcheck/claimcheck/internal/config"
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

func (s Stage) restartsAPIServer() bool {
	return s.Kind == NewControlPlane || s.Kind == OpenGate || s.Kind == NewKubelet && s.Node.Role == node.ControlPlane
}

// longestReconnection is for the watches of kubelets and sidecars. After several restarts of the API server, client-go
// pauses for up to a minute before it watches again, and for as long again before it lists what it has missed.
const longestReconnection = 2 * time.Minute

// UsualWait is the limit of a wait that begins now. The time in which the driver may hear of nothing does not count against it.
func (t *Target) UsualWait() time.Duration {
	return t.Scale.Of(config.UsualWait) + max(0, time.Until(t.Upgrade.clientsBackBy)).Round(time.Second)
}

// Upgrade is what lies ahead of a cluster that `claimcheck upgrade` has made.
type Upgrade struct {
	Ahead []Stage
	// clientsBackBy is when the last client will have found the API server again.
	clientsBackBy time.Time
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
	if stage.restartsAPIServer() {
		t.Upgrade.clientsBackBy = time.Now().Add(longestReconnection)
	}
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
