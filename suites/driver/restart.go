package driver

import (
	. "github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/nfs"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("driver/survives-restart", "After the driver's pods are killed, running pods keep their data, and provision, mount, expand and delete work",
	InTheField.Needs(CSIDriver, capability.DriverPods).Disruptive().
		RestsOn("Kubernetes promises that a persistent volume keeps its data while a pod uses it, and that a driver goes on with its volumes after a restart."),
	func(ctx SpecContext, t *Target) {
		By("writing to two volumes, and leaving one in use")
		class, start := t.Class(ctx, ClassOptions{UsualExpandSecret: true}), t.SizeWithRoom(size)
		used, idle := t.Claim(ctx, class, start), t.Claim(ctx, class, start)
		writer := t.StartPod(ctx, PodOptions{Claim: idle})
		pod := t.RunPod(ctx, used)
		data, idleData := pod.WriteTree(ctx), writer.AwaitRunning(ctx).WriteTree(ctx)
		if pod.Mount(ctx).Filesystem == nfs.FUSEType {
			t.Unsupported("needs the kernel's NFS client, since claimcheck's stand-in for it would die with the driver's pod; give --vm cgroup-v2")
		}
		volume := used.Volume(ctx)
		quota := pod.HasQuota(ctx, volume.Capacity)
		inside.Leave(ctx, t, writer, idle.Volume(ctx))

		var snapshot *Snapshot
		if t.Offers(VolumeSnapshots) {
			snapshot = idle.Snapshot(ctx)
		}

		By("killing the driver's pods")
		t.KillDriver(ctx)
		pod.ExpectTree(ctx, data, "a running pod should keep its data")
		data = pod.WriteTree(ctx)

		By("mounting the idle volume")
		t.RunPod(ctx, idle).ExpectTree(ctx, idleData, "an idle volume should keep its data")

		By("provisioning a new one")
		t.RunPod(ctx, t.Claim(ctx, class, start)).WriteTree(ctx)
		if snapshot != nil {
			By("restoring its snapshot")
			t.RunPod(ctx, t.ClaimWith(ctx, class, idle.Volume(ctx).Capacity, ClaimOptions{RestoreOf: snapshot})).ExpectTree(ctx, idleData, "a snapshot should keep its data")
		}

		if t.Offers(Expansion) && t.Offers(GrowthInThisVersion) {
			By("growing the used one")
			larger := t.Size(*resource.NewQuantity(2*volume.Capacity.Value(), resource.BinarySI))
			used.Resize(ctx, larger)
			inside.AwaitGrown(ctx, used, pod, quota)
		} else {
			t.Remark("the driver cannot grow volumes here, so that was not tried after the restart")
		}
		pod.ExpectTree(ctx, data, "a running pod should keep its data")
		pod.ExpectUndisturbed(ctx)

		By("deleting it")
		inside.Leave(ctx, t, pod, volume)
		used.Delete(ctx)
		inside.AwaitDeleted(ctx, t, volume)
		t.Observe("a restarted driver leaves running pods alone, and goes on with its earlier volumes")
	})
