package snapshot

import (
	"context"
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/ops"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const groupProposal = "https://github.com/kubernetes/enhancements/issues/3476"

// countInBoth writes each number to the first volume and then to the second, each time to the disk, until a file says stop.
const countInBoth = `put() { printf '%08d' "$count" | dd of="$1/count" conv=notrunc,fsync status=none; }
count=1; put .; put "$1"; sync . "$1"
(while [ ! -e /dev/shm/stop ]; do count=$((count + 1)); put .; put "$1"; sleep 0.25; done) </dev/null >/dev/null 2>&1 &`

func countIn(ctx SpecContext, pod *Pod) int {
	GinkgoHelper()
	count, err := strconv.Atoi(pod.Shell(ctx, `cat count`))
	Expect(err).NotTo(HaveOccurred(), "the volume should have the number that was synced to it")
	return count
}

var _ = Spec("snapshot/group", "A group snapshot of two claims restores both from one moment",
	AnyDriver.Needs(VolumeSnapshots, capability.GroupSnapshots).Slow().See(groupProposal).
		RestsOn("CSI promises that a group snapshot keeps the order of writes across its volumes, or fails."),
	func(ctx SpecContext, t *Target) {
		By("writing to two volumes, and counting in both")
		class := inside.ClassForPinnedPods(ctx, t)
		claims := []*Claim{inside.Claim(ctx, t, class, ClaimOptions{}), inside.Claim(ctx, t, class, ClaimOptions{})}
		pod := t.RunPodWith(ctx, PodOptions{Claim: claims[0], More: claims[1:]})
		trees := []Tree{pod.WriteTree(ctx), pod.Other(0).WriteTree(ctx)}
		pod.Shell(ctx, countInBoth, ops.MorePath(0))

		By("taking a group snapshot meanwhile")
		members := t.StartGroup(ctx, t.GroupClass(ctx, false), claims...).Members(ctx)
		var restores []*Claim
		for i, member := range members {
			restores = append(restores, t.ClaimWith(ctx, class, claims[i].Volume(ctx).Capacity, ClaimOptions{RestoreOf: member}))
		}

		By("restoring both")
		restored := t.RunPodWith(ctx, PodOptions{Claim: restores[0], More: restores[1:], Node: pod.Node})
		for i, view := range []*Pod{restored, restored.Other(0)} {
			view.ExpectTree(ctx, trees[i], "each restored volume should have its own source's data")
		}
		first, second := countIn(ctx, restored), countIn(ctx, restored.Other(0))
		if first != second && first != second+1 {
			Fail(fmt.Sprintf("The volumes should be of one moment, and the first has counted to %d and the second to %d.", first, second))
		}
		Await(ctx, func(context.Context) (int, error) { return countIn(ctx, pod), nil }).Should(BeNumerically(">", first), "the count should have gone on past the snapshot")
		pod.Shell(ctx, `touch /dev/shm/stop`)
		t.Observe("both volumes of a group are restored from one moment")
	})

var _ = Spec("snapshot/group-default-class", "A group snapshot that names no class gets its driver's default one, if there is exactly one",
	AnyDriver.Needs(VolumeSnapshots, capability.GroupSnapshots, capability.OwnCluster, ClusterWide).See(groupProposal).
		RestsOn("CSI promises that a group snapshot has a snapshot of each of its volumes."),
	func(ctx SpecContext, t *Target) {
		classes, err := inside.API(ctx).Groups.VolumeGroupSnapshotClasses().List(ctx, metav1.ListOptions{})
		Expect(err).NotTo(HaveOccurred())
		for _, class := range classes.Items {
			if class.Driver == inside.Cluster(ctx).Class.Provisioner && class.Annotations[kube.DefaultGroupClass] == "true" {
				t.Unsupported("needs a driver with no default group snapshot class, and " + class.Name + " is one")
			}
		}
		class := inside.ClassForPinnedPods(ctx, t)
		claims := []*Claim{inside.Claim(ctx, t, class, ClaimOptions{}), inside.Claim(ctx, t, class, ClaimOptions{})}
		t.RunPodWith(ctx, PodOptions{Claim: claims[0], More: claims[1:]})
		expectRefusal := func(saying string) {
			GinkgoHelper()
			group := t.StartGroup(ctx, "", claims...)
			Await(ctx, group.Get).Should(WithTransform(kube.Summarize, MatchRegexp(saying)), "the group snapshot should be refused")
			group.Delete(ctx)
		}

		By("asking with no default class")
		t.GroupClass(ctx, false)
		expectRefusal(`cannot find default`)

		By("asking with one")
		only := t.GroupClass(ctx, true)
		group := t.StartGroup(ctx, "", claims...)
		group.Members(ctx)
		Expect(Now(ctx, group.Get).Spec.VolumeGroupSnapshotClassName).To(HaveValue(Equal(only)))

		By("asking with two")
		t.GroupClass(ctx, true)
		// The controller hears of classes in order, so its use of a later one shows that it knows both defaults.
		t.StartGroup(ctx, t.GroupClass(ctx, false), claims...).Members(ctx)
		expectRefusal(`2 default`)
		t.Observe("one default class is taken, and none or two are an error")
	})
