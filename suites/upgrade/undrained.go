package upgrade

import (
	"context"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/claimcheck/claimcheck/driver/inspect"
	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const movedStagingPath = Issue(versions.MovedStagingPath)

// mounts are the paths at which a kubelet has last had a volume staged and published, and the number of calls until then.
type mounts struct {
	staging, target string
	calls           int
}

func mountsOf(ctx SpecContext, each *tenant) (m mounts) {
	GinkgoHelper()
	calls := Now(ctx, each.volume.Backend().Calls)
	for _, call := range calls {
		if call.Method == "NodePublishVolume" {
			m = mounts{call.StagingPath, call.TargetPath, len(calls)}
		}
	}
	return m
}

// passControl mounts and releases a new volume on a node. Its kubelet has then got past whatever it had to do before.
func passControl(ctx SpecContext, t *Target, node string) {
	GinkgoHelper()
	control := inside.Claim(ctx, t, inside.ClassForPinnedPods(ctx, t), ClaimOptions{})
	inside.Leave(ctx, t, t.RunPodOn(ctx, node, control), control.Volume(ctx))
}

// stagedElsewhere reports whether the new kubelet has staged the volume at another path. An old kubelet makes no call for what is mounted.
func stagedElsewhere(ctx SpecContext, each *tenant, old mounts) bool {
	GinkgoHelper()
	calls := Now(ctx, each.volume.Backend().Calls)
	return slices.ContainsFunc(calls[min(old.calls, len(calls)):], func(call inspect.Call) bool {
		return call.Method == "NodeStageVolume" && call.StagingPath != old.staging
	})
}

// whatStays deletes the tenant's pod, and lists what is still there once the node has let go of another volume, whose pod went later.
func whatStays(ctx SpecContext, each *tenant, old mounts) (stays []string) {
	GinkgoHelper()
	each.writer.Stop(ctx)
	each.pod.StartDeleting(ctx)
	// If the driver refuses the second path, the kubelet first waits out its two minutes for the mount.
	Await(ctx, func(ctx context.Context) (bool, error) {
		pod, err := each.pod.Get(ctx)
		return apierrors.IsNotFound(err) || err == nil && pod.Status.ContainerStatuses[0].State.Running == nil, nil
	}).WithTimeout(pastMountWait(ctx)).Should(BeTrue(), "the kubelet should stop a deleted pod")
	passControl(ctx, each.t, each.pod.Node)
	if slices.ContainsFunc(Now(ctx, inside.Calls(each.volume, "NodeUnstageVolume")), func(call inspect.Call) bool { return call.StagingPath == old.staging }) {
		return nil
	}
	stays = []string{"the volume stays staged at its old path"}
	if _, err := each.pod.Get(ctx); !apierrors.IsNotFound(err) {
		stays = append(stays, "its pod stays Terminating")
	}
	if len(Now(ctx, each.volume.Attachments)) > 0 {
		stays = append(stays, "it stays attached")
	}
	return stays
}

// release makes the two calls that the old kubelet would have made.
func release(ctx SpecContext, each *tenant, old mounts) {
	GinkgoHelper()
	plugin := csi.NewNodeClient(inside.Tap(ctx).Dial(inside.Cluster(ctx).NodeSocket(each.pod.Node)))
	handle := inside.Handle(ctx, each.volume)
	// The new kubelet may be in the middle of a call of its own.
	Await(ctx, func(ctx context.Context) (bool, error) {
		_, err := plugin.NodeUnpublishVolume(ctx, &csi.NodeUnpublishVolumeRequest{VolumeId: handle, TargetPath: old.target})
		if err == nil {
			_, err = plugin.NodeUnstageVolume(ctx, &csi.NodeUnstageVolumeRequest{VolumeId: handle, StagingTargetPath: old.staging})
		}
		return true, err
	}).Should(BeTrue(), "the driver should unpublish and unstage the volume at its old paths")
	each.pod.AwaitGone(ctx)
	Await(ctx, each.volume.Attachments).Should(BeEmpty(), "a volume that no pod uses should be detached")
	each.pod = nil
}

// moveOff takes the tenants off a node whose kubelet is new, and reports whether that has stranded a volume.
func moveOff(ctx SpecContext, through string, tenants []*tenant, before []mounts, moved []bool) (stranded bool) {
	GinkgoHelper()
	for i, each := range tenants {
		if !moved[i] {
			drain(ctx, each)
			continue
		}
		if stays := whatStays(ctx, each, before[i]); len(stays) > 0 {
			stranded = true
			each.t.Record(through+", once the pod with "+each.kind+" is deleted", strings.Join(stays, "; "))
		}
		release(ctx, each, before[i])
	}
	return stranded
}

var _ = Spec("upgrade/undrained", "When a kubelet is upgraded under running pods, they keep their data, and their volumes can then move",
	AcrossUpgrade.Needs(capability.Tap).Meets(movedStagingPath).SeePull(74026).
		RestsOn("CSI promises that staging and publishing can be repeated with no effect, as a new kubelet does, and can then be undone."),
	func(ctx SpecContext, t *Target) {
		node, tenants := inside.Worker(ctx).Name, tenantsOfEachMode(ctx, t)
		elsewhere := node
		for _, other := range inside.Cluster(ctx).NodesSharingVolumes() {
			if other != node {
				elsewhere = other
			}
		}
		By("starting the writers")
		runOn(ctx, node, tenants...)

		observed := "running pods keep their data, and their volumes are released and mounted again"
		for upTo(ctx, target.NewKubelet) {
			var before []mounts
			for _, each := range tenants {
				before = append(before, mountsOf(ctx, each))
			}
			stage := advance(ctx)
			if stage.Node.Name != node {
				continue
			}
			through := "Undrained to " + stage.Version.Minor
			By("looking at the writers")
			passControl(ctx, t, node)
			var moved []bool
			for i, each := range tenants {
				moved = append(moved, stagedElsewhere(ctx, each, before[i]))
				if each.writer.Revive(ctx) {
					t.Record(through+", the container with "+each.kind, "restarted by the new kubelet")
				}
				each.expectTree(ctx)
			}
			audit(ctx, through, tenants...)

			By("moving the volumes")
			stranded := moveOff(ctx, through, tenants, before, moved)
			runOn(ctx, elsewhere, tenants...)
			audit(ctx, "Moved on "+stage.Version.Minor, tenants...)
			if stranded {
				observed = "running pods keep their data, but a filesystem is not released until it is unstaged at its old path by hand"
			}
			// A driver that does not stage has no path that could move.
			if t.Observe(observed); stranded || t.Offers(capability.Staging) {
				t.Judge(movedStagingPath, stranded)
			}
			if elsewhere != node && upTo(ctx, target.NewControlPlane) {
				drain(ctx, tenants...)
				runOn(ctx, node, tenants...)
			}
		}
	})
