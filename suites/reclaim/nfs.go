package reclaim

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
)

var _ = Spec("reclaim/nfs-binds-and-persists", "A hand-made nfs volume binds without its class, mounts with its options and keeps its data",
	Core.Needs(NFSExport).Slow(), func(ctx SpecContext, t *Target) {
		e := writeToExport(ctx, t, corev1.PersistentVolumeReclaimRetain)

		By("reading the mount's options, and the version that the server saw")
		Expect(e.pod.NFSOptions(ctx)).To(ContainElements("hard", "vers=4.1"))
		if e.server.KeepsLog {
			Await(ctx, e.server.VersionsSeen).Should(ConsistOf("4.1"))
		} else {
			t.Remark("the server's log cannot be read, so the NFS version is the one that the client reports")
		}

		By("reading the file in a second pod of the same name")
		Expect(e.pod.Replace(ctx).Read(ctx)).To(Equal(e.data))
		t.Observe("the claim binds without its class, and the file outlasts the pod on an NFSv4.1 server")
	})

var _ = Spec("reclaim/nfs-shared", "Pods on two nodes read each other's writes",
	Core.Needs(NFSExport, TwoNodes), func(ctx SpecContext, t *Target) {
		By("mounting one claim on two nodes")
		claim := t.NFSServer(ctx).Volume(ctx, corev1.PersistentVolumeReclaimRetain).Claim(ctx)
		first, second := t.RunPodOn(ctx, t.Nodes()[0], claim), t.RunPodOn(ctx, t.Nodes()[1], claim)
		Expect(first.Node).NotTo(Equal(second.Node))

		By("writing on each node and reading on the other")
		fromFirst := first.WriteRandom(ctx)
		Expect(second.Read(ctx)).To(Equal(fromFirst))
		fromSecond := second.WriteRandom(ctx)
		Expect(first.Read(ctx)).To(Equal(fromSecond))
		t.Observe("pods on two nodes read each other's writes")
	})

var _ = Spec("reclaim/nfs-delete-fails", "With policy Delete, an nfs volume fails and keeps its data",
	Core.Needs(NFSExport), func(ctx SpecContext, t *Target) {
		e := writeToExport(ctx, t, corev1.PersistentVolumeReclaimDelete)
		e.release(ctx, corev1.VolumeFailed)
		Await(ctx, e.volume.Events).Should(HaveEvent("VolumeFailedDelete", "no deletable volume plugin matched"))
		e.claimInVain(ctx)
		Expect(Now(ctx, e.volume.Get)).To(HavePhase(corev1.VolumeFailed))
		e.expectDataOnServer(ctx)
		t.Observe("Delete leaves an nfs volume Failed with its data, and a new claim Pending")
	})

var _ = Spec("reclaim/nfs-delete-recreate", "Creating a Failed nfs volume anew binds the claim to the old data",
	Core.Needs(NFSExport).Slow(), func(ctx SpecContext, t *Target) {
		e := writeToExport(ctx, t, corev1.PersistentVolumeReclaimDelete)
		e.release(ctx, corev1.VolumeFailed)
		e.expectRecreatingBinds(ctx, t, e.claimInVain(ctx))
		t.Observe("a Failed volume, created anew, binds the waiting claim and has the old data")
	})

var _ = Spec("reclaim/nfs-retain-releases", "With policy Retain, an nfs volume is Released and keeps its data",
	Core.Needs(NFSExport), func(ctx SpecContext, t *Target) {
		e := writeToExport(ctx, t, corev1.PersistentVolumeReclaimRetain)
		e.release(ctx, corev1.VolumeReleased)
		e.claimInVain(ctx)
		Expect(Now(ctx, e.volume.Get)).To(And(HavePhase(corev1.VolumeReleased), NameClaim(e.claim)))
		e.expectDataOnServer(ctx)
		t.Observe("Retain leaves an nfs volume Released with its data, and a new claim Pending")
	})

var _ = Spec("reclaim/nfs-retain-recreate", "Creating a Released nfs volume anew binds the claim to the old data",
	Core.Needs(NFSExport).Slow(), func(ctx SpecContext, t *Target) {
		e := writeToExport(ctx, t, corev1.PersistentVolumeReclaimRetain)
		e.release(ctx, corev1.VolumeReleased)
		e.expectRecreatingBinds(ctx, t, e.claimInVain(ctx))
		t.Observe("a Released volume, created anew, binds the waiting claim and has the old data")
	})

// It is cluster-wide because the controller manager runs its recycler as root, in the default namespace.
var _ = Spec("reclaim/nfs-recycle", "With policy Recycle, an nfs volume is emptied and bound again",
	Core.Needs(NFSExport, ClusterWide).Slow(), func(ctx SpecContext, t *Target) {
		e := writeToExport(ctx, t, corev1.PersistentVolumeReclaimRecycle)
		e.pod.WriteRandomTo(ctx, ".hidden")
		e.pod.WriteRandomTo(ctx, "folder/.nested/file")
		Expect(e.server.Files(ctx)).To(ConsistOf(DataFile, ".hidden", "folder", "folder/.nested", "folder/.nested/file"))

		done := t.TakeRecycler(ctx)
		e.release(ctx, corev1.VolumeAvailable)
		done()
		Expect(Now(ctx, e.volume.Get).Spec.ClaimRef).To(BeNil())
		Expect(e.server.Files(ctx)).To(BeEmpty(), "the recycler should remove every file")

		By("binding a new claim to the same volume")
		claim := e.claim.Recreate(ctx)
		Expect(claim.Volume(ctx).UID).To(Equal(e.volume.UID))
		Expect(t.RunPod(ctx, claim).Files(ctx)).To(BeEmpty())
		t.Observe("Recycle empties the export, and the same volume binds a new claim")
	})
