package audit

import (
	"slices"
	"time"
)

func (a auditor) isStuck(c *claim) bool {
	overdue := func(since time.Time) bool { return a.now.Sub(since) >= a.StuckAfter }
	// A claim that no pod uses rightly waits for the next one.
	waits := c.awaitsPod && !slices.ContainsFunc(a.users[c.NamespacedName], func(p pod) bool { return overdue(p.scheduled) })
	return !c.resizing.IsZero() && overdue(c.resizing) && !waits
}

func (a auditor) stuckResizes() (found []Finding) {
	for _, c := range a.claims {
		if !a.isStuck(c) {
			continue
		}
		f := Finding{Objects: append([]Object{c.object()}, objectsOf(a.users[c.NamespacedName])...), Trap: Trap{Spec: "expansion/secret-wrong",
			Outlook: "The resize is overdue, and Kubernetes will go on trying it without end. The next pod that mounts the volume tries it again, and may not start.",
			Advice:  "The events of the claim and of its pods name the cause. Mend it before you restart a pod."}}
		for _, object := range f.Objects {
			f.Commands = append(f.Commands, a.kubectl("describe", object))
		}
		found = append(found, f)
	}
	return found
}

// lackingExpandSecret lists the volumes of a class that names a node-expand secret, if they have none.
func (a auditor) lackingExpandSecret(c class) (lacking []*volume) {
	if !c.namesExpandSecret {
		return nil
	}
	for _, v := range a.volumes {
		if v.class == c.name && v.driver == c.provisioner && !v.hasExpandSecret {
			lacking = append(lacking, v)
		}
	}
	return lacking
}

func (a auditor) withoutExpandSecret() (found []Finding) {
	for _, c := range a.classes {
		for _, v := range a.lackingExpandSecret(c) {
			found = append(found, Finding{Objects: append(v.withClaim(), c.object()),
				Commands: []string{a.kubectl("patch", c.object(), "-p", `{"allowVolumeExpansion":false}`)}, Trap: Trap{Spec: "expansion/secret-not-referenced",
					Outlook: "The class names a node-expand secret, but the volume was made without it and cannot be given it. " +
						"If the driver needs the secret, a resize will fail, and the volume's pod may then not start again.",
					Advice: "Do not resize it; copy its data to a new claim instead. The command keeps anyone from resizing any claim of the class."}})
		}
	}
	return found
}
