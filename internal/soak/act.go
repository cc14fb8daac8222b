package soak

import (
	"context"
	"errors"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/ops"
	"github.com/claimcheck/claimcheck/internal/soak/model"
)

// volume is the cluster's side of one of the model's.
type volume struct {
	id     int
	claim  *ops.Claim
	object *ops.Volume
	set    *ops.StatefulSet
	// pods are oldest first.
	pods []*ops.Pod
}

func (v *volume) capacity() resource.Quantity { return *v.object.Spec.Capacity.Storage() }

type snapshot struct {
	*ops.Snapshot
	size resource.Quantity
}

// act carries out a step that the model has taken already. before is its object as it was.
func (p *player) act(ctx context.Context, step model.Step, before model.Object) error {
	if slices.Contains(model.Restarts, step.Do) {
		return p.restart(ctx, step.Do)
	}
	if err := p.disturb(ctx, step, p.subjectsOf(step.On)); err != nil {
		return err
	}
	if err := p.operate(ctx, step, before); err != nil {
		return err
	}
	for _, id := range []int{step.New, step.On} {
		if now := p.state.Objects[id]; now.Pods > 0 {
			if err := p.expect(ctx, p.volumes[id], now, step.Do == model.Write); err != nil {
				return err
			}
		}
	}
	return p.calm(ctx)
}

func (p *player) operate(ctx context.Context, step model.Step, before model.Object) error {
	v, now := p.volumes[step.On], p.state.Objects[step.On]
	switch step.Do {
	case model.Create:
		return p.create(ctx, step, p.larger(resource.Quantity{}), ops.ClaimOptions{})
	case model.CreateSet:
		return p.createSet(ctx, step.New)
	case model.Restore:
		source, size := p.snapshots[step.On], p.snapshots[step.On].size
		if step.Larger {
			size = p.larger(size)
		}
		return p.create(ctx, step, size, ops.ClaimOptions{RestoreOf: source.Snapshot})
	case model.Clone:
		// Kubernetes asks that the source be out of use.
		if err := p.unmount(ctx, v, len(v.pods)); err != nil {
			return err
		}
		return p.create(ctx, step, v.capacity(), ops.ClaimOptions{CloneOf: v.claim})
	case model.Write:
		return p.write(ctx, v, now.Content)
	case model.Unmount:
		return p.unmount(ctx, v, 1)
	case model.Move:
		if err := p.unmount(ctx, v, len(v.pods)); err != nil {
			return err
		}
	case model.Share:
		node := v.pods[0].Node
		if now.Mode == model.Shared {
			node = p.nodes[1-slices.Index(p.nodes[:], node)]
		}
		return p.mount(ctx, v, node)
	case model.RestartContainer:
		// The command that ends it goes through the kubelet.
		p.restarts.kubelet.RLock()
		await := v.pods[0].StartRestarting(ctx)
		p.restarts.kubelet.RUnlock()
		return await(ctx)
	case model.Grow:
		return v.claim.Resize(ctx, p.larger(v.capacity()))
	case model.TakeSnapshot:
		return p.snapshot(ctx, v, step.New)
	case model.Rebind:
		if err := p.rebind(ctx, v); err != nil {
			return err
		}
	case model.Scale:
		if err := errors.Join(v.set.Scale(ctx, 0), v.set.Scale(ctx, 1)); err != nil {
			return err
		}
		v.pods[0] = v.set.Member(0)
		return v.pods[0].AwaitRunning(ctx)
	case model.Delete:
		return p.delete(ctx, v, p.goesAtOnce(before))
	case model.DeleteSnapshot:
		if err := p.snapshots[step.On].StartDeleting(ctx); err != nil || !p.goesAtOnce(before) {
			return err
		}
		return p.expectSnapshotGone(ctx, step.On)
	}
	// What remains ends with a pod.
	if len(v.pods) > 0 {
		return nil
	}
	return p.mount(ctx, v, p.nodes[now.Node])
}

// goesAtOnce is false for what CSI lets a driver keep until the copies of it have gone.
func (p *player) goesAtOnce(object model.Object) bool {
	return !object.Origin || p.cluster.Offers(capability.ReferenceDriver)
}

// larger is one unit more, as far as the driver takes that.
func (p *player) larger(size resource.Quantity) resource.Quantity {
	return p.cluster.Config.Sizes.Fit(*resource.NewQuantity(size.Value()+unitOf(p.cluster), resource.BinarySI))
}

func (p *player) create(ctx context.Context, step model.Step, size resource.Quantity, options ops.ClaimOptions) (err error) {
	v, planned := &volume{id: step.New}, p.state.Objects[step.New]
	if options.Block = planned.Mode == model.Block; planned.Mode == model.Shared {
		options.Mode = corev1.ReadWriteMany
	}
	if v.claim, err = p.w.Claim(ctx, p.class, size, options); err != nil {
		return err
	}
	p.volumes[v.id] = v
	if err := p.disturb(ctx, step, p.subjectsOf(v.id)); err != nil {
		return err
	}
	return p.mount(ctx, v, p.nodes[planned.Node])
}

func (p *player) createSet(ctx context.Context, id int) (err error) {
	v := &volume{id: id}
	if v.set, err = p.w.StatefulSet(ctx, p.class, p.larger(resource.Quantity{}), func(set *appsv1.StatefulSetSpec) {
		set.Template.Spec.Affinity = ops.OnOneOf(p.nodes[0])
	}); err != nil {
		return err
	}
	v.pods = []*ops.Pod{v.set.Member(0)}
	if err := v.pods[0].AwaitRunning(ctx); err != nil {
		return err
	}
	if v.claim, err = v.pods[0].Claim(ctx); err == nil {
		p.volumes[id] = v
	}
	return err
}

func (p *player) mount(ctx context.Context, v *volume, node string) error {
	pod, err := p.w.StartPod(ctx, ops.PodOptions{Claim: v.claim, Node: node, Restarts: true})
	if err != nil {
		return err
	}
	v.pods = append(v.pods, pod)
	return pod.AwaitRunning(ctx)
}

// unmount deletes that many of the oldest pods.
func (p *player) unmount(ctx context.Context, v *volume, count int) error {
	for _, pod := range v.pods[:count] {
		if err := pod.Delete(ctx); err != nil {
			return err
		}
	}
	if v.pods = v.pods[count:]; len(v.pods) > 0 || count == 0 {
		return nil
	}
	return p.expectDetached(ctx, v)
}

func (p *player) snapshot(ctx context.Context, v *volume, id int) error {
	taken, err := v.claim.StartSnapshot(ctx, snapshotv1.VolumeSnapshotContentDelete)
	if err != nil {
		return err
	}
	p.snapshots[id] = &snapshot{taken, v.capacity()}
	return taken.AwaitReady(ctx)
}

func (p *player) rebind(ctx context.Context, v *volume) (err error) {
	if err := errors.Join(p.unmount(ctx, v, len(v.pods)), v.object.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)); err != nil {
		return err
	}
	if err := v.claim.StartDeleting(ctx); err != nil {
		return err
	}
	if err := v.claim.AwaitGone(ctx); err != nil {
		return err
	}
	if v.claim, err = v.object.Claim(ctx, func(claim *corev1.PersistentVolumeClaim) { claim.Spec.VolumeName = v.object.Name }); err != nil {
		return err
	}
	if err := v.object.HandTo(ctx, v.claim); err != nil {
		return err
	}
	if _, err := v.claim.Volume(ctx); err != nil {
		return err
	}
	return v.object.SetPolicy(ctx, corev1.PersistentVolumeReclaimDelete)
}

func (p *player) delete(ctx context.Context, v *volume, await bool) error {
	if err := p.unmount(ctx, v, len(v.pods)); err != nil {
		return err
	}
	if err := v.claim.StartDeleting(ctx); err != nil || !await {
		return err
	}
	return p.expectVolumeGone(ctx, v)
}
