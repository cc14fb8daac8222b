package reclaim

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const recyclerArguments = Issue(versions.RecyclerArguments)

// overflow makes files whose names are a twentieth more than the kernel takes as arguments, and shows that they are.
// The kernel takes a quarter of the stack, at most 6 MiB, and a name costs its 255 letters, an end and a pointer.
const overflow = `stack=$(ulimit -s); [ "$stack" != unlimited ] && [ "$stack" -le 24576 ] || stack=24576
long=$(printf %0250d 0)
for n in $(seq 10000 $((10000 + stack * 1024 / 4 * 21 / 20 / 264))); do : >"$long$n"; done
if /bin/true * 2>/dev/null; then echo "the names fit on a command line" >&2; exit 1; fi`

// It runs alone, since it holds the recycler for thousands of round trips, which a busy cluster makes many times slower.
var _ = Spec("reclaim/nfs-recycle-many-files", "The built-in recycler empties an export whose file names overflow a command line",
	InTheField.Needs(NFSExport, ClusterWide).Meets(recyclerArguments).Alone(), func(ctx SpecContext, t *Target) {
		By("recycling an export with one long file name, which shows that the recycler works")
		server := t.NFSServer(ctx)
		count := func() string { return server.Shell(ctx, `find . -type f | wc -l`) }
		volume := server.Volume(ctx, corev1.PersistentVolumeReclaimRecycle)
		done := t.TakeRecycler(ctx)
		release := func() {
			GinkgoHelper()
			claim := volume.Claim(ctx)
			claim.Volume(ctx)
			Await(ctx, volume.Get).Should(HavePhase(corev1.VolumeBound))
			claim.Delete(ctx)
			Await(ctx, volume.Get).ShouldNot(HavePhase(corev1.VolumeBound))
		}
		server.Shell(ctx, `: >"$(printf %0255d 0)"`)
		release()
		Await(ctx, volume.Get).Should(HavePhase(corev1.VolumeAvailable))
		Expect(count()).To(Equal("0"), "the recycler should remove a single file")

		By("filling the export with long file names, and releasing its volume again")
		server.Shell(ctx, overflow)
		before := count()
		release()
		// The recycler's own deadline is five minutes.
		Await(ctx, volume.Get).WithTimeout(inside.Cluster(ctx).Scale.Of(5 * time.Minute)).Should(Or(HavePhase(corev1.VolumeAvailable), HavePhase(corev1.VolumeFailed)))
		if Now(ctx, volume.Get).Status.Phase == corev1.VolumeAvailable {
			done()
			Expect(count()).To(Equal("0"), "the files that are left")
			t.Observe("the recycler empties the export")
			t.Judge(recyclerArguments, false)
			return
		}

		By("stopping the controller from trying again")
		volume.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)
		t.AwaitBinder(ctx)
		pods, recycler := inside.API(ctx).CoreV1().Pods(metav1.NamespaceDefault), space.RecyclerName(Now(ctx, volume.Get))
		Await(ctx, func(ctx context.Context) (bool, error) {
			_, err := pods.Get(ctx, recycler, metav1.GetOptions{})
			return apierrors.IsNotFound(err), nil
		}).Should(BeTrue(), "the recycler's pod should go")
		done()
		Await(ctx, volume.Events).Should(HaveEvent("VolumeFailedRecycle", "pod failed"))
		Expect(count()).To(Equal(before), "a command that never started removes no file")
		t.Observe("the recycler fails, and leaves every file")
		t.Judge(recyclerArguments, true)
	})
