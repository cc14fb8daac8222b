package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/ops"
	"github.com/claimcheck/claimcheck/internal/soak/model"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

const (
	// settling is for what the driver has already reported as done.
	settling = 15 * time.Second
	// CSI does not promise that a new device is zeroed, so each written one gets a mark, behind its tree's first piece.
	writeMark = `echo claimcheck-soak | dd of="$1" bs=512 seek=256 conv=notrunc,fsync status=none`
	findMark  = `if [ -b "$1" ]; then uncached "$1" count=1 | grep -c claimcheck-soak; else ls -d ` + ops.TreeFolder + ` | wc -l; fi 2>/dev/null || true`
)

// inPod keeps a restart of the kubelet from cutting a command off. An error of the command itself breaks the check.
func (p *player) inPod(check Check, command func() error) error {
	p.restarts.kubelet.RLock()
	defer p.restarts.kubelet.RUnlock()
	err := command()
	if err == nil {
		p.held(check)
	} else if !errors.As(err, new(Broken)) && !errors.Is(err, kube.ErrStreamLost) && !errors.As(err, new(ops.Stopped)) && !errors.As(err, new(*url.Error)) {
		return Broken{check, err.Error()}
	}
	return err
}

func (p *player) write(ctx context.Context, v *volume, content int) error {
	pod := v.pods[len(v.pods)-1]
	return p.inPod(DataKept, func() (err error) {
		if p.trees[content], err = pod.WriteTree(ctx); err == nil && pod.Block {
			_, err = pod.Shell(ctx, writeMark, pod.Device)
		}
		return err
	})
}

// expect holds a mounted volume against the model, in each of its pods. A pod that has just written has read its data back already.
// The data comes first, since a pod with the wrong thing mounted has the wrong size too.
func (p *player) expect(ctx context.Context, v *volume, promised model.Object, written bool) error {
	pods := v.pods
	if written {
		pods = pods[:len(pods)-1]
	} else if err := v.claim.AwaitResized(ctx, pods[0]); err != nil {
		return err
	}
	for _, pod := range pods {
		if err := p.expectContent(ctx, v.id, pod, promised); err != nil {
			return err
		}
	}
	if written {
		return nil
	}
	return p.expectSize(ctx, v)
}

func (p *player) expectContent(ctx context.Context, id int, pod *ops.Pod, promised model.Object) error {
	if promised.Content == 0 {
		return p.inPod(DataPrivate, func() error {
			found, err := pod.Shell(ctx, findMark, pod.Device)
			if err == nil && found != "0" {
				return broken(DataPrivate, "Nothing was written to volume %d, and pod %s finds another volume's data in it.", id, pod.Name)
			}
			return err
		})
	}
	check, should := DataKept, "Volume %d should have what was last written and synced, and:\n%s"
	if promised.Copied {
		check, should = CopiesTrue, "Volume %d should have the data that its source had when it was copied, and:\n%s"
	}
	return p.inPod(check, func() error {
		found, err := pod.Compare(ctx, p.trees[promised.Content])
		if err == nil && len(found.Differences) > 0 {
			return broken(check, should, id, found)
		}
		return err
	})
}

// expectSize passes a filesystem that reports no size, which has none to be held to.
func (p *player) expectSize(ctx context.Context, v *volume) (err error) {
	pod := v.pods[0]
	if v.object, err = v.claim.Volume(ctx); err != nil {
		return err
	}
	capacity := v.capacity()
	measure, least, what := pod.FilesystemSize, ops.LeastFilesystem(capacity), "filesystem"
	if pod.Block {
		measure, least, what = pod.DeviceSize, capacity.Value(), "device"
	}
	// A node that has no part in growth may see it late.
	for until := time.Now().Add(p.cluster.UsualWait()); ; poll.NextPause(ctx)(ctx) {
		final := p.cluster.Offers(capability.NodeExpansion) || err != nil && p.nodeHasGrown(ctx, pod)
		err = p.inPod(SizesReal, func() error {
			size, err := measure(ctx)
			if err == nil && size < least && (size > 0 || pod.Block) {
				return broken(SizesReal, "Volume %d has %s.", v.id, fmt.Sprintf("%s, and the %s in its pod has %s", &capacity, what, ops.ByteCount(size)))
			}
			return err
		})
		if !errors.As(err, new(Broken)) || final || time.Now().After(until) || ctx.Err() != nil {
			return err
		}
	}
}

// nodeHasGrown reports whether the kubelet has told the pod that the driver's part on the node is done.
func (p *player) nodeHasGrown(ctx context.Context, pod *ops.Pod) bool {
	events, err := p.w.Events(ctx, p.w.Space.Name, "reason=FileSystemResizeSuccessful,involvedObject.uid="+string(pod.UID))
	return err == nil && len(events) > 0
}

// expectNone waits until left lists nothing. subject starts the sentence that says otherwise.
func (p *player) expectNone(ctx context.Context, limit time.Duration, subject string, left func(context.Context) ([]string, error)) error {
	limited, cancel := poll.Within(ctx, p.cluster.Scale.Of(limit))
	defer cancel()
	var found []string
	var err error
	if poll.Until(limited, subject, func() error {
		if found, err = left(ctx); len(found) > 0 {
			return errors.New("something is left")
		}
		return err
	}) == nil {
		p.held(NothingLeft)
		return nil
	} else if err != nil {
		return err
	}
	return Broken{NothingLeft, subject + ":\n  " + strings.Join(found, "\n  ")}
}

func (p *player) expectDetached(ctx context.Context, v *volume) error {
	subject := fmt.Sprintf("Volume %d has no pod, and is still attached to", v.id)
	if err := p.expectNone(ctx, config.UsualWait, subject, func(ctx context.Context) (nodes []string, err error) {
		attachments, err := p.w.Attachments(ctx, v.object.Name)
		for _, attachment := range attachments {
			nodes = append(nodes, attachment.Spec.NodeName)
		}
		return nodes, err
	}); err != nil || !p.cluster.Offers(capability.Backend) {
		return err
	}
	return p.expectNone(ctx, settling, subject+", in the backend", p.inBackend(func(ctx context.Context, backend *inspect.Client) ([]string, error) {
		held, err := backend.Volume(ctx, p.w.Provisioned[v.object.Name])
		return cmp.Or(held, &inspect.Volume{}).AttachedTo, err
	}))
}

// inBackend keeps a restart of the driver from cutting a question to it off.
func (p *player) inBackend(ask func(context.Context, *inspect.Client) ([]string, error)) func(context.Context) ([]string, error) {
	return func(ctx context.Context) ([]string, error) {
		p.restarts.driver.RLock()
		defer p.restarts.driver.RUnlock()
		return ask(ctx, inspect.NewClient(p.w.Client))
	}
}

func (p *player) expectVolumeGone(ctx context.Context, v *volume) error {
	if err := v.object.AwaitGone(ctx); err != nil {
		return err
	}
	delete(p.volumes, v.id)
	subject, handle := fmt.Sprintf("Volume %d was deleted, and ", v.id), p.w.Provisioned[v.object.Name]
	var err error
	if p.cluster.Offers(capability.Backend) {
		// By the name too, since a call that was repeated may have made a second volume.
		err = p.expectNone(ctx, settling, subject+"the backend still has", p.inBackend(func(ctx context.Context, backend *inspect.Client) (ids []string, err error) {
			all, err := backend.Volumes(ctx)
			for _, held := range all {
				if held.ID == handle || strings.Contains(held.Name, v.object.Name) {
					ids = append(ids, held.ID)
				}
			}
			return ids, err
		}))
	} else if p.cluster.Offers(capability.VolumeList) {
		err = p.expectNone(ctx, config.UsualWait, subject+"the backend still lists", func(ctx context.Context) ([]string, error) {
			if held, err := p.w.InBackend(ctx, v.object.Name, handle); !held {
				return nil, err
			}
			return []string{handle}, nil
		})
	}
	for _, name := range slices.Compact(slices.Clone(p.nodes[:])) {
		if err == nil && p.cluster.Offers(capability.NodeAccess) {
			// Without an attachment to wait for, the node may still be unstaging.
			err = p.expectNone(ctx, 2*settling, subject+"node "+name+" still has", func(ctx context.Context) ([]string, error) {
				return node.Node{Name: name}.Traces(ctx, node.NamesInPaths(v.object.Name, v.object.Spec))
			})
		}
	}
	return err
}

func (p *player) expectSnapshotGone(ctx context.Context, id int) error {
	taken := p.snapshots[id]
	delete(p.snapshots, id)
	if err := taken.AwaitGone(ctx); err != nil {
		return err
	}
	subject := fmt.Sprintf("Snapshot %d was deleted, and ", id)
	if err := p.expectNone(ctx, config.UsualWait, subject+"there still is", func(ctx context.Context) ([]string, error) {
		if has, err := taken.HasContent(ctx); !has {
			return nil, err
		}
		return []string{"its VolumeSnapshotContent"}, nil
	}); err != nil || !p.cluster.Offers(capability.Backend) {
		return err
	}
	return p.expectNone(ctx, settling, subject+"the backend still has", p.inBackend(func(ctx context.Context, backend *inspect.Client) ([]string, error) {
		if held, err := backend.Snapshot(ctx, taken.Handle); held == nil {
			return nil, err
		}
		return []string{taken.Handle}, nil
	}))
}

// expectAllGone is for the deletions that a driver was free to put off, and for a StatefulSet's volume.
func (p *player) expectAllGone(ctx context.Context) error {
	for _, v := range p.volumes {
		if v.set != nil {
			v.pods = nil
			if err := errors.Join(v.set.Delete(ctx), v.claim.StartDeleting(ctx)); err != nil {
				return err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.volumes)) {
		if err := p.expectVolumeGone(ctx, p.volumes[id]); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.snapshots)) {
		if err := p.expectSnapshotGone(ctx, id); err != nil {
			return err
		}
	}
	return nil
}
