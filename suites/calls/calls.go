// Package calls holds the specs that watch and disturb a driver's CSI calls through the tap.
package calls

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/nfs"
	"github.com/claimcheck/claimcheck/internal/capability"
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
			l.rule.Methods = slices.DeleteFunc(slices.Clone(l.rule.Methods), func(method string) bool {
				return method == "NodePublishVolume" || method == "NodeStageVolume" || method == "NodeExpandVolume"
			})
			t.Remark("claimcheck's stand-in for the kernel's NFS client would die with the driver, so the node plugin was not killed while it had the volume mounted; give --vm cgroup-v2")
		}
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
