package soak

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/claimcheck/claimcheck/internal/kube/disturbance"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/ops"
	"github.com/claimcheck/claimcheck/internal/soak/model"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/tap"
)

// longestStep is for a request or a command that gets no answer. Each wait has a shorter limit of its own.
const longestStep = 10 * time.Minute

// player carries one history out, in a namespace of its own.
type player struct {
	*soak
	w     *ops.Workspace
	blame *disturbance.Log
	// tap is set while a step's rule is in force.
	tap   *tap.Client
	class string
	// nodes are the model's two. They are the same if volumes cannot move.
	nodes [2]string

	state  *model.State
	trails model.Trails
	// played has the steps so far, with the restarts that other histories have brought about meanwhile.
	played       model.History
	restartsSeen int

	volumes   map[int]*volume
	snapshots map[int]*snapshot
	// trees has what each write has written, by the model's number.
	trees map[int]ops.Tree
}

// play begins no step after the deadline, if there is one. It calls failed as soon as a check is broken, and returns once it has cleaned up.
func (s *soak) play(ctx context.Context, history model.History, deadline time.Time, failed func(Broken, model.History)) {
	ctx = poll.Apart(ctx)
	lasting, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	p := &player{soak: s, blame: disturbance.Begin(lasting, s.cluster.Scale.AtLeast), state: model.NewState(s.abilities()), trails: model.Trails{},
		restartsSeen: len(s.restarts.since(0)), volumes: map[int]*volume{}, snapshots: map[int]*snapshot{}, trees: map[int]ops.Tree{}}
	client, err := p.blame.Connect(s.cluster.Kubeconfig, s.cluster.Context)
	if err != nil {
		s.update(func(o *Outcome) { o.Spoilt = append(o.Spoilt, err.Error()) })
		return
	}
	in := space.New(client, "soak")
	p.w = ops.New(client, s.cluster, in, in.Name)
	if err = p.open(ctx, lasting); err == nil {
		err = p.follow(ctx, history, deadline)
	}
	if ctx.Err() == nil {
		p.judge(ctx, err, failed)
	}
	// An interrupt removes such a cluster at once.
	if s.cluster.Disposable && s.interrupted() {
		in.Forget()
		return
	}
	if err := p.cleanUp(lasting); err != nil {
		s.update(func(o *Outcome) { o.Leftovers = append(o.Leftovers, err.Error()) })
	}
}

func (p *player) open(ctx, lasting context.Context) (err error) {
	p.nodes = [2]string{p.cluster.Worker().Name, p.cluster.Worker().Name}
	if pair := p.cluster.NodesSharingVolumes(); len(pair) == 2 {
		p.nodes = [2]string{pair[1], pair[0]}
	}
	if err := p.w.Open(ctx, lasting); err != nil {
		return err
	}
	p.class, err = p.w.Class(ctx, ops.ClassOptions{Secrets: map[string]corev1.SecretReference{"node-expand": p.cluster.ExpandSecret()},
		Change: func(class *storagev1.StorageClass) {
			class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
		}})
	return err
}

// follow ends each history in the same way: it reads every volume, and then deletes everything, copies first.
func (p *player) follow(ctx context.Context, history model.History, deadline time.Time) error {
	p.update(func(o *Outcome) { o.Histories++ })
	for _, step := range history {
		// What the driver has declined since the history was made is left out.
		if p.state.Check(step) != nil || !deadline.IsZero() && time.Now().After(deadline) {
			continue
		}
		if err := p.take(ctx, step); err != nil {
			return err
		}
	}
	var ending model.History
	for _, id := range p.state.IDs(false) {
		ending = append(ending, model.Step{Do: model.Read, On: id})
	}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(p.state.Objects))) {
		ending = append(ending, model.Step{Do: model.Delete, On: id}, model.Step{Do: model.DeleteSnapshot, On: id})
	}
	for _, step := range ending {
		if p.state.Check(step) == nil {
			if err := p.take(ctx, step); err != nil {
				return err
			}
		}
	}
	ctx, cancel := poll.Within(ctx, p.cluster.Scale.AtLeast(longestStep))
	defer cancel()
	return p.expectAllGone(ctx)
}

func (p *player) take(ctx context.Context, step model.Step) error {
	ctx, cancel := poll.Within(ctx, p.cluster.Scale.AtLeast(longestStep))
	defer cancel()
	before := p.state.Objects[step.On]
	p.state.Apply(step)
	err := p.act(ctx, step, before)
	restarts := p.restarts.since(p.restartsSeen)
	p.played, p.restartsSeen = p.played.With(step, restarts, err != nil), p.restartsSeen+len(restarts)
	if err == nil {
		p.update(func(o *Outcome) {
			o.Steps++
			o.Held[OperationsEnd]++
			o.Coverage.Add(p.trails, step)
		})
	}
	return err
}

// judge says what an error means: a broken check, something that the driver may decline, or no verdict.
func (p *player) judge(ctx context.Context, err error, failed func(Broken, model.History)) {
	var declined ops.Declined
	failure := Broken{Check: OperationsEnd}
	switch {
	case err == nil:
		return
	case errors.As(err, &declined):
		p.update(func(o *Outcome) {
			if !slices.Contains(o.Declined, declined.Need) {
				o.Declined = append(o.Declined, declined.Need)
			}
		})
		return
	case !errors.As(err, &failure):
		failure.Seen = err.Error()
	}
	p.blame.NoteError(err)
	var causes []string
	if errors.As(err, new(ops.Stopped)) || len(p.played) == 0 {
		causes = []string{"the history could not be played"}
	} else if failure.Check == OperationsEnd || failure.Check == NothingLeft {
		// Wrong data or a wrong size is wrong whatever else has happened.
		causes = p.disturbances(ctx)
	}
	if len(causes) > 0 {
		p.update(func(o *Outcome) { o.Spoilt = append(o.Spoilt, strings.Join(causes, "; ")+": "+failure.Seen) })
		return
	}
	failed(failure, p.played)
}

func (p *player) disturbances(ctx context.Context) []string {
	scene, err := p.w.Scene(ctx)
	if err = errors.Join(err, p.w.Space.CheckHeld(ctx)); err != nil {
		return []string{err.Error()}
	}
	if slices.Contains(p.restarts.since(0), model.RestartKubelet) {
		scene.Stopped = p.cluster.Worker().Name
	}
	return p.blame.Causes(scene)
}

func (p *player) held(check Check) { p.update(func(o *Outcome) { o.Held[check]++ }) }

func (p *player) cleanUp(ctx context.Context) error {
	removal := space.Removal{Space: p.w.Space, Wait: p.cluster.Scale.AtLeast(space.RemovalWait), Condemned: p.w.Track, Spared: func(*corev1.PersistentVolume) {}}
	noteForced := func(text string) { p.update(func(o *Outcome) { o.Forced = append(o.Forced, text) }) }
	err := errors.Join(p.calm(ctx), p.w.RecoverStranded(ctx), p.w.Empty(ctx, removal, noteForced))
	if err == nil {
		err = removal.Finish(ctx, !p.cluster.Disposable)
	}
	return err
}
