// Package reclaim holds the specs on what becomes of a volume and its data when its claim is deleted.
package reclaim

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
)

// export is a hand-made nfs volume, bound, to which a running pod has written.
type export struct {
	server *NFSServer
	volume *Volume
	claim  *Claim
	pod    *Pod
	data   Checksum
}

func writeToExport(ctx SpecContext, t *Target, policy corev1.PersistentVolumeReclaimPolicy) export {
	GinkgoHelper()
	By("making a folder on an NFS server")
	e := export{server: t.NFSServer(ctx)}

	By("binding a hand-made volume with policy " + string(policy) + ", and writing to it")
	e.volume = e.server.Volume(ctx, policy)
	e.claim = e.volume.Claim(ctx)
	Expect(e.claim.Volume(ctx).UID).To(Equal(e.volume.UID))
	e.pod = t.RunPod(ctx, e.claim)
	e.data = e.pod.WriteRandom(ctx)
	e.expectDataOnServer(ctx)
	return e
}

func (e export) expectDataOnServer(ctx SpecContext) {
	GinkgoHelper()
	Expect(e.server.Read(ctx)).To(Equal(e.data), "the file on the server differs from what the pod wrote")
}

func (e export) release(ctx SpecContext, phase corev1.PersistentVolumePhase) {
	GinkgoHelper()
	By("deleting the pod and the claim, which leaves the volume " + string(phase))
	e.pod.Delete(ctx)
	e.claim.Delete(ctx)
	Await(ctx, e.volume.Get).Should(HavePhase(phase))
}

// claimInVain creates the claim again. The binder's turning to a provisioner shows that it has passed the volume over.
func (e export) claimInVain(ctx SpecContext) *Claim {
	GinkgoHelper()
	By("creating a claim of the same name, which stays Pending")
	claim := e.claim.Recreate(ctx)
	Await(ctx, claim.Events).Should(HaveEvent("ProvisioningFailed", `storageclass.storage.k8s.io "`+e.volume.Class+`" not found`))
	Expect(Now(ctx, claim.Get)).To(HavePhase(corev1.ClaimPending))
	return claim
}

func (e export) expectRecreatingBinds(ctx SpecContext, t *Target, claim *Claim) {
	GinkgoHelper()
	By("creating the volume anew, and reading the file through it")
	volume := e.volume.Recreate(ctx)
	Expect(claim.Volume(ctx).UID).To(Equal(volume.UID))
	Expect(t.RunPod(ctx, claim).Read(ctx)).To(Equal(e.data))
}
