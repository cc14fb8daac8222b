// Package calls holds the specs that watch and disturb a driver's CSI calls through the tap.
package calls

import (
	"context"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/nfs"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/tap"
	"github.com/claimcheck/claimcheck/internal/tap/judge"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const (
	csiSpec    = "https://github.com/container-storage-interface/spec/blob/master/spec.md"
	idempotent = "CSI demands that every call which changes a volume or a snapshot is idempotent"
)

var tapped = ThroughTheTap.Needs(capability.Tap).See(csiSpec)

var _ = Spec("calls/repeated", "Every call that has to be idempotent is sent twice, with the same outcome",
	tapped.Slow().RestsOn(idempotent+": sent again, it MUST reply OK, and make nothing new."),
	func(ctx SpecContext, t *Target) {
		newLife(ctx, t, tap.Repeat).live(ctx)
		t.Observe("each call of a volume's life succeeds again when it is repeated")
	})

var _ = Spec("calls/reply-lost", "Each reply is lost once, and there is one volume in the end, and then none",
	tapped.Slow().RestsOn(idempotent+", since any call may time out and be tried again."),
	func(ctx SpecContext, t *Target) {
		newLife(ctx, t, tap.LoseReply).live(ctx)
		t.Observe("a volume lives its whole life although each reply is lost once")
	})

var _ = Spec("calls/overlapping", "Each call arrives together with its twin, and nothing is made twice",
	tapped.Slow().RestsOn(idempotent+", and allows an orchestrator that has lost its state to send two at once."),
	func(ctx SpecContext, t *Target) {
		if refusals := judge.Ungraceful(newLife(ctx, t, tap.Twin).live(ctx)); len(refusals) > 0 {
			t.Record("Twins refused with another code than Aborted", strings.Join(refusals, ", "))
		}
		t.Observe("twin calls make one volume, and leave its data intact")
	})

var _ = Spec("calls/driver-killed", "The driver is killed between each request and its reply, and the volume's life completes",
	tapped.Disruptive().RestsOn(idempotent+", so that one which is tried again continues where it left off."),
	func(ctx SpecContext, t *Target) {
		l := newLife(ctx, t, tap.Kill)
		if mountsDieWithDriver(ctx, t, l.class) {
			whileMounted := []string{"NodeStageVolume", "NodePublishVolume", "NodeExpandVolume"}
			l.rule.Methods = slices.DeleteFunc(slices.Clone(l.rule.Methods), func(method string) bool { return slices.Contains(whileMounted, method) })
			t.Remark("claimcheck's stand-in for the kernel's NFS client would die with the driver, so the node plugin was not killed while it had the volume mounted; give --vm cgroup-v2")
		}
		defer promptForDriver(ctx)()
		l.live(ctx)
		t.Observe("a volume lives its whole life, with its data, although the driver is killed in each call")
	})

// mountsDieWithDriver tries a volume, on a host that lacks the kernel's NFS client.
func mountsDieWithDriver(ctx SpecContext, t *Target, class string) bool {
	GinkgoHelper()
	if inside.Cluster(ctx).Environment.NFSClient != "fuse" || t.Offers(capability.ReferenceDriver) {
		return false
	}
	By("seeing how the driver mounts a volume")
	claim := t.Claim(ctx, class, t.Size(size))
	pod := t.RunPod(ctx, claim)
	volume, kind := claim.Volume(ctx), pod.Shell(ctx, `awk -v dir="$PWD" '$2 == dir { print $3 }' /proc/mounts`)
	inside.Leave(ctx, t, pod, volume)
	claim.Delete(ctx)
	volume.AwaitGone(ctx)
	return kind == nfs.FUSEType
}

// promptForDriver has the kubelets look at the driver's pods until stop is called. A kubelet lists its containers once a second,
// so it can miss both the start and the death of one that is killed in its first call, and would then wait for its periodic sync.
func promptForDriver(ctx context.Context) (stop func()) {
	GinkgoHelper()
	cluster, api := inside.Cluster(ctx), inside.API(ctx).CoreV1()
	ctx, stop = context.WithCancel(ctx)
	if cluster.StockTiming {
		return stop
	}
	// A prompt that fails costs only time.
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, group := range cluster.Config.DriverPods {
			pods, err := api.Pods(group.Namespace).List(ctx, metav1.ListOptions{LabelSelector: group.Selector})
			for i := 0; err == nil && i < len(pods.Items); i++ {
				_, _ = api.Pods(group.Namespace).Patch(ctx, pods.Items[i].Name, types.MergePatchType, space.Prompt(pods.Items[i].UID), metav1.PatchOptions{})
			}
		}
	}, 3*time.Second)
	return stop
}
