package audit

import (
	"cmp"
	"slices"

	"github.com/claimcheck/claimcheck/internal/versions"
)

const defaultClass, betaDefaultClass = "storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"

// rivalDefaults has the one that wins first. It is empty unless there are several.
func (a auditor) rivalDefaults() (rivals []Object) {
	for _, c := range slices.SortedFunc(slices.Values(a.classes), func(x, y class) int { return cmp.Or(y.created.Compare(x.created), cmp.Compare(x.name, y.name)) }) {
		if c.isDefault {
			rivals = append(rivals, c.object())
		}
	}
	if len(rivals) < 2 {
		return nil
	}
	return rivals
}

func (a auditor) severalDefaults() []Finding {
	f := Finding{Objects: a.rivalDefaults(), Trap: Trap{Spec: "binding/two-default-classes",
		Outlook: "Several classes are the default, so a new claim that names none is refused.",
		Advice:  "Leave one. The commands leave the newest, which is named first."}}
	if f.Objects == nil {
		return nil
	}
	if a.version.Has(versions.NewestDefaultClass) {
		f.Outlook = "Several classes are the default. A new claim that names none gets the newest, and another one as soon as an older class is created again."
	}
	for _, older := range f.Objects[1:] {
		f.Commands = append(f.Commands, a.kubectl("annotate", older, defaultClass+"-", betaDefaultClass+"-"))
	}
	return []Finding{f}
}
