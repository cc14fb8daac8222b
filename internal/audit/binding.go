package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// orphan is a volume whose claim has gone, with the pods that still have it mounted and the claim that has taken the name, if any.
type orphan struct {
	*volume
	users     []pod
	successor *claim
}

func (a auditor) orphans() (found []orphan) {
	released := func(v *volume) bool { return v.phase == corev1.VolumeReleased || v.phase == corev1.VolumeFailed }
	// Retained volumes of one name pile up. A pod can have only the last that was made before it.
	named := map[types.NamespacedName][]*volume{}
	for _, v := range a.volumes {
		if released(v) {
			named[v.claim] = append(named[v.claim], v)
		}
	}
	for _, v := range a.volumes {
		o := orphan{volume: v, successor: a.claimNamed[v.claim]}
		if !released(v) || o.successor != nil && o.successor.uid == v.claimUID {
			continue
		}
		for _, p := range a.users[v.claim] {
			// A pod gets no node before its claim exists, so one that had its node earlier has the volume of an earlier claim.
			earlier := o.successor == nil || o.successor.phase != corev1.ClaimBound || p.scheduled.Before(o.successor.created)
			superseded := slices.ContainsFunc(named[v.claim], func(other *volume) bool { return other.created.After(v.created) && !other.created.After(p.scheduled) })
			if p.running && earlier && !superseded {
				o.users = append(o.users, p)
			}
		}
		found = append(found, o)
	}
	return found
}

func (a auditor) releasedInUse() (found []Finding) {
	for _, o := range a.orphans() {
		if len(o.users) > 0 && o.perishable() {
			found = append(found, Finding{Objects: append(o.withClaim(), objectsOf(o.users)...), Commands: a.retain(o.volume), Trap: Trap{
				DataAtRisk: true, Spec: "binding/pod-stopped-before-repair",
				Outlook: "The volume has lost its claim, and its policy is not Retain. Its data will be destroyed when the pod stops, if not sooner.",
				Advice:  "Retain the volume now. Until then, do not stop the pod or drain its node."}})
		}
	}
	return found
}

func (a auditor) misboundClaims() (found []Finding) {
	for _, o := range a.orphans() {
		c := o.successor
		if c == nil || c.volume != o.name && len(o.users) == 0 {
			continue
		}
		f := Finding{Objects: slices.Concat([]Object{c.object(), o.object()}, objectsOf(o.users))}
		switch {
		case o.terminating:
			f.Commands = append(a.retain(o.volume), a.kubectl("get", o.object(), "-o", "yaml"))
			f.Trap = Trap{DataAtRisk: true, Spec: "binding/misbound",
				Outlook: "The claim was created again, and the volume with the data has been deleted. It cannot be bound again, and goes when its pod stops.",
				Advice:  "Retain the volume, keep a copy of its object, and copy the data out of the running pod."}
		case c.volume != "" && c.volume != o.name:
			f.Objects, f.Commands = append(f.Objects, Object{Kind: "pv", Name: c.volume}), a.retain(o.volume, a.volumeNamed[c.volume])
			f.Trap = Trap{DataAtRisk: true, Spec: "binding/misbound-new-volume",
				Outlook: "The claim was created again and has a new volume, while the pod still uses the old one. When the pod is replaced, it will start without its data.",
				Advice:  "Retain both volumes, and then follow docs/misbound-claim.md."}
		default:
			f.Commands = append(a.retain(o.volume), a.kubectl("patch", o.object(), "-p", fmt.Sprintf(`{"spec":{"claimRef":{"uid":%q}}}`, c.uid)))
			f.Trap = Trap{DataAtRisk: o.perishable() || c.volume == "", Spec: "binding/misbound-recovery",
				Outlook: "The claim was created again, and the volume still names the old one. From now on, no new pod gets this data.",
				Advice:  "Retain the volume, and point it at the new claim. No pod has to restart. docs/misbound-claim.md has the whole procedure."}
		}
		found = append(found, f)
	}
	return found
}

func (a auditor) lostClaims() (found []Finding) {
	for _, c := range a.claims {
		v := a.volumeNamed[c.volume]
		// One whose volume names an earlier claim of its name is misbound.
		if c.phase != corev1.ClaimLost || v != nil && v.claim == c.NamespacedName {
			continue
		}
		f := Finding{Objects: []Object{c.object()}, Commands: []string{a.kubectl("describe", c.object())}, Trap: Trap{DataAtRisk: true, Spec: "binding/volume-lost",
			Outlook: "The claim's volume object has gone. From now on no pod can start with it, and nothing in the cluster says where its data is.",
			Advice:  "The storage usually still has the data. Create the volume object again from a backup, with the policy Retain."}}
		if v != nil {
			f.Objects = append(f.Objects, v.object())
			f.Trap = Trap{Spec: "binding/misbound",
				Outlook: "The claim names a volume that belongs to another claim. From now on no pod can start with it.",
				Advice:  "Find out which of the two should have the volume before you change either."}
		}
		found = append(found, f)
	}
	return found
}

func (a auditor) claimsDeletedInUse() (found []Finding) {
	for _, c := range a.claims {
		v := a.volumeNamed[c.volume]
		// A claim that goes together with its pods is meant to.
		staying := slices.DeleteFunc(slices.Clone(a.users[c.NamespacedName]), func(p pod) bool { return p.terminating })
		if c.terminating && len(staying) > 0 && v.perishable() {
			found = append(found, Finding{Objects: append(v.withClaim(), objectsOf(staying)...), Commands: a.retain(v), Trap: Trap{
				DataAtRisk: true, Spec: "binding/claim-in-use-is-protected",
				Outlook: "The claim has been deleted, and only its pods hold it. When the last of them stops, it will go, and the volume's data with it.",
				Advice:  "Retain the volume. Do not strip the claim's finalizer."}})
		}
	}
	return found
}
