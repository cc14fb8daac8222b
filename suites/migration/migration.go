package migration

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const gceZoneKey = "topology.gke.io/zone"

func (c cloud) servesInTreeVolumes(ctx SpecContext, t *Target) {
	c.awaitMigrated(ctx, t)
	By("using an in-tree volume")
	old := c.newDisk(ctx, t, "")
	volume := old.inTreeVolume(ctx, t, nil)
	pod := t.RunPod(ctx, volume.Claim(ctx))
	old.expectServes(ctx, pod)
	Expect(Now(ctx, volume.Attachments)).To(And(BeAttachedTo(pod.Node), HaveEach(HaveField("Spec.Attacher", c.driver))))
	Expect(Now(ctx, volume.Get).Spec.CSI).To(BeNil(), "the translation should not be stored")

	By("using a claim from a CSI class beside it")
	beside := c.newDisk(ctx, t, "")
	beside.expectServes(ctx, t.RunPodOn(ctx, pod.Node, beside.claim))
	old.leave(ctx, pod)

	when := "once its gate is on"
	if inside.Cluster(ctx).Version.Has(c.feature) {
		when = "by default"
	}
	t.Observe("an in-tree volume is served by " + c.driver + " " + when)
}

var _ = Spec("migration/gce-pd", "An in-tree gcePersistentDisk volume is served by pd.csi.storage.gke.io",
	migrates.SeePull(85231), gce.servesInTreeVolumes)

var _ = Spec("migration/aws-ebs", "An in-tree awsElasticBlockStore volume is served by ebs.csi.aws.com",
	migrates.Follows(Feature(aws.feature)).SeePull(85237), aws.servesInTreeVolumes)

var _ = Spec("migration/inline-staging-paths", "Inline volumes of one name on different disks are staged apart",
	migrates.SeePull(84754).Slow(), func(ctx SpecContext, t *Target) {
		node := t.Nodes()[0]
		for _, c := range []cloud{gce, aws} {
			c.awaitMigrated(ctx, t)
			By("running two pods on one node, each with its own disk under the same volume name")
			disks := [2]disk{c.newDisk(ctx, t, ""), c.newDisk(ctx, t, "")}
			var pods [2]*Pod
			for i, d := range disks {
				pods[i] = t.StartPod(ctx, PodOptions{Node: node, Inline: c.inline(d.name, false)})
			}
			var stagedAt [2]string
			for i, d := range disks {
				Expect(pods[i].AwaitRunning(ctx).Files(ctx)).To(BeEmpty(), "a new disk should have none of the other's files")
				d.expectServes(ctx, pods[i])
				stagedAt[i] = Now(ctx, inside.Calls(d.volume, "NodeStageVolume"))[0].StagingPath
			}
			Expect(stagedAt[0]).NotTo(Equal(stagedAt[1]))
		}
		t.Observe("each inline disk has its own staging path and its own data")
	})

var _ = Spec("migration/inline-read-only", "A read-only inline GCE disk is attached to two nodes at once",
	migrates.Needs(TwoNodes).SeePull(84809).Slow(), func(ctx SpecContext, t *Target) {
		gce.awaitMigrated(ctx, t)
		By("filling a disk")
		d := gce.newDisk(ctx, t, "")
		writer := t.RunPod(ctx, d.claim)
		data := writer.WriteTree(ctx)
		d.leave(ctx, writer)
		earlier := len(Now(ctx, inside.Calls(d.volume, "ControllerPublishVolume")))

		By("reading it on two nodes")
		var readers []*Pod
		for _, node := range t.Nodes()[:2] {
			readers = append(readers, t.StartPod(ctx, PodOptions{Node: node, Inline: gce.inline(d.name, true)}))
		}
		for _, reader := range readers {
			reader.AwaitRunning(ctx).ExpectTree(ctx, data, "each reader should find the disk's data")
			Expect(reader.Mount(ctx).Options).To(ContainElement("ro"))
		}
		Expect(Now(ctx, d.attachedTo)).To(ConsistOf(t.Nodes()[:2]))
		Expect(Now(ctx, inside.Calls(d.volume, "ControllerPublishVolume"))[earlier:]).To(HaveEach(HaveField("AccessMode", "MULTI_NODE_READER_ONLY")))
		t.Observe("a read-only inline disk is attached to two nodes as ReadOnlyMany, and both read it")
	})

var _ = Spec("migration/topology", "A volume with only an in-tree zone label is used in that zone, on nodes that have only the CSI key",
	migrates.Needs(capability.Topology).SeePull(83394), func(ctx SpecContext, t *Target) {
		gce.awaitMigrated(ctx, t)
		nodes := inside.Cluster(ctx).NodesApart()
		home, err := inside.API(ctx).CoreV1().Nodes().Get(ctx, nodes[1], metav1.GetOptions{})
		Expect(home, err).To(HaveField("ObjectMeta.Labels", And(
			HaveKey(gceZoneKey), Not(HaveKey(corev1.LabelTopologyZone)), Not(HaveKey(corev1.LabelFailureDomainBetaZone)))))

		By("making an in-tree volume with a zone label and no node affinity")
		d := gce.newDisk(ctx, t, home.Labels[gceZoneKey])
		claim := d.inTreeVolume(ctx, t, map[string]string{corev1.LabelFailureDomainBetaZone: home.Labels[gceZoneKey]}).Claim(ctx)

		By("asking for it in the other zone")
		astray := t.StartPod(ctx, PodOptions{Claim: claim, Node: nodes[0]})
		inside.AwaitUnschedulable(ctx, astray, "volume node affinity conflict", "PersistentVolume's node affinity")
		astray.Delete(ctx)

		By("leaving the choice to the scheduler")
		pod := t.RunPod(ctx, claim)
		Expect(pod.Node).To(Equal(home.Name))
		d.expectServes(ctx, pod)
		d.leave(ctx, pod)
		t.Observe("the in-tree zone is translated to the CSI key, and keeps pods to that zone")
	})
