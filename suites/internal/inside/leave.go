package inside

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
)

// The remarks for what a target does not show.
const (
	UnseenCalls       = "the driver's calls cannot be seen, so they were not checked"
	UnseenAttachments = "the backend cannot be seen, so its attachments were not checked"
	UnseenNodes       = "the nodes cannot be read, so what is left on them was not checked"
)

// Leave deletes a pod, and sees its node let go of the volume. What the target does not show of that gets a remark.
func Leave(ctx context.Context, t *fixtures.Target, pod *fixtures.Pod, volume *fixtures.Volume) {
	GinkgoHelper()
	pod.Delete(ctx)
	AwaitDetached(ctx, t, volume)
	if t.Checks(capability.Calls, UnseenCalls) && t.Offers(capability.Staging) {
		// Without an attachment to wait for, this may still be to come.
		fixtures.Await(ctx, Calls(volume, "NodeUnstageVolume")).Should(ContainElement(HaveField("Node", pod.Node)), "the node should unstage the volume")
	}
	if t.Offers(capability.Backend) && t.Checks(capability.NodeAccess, UnseenNodes) {
		node := NodeOf(ctx, pod)
		for _, staged := range fixtures.Now(ctx, Calls(volume, "NodeStageVolume")) {
			Expect(fixtures.Now(ctx, node.Mounts(staged.StagingPath))).To(BeEmpty(), "the node should have unmounted the volume")
		}
		// Another driver may keep a device for as long as its volume.
		if t.Offers(capability.ReferenceDriver) {
			fixtures.Await(ctx, node.Loops(Handle(ctx, volume))).Should(BeEmpty(), "the node should have let go of the volume's device")
		}
	}
}

// AwaitDeleted waits until the volume object has gone and, if the target lists them, the backend's volume too.
func AwaitDeleted(ctx context.Context, t *fixtures.Target, volume *fixtures.Volume) {
	GinkgoHelper()
	volume.AwaitGone(ctx)
	if t.Checks(fixtures.VolumeList, "the backend's volumes cannot be listed, so it was not checked that a deleted one has gone there") {
		volume.Backend().AwaitDropped(ctx)
	}
}

// AwaitDetached waits until a volume that no pod uses is attached nowhere.
func AwaitDetached(ctx context.Context, t *fixtures.Target, volume *fixtures.Volume) {
	GinkgoHelper()
	fixtures.Await(ctx, volume.Attachments).Should(BeEmpty(), "a volume that no pod uses should be detached")
	if t.Checks(capability.Backend, UnseenAttachments) {
		Expect(fixtures.Now(ctx, volume.Backend().Get).AttachedTo).To(BeEmpty(), "the backend should have detached the volume")
	}
}

// Hold is the attachments of a volume in use, at one moment.
type Hold struct {
	t           *fixtures.Target
	volume      *fixtures.Volume
	attachments []types.UID
	releases    int
}

// HoldOf notes them, with the calls that have let go of the volume so far.
func HoldOf(ctx context.Context, t *fixtures.Target, volume *fixtures.Volume) Hold {
	GinkgoHelper()
	hold := Hold{t: t, volume: volume}
	for _, attachment := range fixtures.Now(ctx, volume.Attachments) {
		if attachment.DeletionTimestamp == nil {
			hold.attachments = append(hold.attachments, attachment.UID)
		}
	}
	if t.Checks(capability.Calls, UnseenCalls) {
		for _, call := range fixtures.Now(ctx, volume.Backend().Calls) {
			if slices.Contains([]string{"ControllerUnpublishVolume", "NodeUnstageVolume", "NodeUnpublishVolume"}, call.Method) {
				hold.releases++
			}
		}
	}
	return hold
}

// ExpectUnbroken fails if the volume has been detached or unmounted since, even for a moment.
func (h Hold) ExpectUnbroken(ctx context.Context) {
	GinkgoHelper()
	now := HoldOf(ctx, h.t, h.volume)
	Expect(now.attachments).To(Equal(h.attachments), "volume %s is in use, and should keep its attachment", h.volume.Name)
	Expect(now.releases-h.releases).To(BeZero(), "volume %s is in use, and the driver should get no call to unpublish or unstage it", h.volume.Name)
}
