package soak

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/claimcheck/claimcheck/internal/agent/nfs"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/ops"
	"github.com/claimcheck/claimcheck/internal/soak/model"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/tap"
)

// restarts happen one at a time, in the middle of the other histories' steps.
type restarts struct {
	turn sync.Mutex
	// kubelet and driver are held by a restart, and read-held by whoever is talking to the one or the other.
	kubelet, driver sync.RWMutex

	mu    sync.Mutex
	begun []model.Kind
}

// since lists those after the first so many.
func (r *restarts) since(count int) []model.Kind {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.begun[count:])
}

// restart takes no interrupt, since the other histories need the cluster whole to clean up.
func (p *player) restart(ctx context.Context, kind model.Kind) error {
	r := &p.restarts
	r.turn.Lock()
	defer r.turn.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, cancel := poll.Within(context.WithoutCancel(ctx), p.cluster.Scale.AtLeast(2*config.UsualWait))
	defer cancel()
	worker := p.cluster.Worker()
	if mounts, err := worker.MountTable(ctx); err != nil {
		return ops.Stopped(err.Error())
	} else if kind == model.RestartDriver && slices.ContainsFunc(mounts, func(mount node.Mount) bool { return mount.Filesystem == nfs.FUSEType }) {
		// claimcheck's stand-in for the kernel's NFS client would die with the driver's pod.
		return nil
	}
	r.mu.Lock()
	r.begun = append(r.begun, kind)
	r.mu.Unlock()

	var err error
	switch kind {
	case model.RestartDriver:
		r.driver.Lock()
		defer r.driver.Unlock()
		return p.w.KillDriver(ctx)
	case model.RestartKubelet:
		r.kubelet.Lock()
		defer r.kubelet.Unlock()
		if err = errors.Join(worker.StopKubelet(ctx), worker.StartKubelet(ctx)); err == nil {
			err = poll.Until(ctx, "the kubelet", func() error { return p.w.Client.CheckKubelet(ctx, worker.Name) })
		}
	default:
		controlPlane := p.cluster.Nodes.With(node.ControlPlane)[0]
		err = errors.Join(controlPlane.StopControllerManager(ctx), controlPlane.StartControllerManager(ctx))
	}
	if err != nil {
		return ops.Stopped(err.Error())
	}
	return nil
}

// subjectsOf goes by the claim's UID too, which is in the volume's name before that has a handle.
func (p *player) subjectsOf(id int) (subjects tap.Subjects) {
	const shortestUID = 8
	if taken := p.snapshots[id]; taken != nil {
		subjects.IDs = []string{taken.Handle}
	} else if v := p.volumes[id]; v != nil && v.object == nil {
		subjects.Words = []string{string(v.claim.UID[:shortestUID])}
	} else if v != nil && v.object.Spec.CSI != nil {
		subjects.IDs = []string{v.object.Spec.CSI.VolumeHandle}
	}
	return subjects
}

// disturb puts the step's rule in force until calm.
func (p *player) disturb(ctx context.Context, step model.Step, subjects tap.Subjects) (err error) {
	if step.Calls == "" || len(subjects.IDs)+len(subjects.Words) == 0 {
		return nil
	}
	rule := tap.Rule{Owner: p.w.Space.Name, Subjects: subjects, Methods: tap.Idempotent, Action: tap.Repeat}
	if step.Calls == model.Lost {
		// Older kubelets do not repeat that call, and then skip fsGroup.
		rule.Action, rule.Methods = tap.LoseReply, slices.DeleteFunc(slices.Clone(tap.Idempotent), func(method string) bool { return method == "NodePublishVolume" })
	}
	if p.tap, err = tap.Connect(ctx, p.w.Client, p.cluster.Nodes.Names()); err == nil {
		err = p.tap.Add(ctx, rule)
	}
	if err != nil {
		return ops.Stopped(err.Error())
	}
	return nil
}

func (p *player) calm(ctx context.Context) error {
	if p.tap == nil {
		return nil
	}
	if err := p.tap.Lift(ctx, p.w.Space.Name); err != nil {
		return ops.Stopped(err.Error())
	}
	p.tap = nil
	return nil
}
