// Package limits holds the specs on how many volumes a node takes.
package limits

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// It fills a node, so it runs alone, and best where the limit is low.
var _ = Spec("limits/node-volume-limit", "A pod that would pass the driver's limit in CSINode waits until another leaves",
	ChangedIn117.Needs(capability.VolumeLimit, ClusterWide).Alone().BestInProfile("migration").SeePull(83568), func(ctx SpecContext, t *Target) {
		cluster := inside.Cluster(ctx)
		node, class := cluster.Worker().Name, inside.ClassForPinnedPods(ctx, t)
		if profile, _ := versions.ProfileNamed(cluster.Profile); profile.VolumeLimit > 0 {
			Expect(cluster.VolumeLimit).To(Equal(profile.VolumeLimit), "CSINode should show the limit that the driver was installed with")
		}
		attachments, err := inside.API(ctx).StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
		Expect(err).NotTo(HaveOccurred())
		for _, attachment := range attachments.Items {
			if attachment.Spec.NodeName == node && attachment.Spec.Attacher == cluster.Class.Provisioner && attachment.DeletionTimestamp == nil {
				t.Unsupported("needs a node with none of the driver's volumes; move those on " + node + ", or name another as workload.node in the driver config")
			}
		}
		start := func() *Pod {
			return t.StartPod(ctx, PodOptions{Node: node, Claim: t.Claim(ctx, class, t.Size(resource.MustParse("1Gi")))})
		}

		By("filling a node up to the limit in its CSINode")
		var pods []*Pod
		for range cluster.VolumeLimit {
			pods = append(pods, start())
		}
		for _, pod := range pods {
			pod.AwaitRunning(ctx)
		}

		By("asking for one volume more")
		extra := start()
		inside.AwaitUnschedulable(ctx, extra, "exceed max volume count")
		Expect(Now(ctx, extra.Get).Spec.NodeName).To(BeEmpty())

		By("making room")
		pods[0].Delete(ctx)
		data := extra.AwaitRunning(ctx).WriteRandom(ctx)
		Expect(extra.Read(ctx)).To(Equal(data))
		t.Observe("the pod that would pass the limit stays unscheduled until another leaves")
	})
