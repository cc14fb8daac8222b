package upgrade

import (
	. "github.com/onsi/ginkgo/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("upgrade/drained", "A node that is drained, upgraded and uncordoned gives back every volume: a filesystem, a raw device, LUKS, NFS and a StatefulSet's",
	AcrossUpgrade.RestsOn("Kubernetes promises that a persistent volume keeps its data from one pod to the next."), func(ctx SpecContext, t *Target) {
		node := inside.Worker(ctx).Name
		By("starting a writer on each kind of volume")
		set := t.StatefulSetWith(ctx, inside.ClassForPinnedPods(ctx, t), inside.Size(t), func(set *appsv1.StatefulSetSpec) {
			set.Template.Spec.NodeSelector[corev1.LabelHostname] = node
		})
		member := &tenant{t: t, kind: "a StatefulSet's claim", pod: set.Member(0)}
		tenants := append(tenantsOfEachMode(ctx, t), member)
		if t.Checks(capability.Encryption, "the class cannot be told to make LUKS volumes, so none was tried") {
			class := t.Class(ctx, ClassOptions{Encrypted: true, StageSecret: t.Secret(ctx)})
			tenants = append(tenants, &tenant{t: t, kind: "LUKS", claim: inside.Claim(ctx, t, class, ClaimOptions{})})
		}
		export := t.NFSServerOn(ctx, inside.ControlPlane(ctx).Name).Volume(ctx, corev1.PersistentVolumeReclaimRetain)
		tenants = append(tenants, &tenant{t: t, kind: "NFS", claim: export.Claim(ctx)})
		runOn(ctx, node, tenants...)

		for upTo(ctx, target.Cordon) {
			if advance(ctx).Node.Name != node {
				continue
			}
			By("draining the node")
			drain(ctx, tenants...)
			stage := advance(ctx)
			By("starting the writers again")
			member.pod = set.Member(0)
			runOn(ctx, node, tenants...)
			audit(ctx, "Drained for "+stage.Version.Minor, tenants...)
		}
		t.Observe("every volume comes back with all of its data")
	})
