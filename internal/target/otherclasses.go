package target

import (
	"fmt"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// groupClass is the one that the config gives or names, or else the driver's first.
func (t *Target) groupClass(s survey) *snapshotClass {
	if given := t.Config.Groups; given != nil {
		return &snapshotClass{Parameters: given.Parameters}
	}
	return findClass(s.groupClasses, t.Config.GroupSnapshotClass, t.Class.Provisioner)
}

// attributeSets are the parameters of the attributes class that the config gives or names, or else of the driver's own.
func (t *Target) attributeSets(s survey) (sets []map[string]string) {
	if given := t.Config.Attributes; given != nil && len(given.Parameters) > 0 {
		return []map[string]string{given.Parameters}
	}
	for _, class := range s.attributesClasses {
		if named := t.Config.AttributesClass; class.Name == named || named == "" && class.DriverName == t.Class.Provisioner && space.Owner(&class) == "" {
			sets = append(sets, class.Parameters)
		}
	}
	return sets
}

func (t *Target) inferOtherClasses(s survey) error {
	group := t.groupClass(s)
	if group != nil {
		t.GroupParameters = group.Parameters
	}
	if object := s.csiDriver(t.Class.Provisioner); object != nil && object.Spec.FSGroupPolicy != nil {
		t.FSGroupPolicy = *object.Spec.FSGroupPolicy
	}
	switch t.AttributeSets = t.attributeSets(s); {
	case t.Config.GroupSnapshotClass != "" && group == nil && t.Offers(capability.GroupSnapshots):
		return fmt.Errorf("the driver config names the group snapshot class %q, which the cluster does not have; install it, or leave it out", t.Config.GroupSnapshotClass)
	case t.Config.AttributesClass != "" && len(t.AttributeSets) == 0 && t.Has(versions.AttributesClasses):
		return fmt.Errorf("the driver config names the attributes class %q, which the cluster does not have; install it, or leave it out", t.Config.AttributesClass)
	}
	return nil
}
