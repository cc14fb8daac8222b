package audit

import corev1 "k8s.io/api/core/v1"

func (a auditor) recycledExports() (found []Finding) {
	for _, v := range a.volumes {
		if v.kind == "nfs" && v.policy == corev1.PersistentVolumeReclaimRecycle {
			found = append(found, Finding{Objects: v.withClaim(), Commands: a.retain(v), Trap: Trap{DataAtRisk: true, Spec: "reclaim/nfs-recycle",
				Outlook: "When its claim is deleted, every file in the export will be removed, whoever put it there.",
				Advice:  "Retain the volume, unless that is what you want."}})
		}
	}
	return found
}

func (a auditor) undeletableExports() (found []Finding) {
	for _, v := range a.volumes {
		if v.undeletable() {
			found = append(found, Finding{Objects: v.withClaim(), Commands: a.retain(v), Trap: Trap{Spec: "reclaim/nfs-delete-fails",
				Outlook: "Nothing can delete a hand-made NFS volume. Once its claim has gone it is Failed, keeps its data, and binds no new claim.",
				Advice:  "Retain the volume, and remove its files yourself when they are no longer wanted."}})
		}
	}
	return found
}

func (a auditor) volumesDeletedFirst() (found []Finding) {
	for _, v := range a.volumes {
		if !v.terminating || v.phase != corev1.VolumeBound {
			continue
		}
		fate := "its storage will stay, with nothing in the cluster to say where it is."
		if v.perishable() && v.guarded {
			fate = "its storage will be deleted."
		} else if v.perishable() {
			fate = "its storage may be left behind, since no finalizer waits for the deletion."
		}
		found = append(found, Finding{Objects: v.withClaim(), Commands: []string{a.kubectl("get", v.object(), "-o", "yaml")}, Trap: Trap{
			Spec:    "reclaim/csi-volume-deleted-first",
			Outlook: "The volume object has been deleted, which cannot be undone, and only its claim holds it. When the claim goes, " + fate,
			Advice:  "Keep a copy of the object. Do not strip its finalizers, or the claim will be Lost."}})
	}
	return found
}
