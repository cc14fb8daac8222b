package inside

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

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
	fixtures.Await(ctx, volume.Attachments).Should(BeEmpty())
	if t.Checks(capability.Calls, UnseenCalls) && t.Offers(capability.Staging) {
		// Without an attachment to wait for, this may still be to come.
		fixtures.Await(ctx, Calls(volume, "NodeUnstageVolume")).Should(ContainElement(HaveField("Node", pod.Node)), "the node should unstage the volume")
	}
	if !t.Checks(capability.Backend, UnseenAttachments) {
		return
	}
	Expect(fixtures.Now(ctx, volume.Backend().Get).AttachedTo).To(BeEmpty(), "the backend should have detached the volume")
	if t.Checks(capability.NodeAccess, UnseenNodes) {
		node := NodeOf(ctx, pod)
		for _, staged := range fixtures.Now(ctx, Calls(volume, "NodeStageVolume")) {
			Expect(fixtures.Now(ctx, node.Mounts(staged.StagingPath))).To(BeEmpty(), "the node should have unmounted the volume")
		}
		fixtures.Await(ctx, node.Loops(Handle(ctx, volume))).Should(BeEmpty(), "the node should have let go of the volume's device")
	}
}

// AwaitDeleted waits until the volume object has gone and, if the target lists them, the backend's volume too.
func AwaitDeleted(ctx context.Context, t *fixtures.Target, volume *fixtures.Volume) {
	GinkgoHelper()
	volume.AwaitGone(ctx)
	if t.Checks(fixtures.VolumeList, "the backend's volumes cannot be listed, so it was not checked that a deleted one has gone there") {
		fixtures.Await(ctx, volume.Backend().Exists).Should(BeFalse(), "the backend should no longer have volume %s", volume.Name)
	}
}
