package metrics

import (
	"context"
	"fmt"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube/metrics"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const (
	statsPrefix        = "kubelet_volume_stats_"
	missingVolumeStats = Issue(versions.MissingVolumeStats)
)

var statsNames = [...]string{"capacity_bytes", "available_bytes", "used_bytes", "inodes", "inodes_free", "inodes_used"}

// usage has the values of statsNames.
type usage struct{ Capacity, Available, Used, Inodes, InodesFree, InodesUsed int64 }

func usageOnPage(page metrics.Page, labels ...string) usage {
	value := func(i int) int64 { return page.Sum(statsPrefix+statsNames[i], labels...) }
	return usage{value(0), value(1), value(2), value(3), value(4), value(5)}
}

func usageInPod(ctx SpecContext, pod *Pod) usage {
	GinkgoHelper()
	var block, blocks, available, free, inodes, inodesFree int64
	_, err := fmt.Sscan(pod.Shell(ctx, `stat -f -c '%S %b %a %f %c %d' .`), &block, &blocks, &available, &free, &inodes, &inodesFree)
	Expect(err).NotTo(HaveOccurred())
	return usage{blocks * block, available * block, (blocks - free) * block, inodes, inodesFree, inodes - inodesFree}
}

// resemble leaves room for a filesystem's own housekeeping, and far less than the spec writes.
func resemble(u usage, inodes bool) OmegaMatcher {
	near := func(field string, value, slack int64) OmegaMatcher {
		return HaveField(field, BeNumerically("~", value, slack))
	}
	bytes := And(near("Capacity", u.Capacity, 0), near("Available", u.Available, 4<<20), near("Used", u.Used, 4<<20))
	if !inodes {
		return bytes
	}
	return And(bytes,
		near("Inodes", u.Inodes, u.Inodes/100), near("InodesUsed", u.InodesUsed, 2),
		WithTransform(func(seen usage) int64 { return seen.Inodes - seen.InodesFree }, BeNumerically("~", u.InodesUsed, 2)))
}

var _ = Spec("metrics/kubelet-volume-stats", "The six kubelet_volume_stats series are ALPHA, and follow what the pod writes",
	ChangedIn117.Needs(capability.VolumeStats, capability.KubeletMetrics).SeePull(84907).Meets(missingVolumeStats).Slow().
		RestsOn("CSI promises that NodeGetVolumeStats reports the usage of the volume."),
	func(ctx SpecContext, t *Target) {
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(resource.MustParse("1Gi")))
		pod := t.RunPod(ctx, claim)
		if !pod.HasQuota(ctx, claim.Volume(ctx).Capacity) {
			t.Unsupported("needs a volume with a filesystem of its own, since others write to a shared one; see capabilities.quota in the driver config")
		}
		node := kubelet(ctx, pod.Node)
		reported := func(page metrics.Page) usage {
			return usageOnPage(page, "namespace="+t.Namespace(), "persistentvolumeclaim="+claim.Name)
		}

		By("waiting until the kubelet's summary shows that it has measured the volume")
		summary := inside.Kubelet(ctx, pod.Node, "stats/summary")
		measured := regexp.MustCompile(`"pvcRef":\s*\{\s*"name":\s*"` + claim.Name + `",\s*"namespace":\s*"` + t.Namespace() + `"`)
		patience := inside.Cluster(ctx).Scale.Of(freshWithin)
		began := time.Now()
		Await(ctx, func(ctx context.Context) (bool, error) {
			text, err := summary(ctx)
			if err == nil && !measured.MatchString(text) && t.Tries(capability.VolumeStats) && time.Since(began) > patience*9/10 {
				t.Lacks(capability.VolumeStats, "the kubelet got no figures for the volume")
			}
			return measured.MatchString(text), err
		}).WithPolling(scrapeEvery).WithTimeout(patience).Should(BeTrue(), "the kubelet's summary should have the claim")
		missing := !Now(ctx, node.page).Has(statsPrefix + statsNames[0])
		if missing {
			t.Observe("the kubelet measures the volume, and serves none of its six series")
		}
		if t.Judge(missingVolumeStats, missing); missing {
			return
		}
		// CSI lets a driver report bytes alone.
		inodes := t.Offers(capability.ReferenceDriver) || baseline(ctx, node, reported, HaveField("Capacity", Not(BeZero()))).Inodes > 0
		if !inodes {
			t.Remark("the driver reports no inodes, so only the bytes were compared")
		}
		await(ctx, node, reported).Should(resemble(usageInPod(ctx, pod), inodes), "the series should agree with the empty volume")

		By("writing 64 MiB and 100 files")
		pod.Shell(ctx, `dd if=/dev/zero of=large bs=1M count=64 status=none; for n in $(seq 100); do : >"file-$n"; done; sync -f .`)
		await(ctx, node, reported).Should(resemble(usageInPod(ctx, pod), inodes), "the series should follow what the pod wrote")
		for _, name := range statsNames {
			node.expectAlpha(ctx, statsPrefix+name)
		}
		t.Observe("the six series are ALPHA, and agree with the filesystem before and after a write")
	})
