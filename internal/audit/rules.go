package audit

import corev1 "k8s.io/api/core/v1"

type rule struct {
	name  string
	needs []resource
	find  func(auditor) []Finding
}

const upgradeRule = "upgrade"

// rules are in the order of their urgency. docs/audit.md describes each.
var rules = []rule{
	{"released-in-use", []resource{volumes, claims, pods}, auditor.releasedInUse},
	{"misbound-claim", []resource{volumes, claims, pods}, auditor.misboundClaims},
	{"lost-claim", []resource{volumes, claims}, auditor.lostClaims},
	{"claim-deleted-in-use", []resource{volumes, claims, pods}, auditor.claimsDeletedInUse},
	{"nfs-recycle", []resource{volumes}, auditor.recycledExports},
	{"retention-deletes", []resource{sets, claims, volumes}, auditor.deletingSets},
	{upgradeRule, []resource{volumes, claims, pods, sets, classes, nodes}, auditor.upgrade},
	{"volume-deleted-first", []resource{volumes}, auditor.volumesDeletedFirst},
	{"stuck-resize", []resource{claims, pods}, auditor.stuckResizes},
	{"no-expand-secret", []resource{volumes, classes}, auditor.withoutExpandSecret},
	{"nfs-delete", []resource{volumes}, auditor.undeletableExports},
	{"leftover-claims", []resource{sets, claims}, auditor.leftoverClaims},
	{"several-defaults", []resource{classes}, auditor.severalDefaults},
}

// Rules names them all.
func Rules() (names []string) {
	for _, r := range rules {
		names = append(names, r.name)
	}
	return names
}

func (v *volume) object() Object { return Object{Kind: "pv", Name: v.name} }
func (c *claim) object() Object  { return Object{"pvc", c.Namespace, c.Name} }
func (c class) object() Object   { return Object{Kind: "storageclass", Name: c.name} }

// withClaim names the volume, and its claim if it is bound.
func (v *volume) withClaim() []Object {
	if v.phase != corev1.VolumeBound {
		return []Object{v.object()}
	}
	return []Object{v.object(), {"pvc", v.claim.Namespace, v.claim.Name}}
}

// perishable reports whether releasing the volume destroys its data. Nothing can delete a hand-made NFS volume.
func (v *volume) perishable() bool {
	return v != nil && v.policy != corev1.PersistentVolumeReclaimRetain && !v.undeletable()
}

func (v *volume) undeletable() bool {
	return v.kind == "nfs" && v.policy == corev1.PersistentVolumeReclaimDelete && v.provisioner == ""
}

// retain has a command for each of the volumes that needs one.
func (a auditor) retain(volumes ...*volume) (commands []string) {
	for _, v := range volumes {
		if v != nil && v.policy != corev1.PersistentVolumeReclaimRetain {
			commands = append(commands, a.kubectl("patch", v.object(), "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`))
		}
	}
	return commands
}

func objectsOf(users []pod) (objects []Object) {
	for _, p := range users {
		objects = append(objects, p.Object)
	}
	return objects
}
