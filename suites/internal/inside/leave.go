package inside

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
)

// Leave deletes a pod, and sees its node let go of the volume as far as the target shows that.
func Leave(ctx context.Context, t *fixtures.Target, pod *fixtures.Pod, volume *fixtures.Volume) {
	GinkgoHelper()
	pod.Delete(ctx)
	fixtures.Await(ctx, volume.Attachments).Should(BeEmpty())
	// Another driver need not stage a volume, or attach it.
	if !t.Offers(capability.ReferenceDriver) {
		return
	}
	Expect(fixtures.Now(ctx, Calls(volume, "NodeUnstageVolume"))).To(ContainElement(HaveField("Node", pod.Node)))
	Expect(fixtures.Now(ctx, volume.Backend().Get).AttachedTo).To(BeEmpty(), "the backend should have detached the volume")
	if t.SeesNodes() {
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
	if t.Offers(fixtures.VolumeList) {
		fixtures.Await(ctx, volume.Backend().Exists).Should(BeFalse(), "the backend should no longer have volume %s", volume.Name)
	}
}
