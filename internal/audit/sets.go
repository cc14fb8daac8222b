package audit

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

type ordinalClaim struct {
	*claim
	ordinal int
}

// claimsByStem indexes the claims whose name ends as that of a StatefulSet's does, by what comes before the ordinal.
func (a auditor) claimsByStem() map[types.NamespacedName][]ordinalClaim {
	index := map[types.NamespacedName][]ordinalClaim{}
	for _, c := range a.claims {
		dash := strings.LastIndex(c.Name, "-")
		if ordinal, err := strconv.Atoi(c.Name[dash+1:]); dash > 0 && err == nil && strconv.Itoa(ordinal) == c.Name[dash+1:] {
			stem := types.NamespacedName{Namespace: c.Namespace, Name: c.Name[:dash]}
			index[stem] = append(index[stem], ordinalClaim{c, ordinal})
		}
	}
	return index
}

func (s set) claimsIn(index map[types.NamespacedName][]ordinalClaim) (found []ordinalClaim) {
	for _, template := range s.templates {
		found = append(found, index[types.NamespacedName{Namespace: s.Namespace, Name: template + "-" + s.Name}]...)
	}
	return found
}

func (a auditor) deletingSets() (found []Finding) {
	index := a.claimsByStem()
	for _, s := range a.sets {
		var when []string
		if s.whenScaled {
			when = append(when, "scaled down")
		}
		if s.whenDeleted {
			when = append(when, "deleted")
		}
		own := s.claimsIn(index)
		if when == nil || own == nil {
			continue
		}
		f := Finding{Objects: []Object{s.Object}, Trap: Trap{Spec: "statefulset/retention-policy",
			Advice: "Unless that is what you want, change the policy, and in the set's manifest too."},
			Commands: []string{a.kubectl("patch", s.Object, "-p", `{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain","whenScaled":"Retain"}}}`)}}
		for _, c := range own {
			f.Objects, f.DataAtRisk = append(f.Objects, c.object()), f.DataAtRisk || a.volumeNamed[c.volume].perishable()
		}
		fate := ". Their volumes keep the data, but will be Released."
		if f.DataAtRisk {
			fate = ", and their data with them."
		}
		f.Outlook = "When the StatefulSet is " + strings.Join(when, " or ") + ", the claims of the pods that go will be deleted" + fate
		found = append(found, f)
	}
	return found
}

func (a auditor) leftoverClaims() (found []Finding) {
	index := a.claimsByStem()
	for _, s := range a.sets {
		f := Finding{Objects: []Object{s.Object}, Trap: Trap{Spec: "statefulset/scale-keeps-claims",
			Outlook: "A scale-down has left these claims. When the StatefulSet is scaled up again, its new pods will start with their old data.",
			Advice:  "If they should start empty, look at what each claim holds, and delete it first."}}
		for _, c := range s.claimsIn(index) {
			if (c.ordinal < s.first || c.ordinal >= s.end) && !c.terminating {
				f.Objects, f.Commands = append(f.Objects, c.object()), append(f.Commands, a.kubectl("describe", c.object()))
			}
		}
		if f.Commands != nil {
			found = append(found, f)
		}
	}
	return found
}
