package versions

import (
	"fmt"
	"maps"
	"slices"
)

// Feature names something that only some versions have.
type Feature string

// The features of kind-config/versions.yaml.
const (
	NodeExpandSecret     Feature = "node-expand-secret"
	NodeExpandPaths      Feature = "node-expand-paths"
	BlockVolumeGate      Feature = "block-volume-gate"
	CSINodeV1beta1       Feature = "csinode-v1beta1"
	GCEMigration         Feature = "gce-migration"
	EBSMigration         Feature = "ebs-migration"
	VolumeLabelAdmission Feature = "volume-label-admission"
	RBDPlugin            Feature = "rbd-plugin"
	RBDPluginOptional    Feature = "rbd-plugin-optional"
	GlusterPlugin        Feature = "gluster-plugin"
	ClaimRetention       Feature = "claim-retention"
	ClaimRecreation      Feature = "claim-recreation"
	NewestDefaultClass   Feature = "newest-default-class"
	StorageCapacity      Feature = "storage-capacity"
	FSGroupPolicies      Feature = "fsgroup-policies"
	GenericEphemeral     Feature = "generic-ephemeral"
	SharedHandles        Feature = "shared-handles"
	Populators           Feature = "populators"
	RetroactiveDefault   Feature = "retroactive-default"
	ReadWriteOncePod     Feature = "read-write-once-pod"
	PhaseTime            Feature = "phase-time"
	ModeChangeGuard      Feature = "mode-change-guard"
	ForeignOwners        Feature = "foreign-owners"
	ExpansionRecovery    Feature = "expansion-recovery"
	AttributesClasses    Feature = "attributes-classes"
	OutOfService         Feature = "out-of-service"
	PluginUnregistration Feature = "plugin-unregistration"
	AWSProvider          Feature = "aws-provider"
	OpenStackProvider    Feature = "openstack-provider"
	CSIDriverV1          Feature = "csidriver-v1"
	FieldValidation      Feature = "field-validation"
	CgroupV1             Feature = "cgroup-v1"
	CgroupV2             Feature = "cgroup-v2"
	SystemdCgroups       Feature = "systemd-cgroups"
	NodeUpgradeChecks    Feature = "node-upgrade-checks"
	ClosedConnections    Feature = "closed-connections"
	RecentEtcd           Feature = "recent-etcd"
	EllipticKeys         Feature = "elliptic-keys"
	RequestFairness      Feature = "request-fairness"
)

type featureRange struct {
	Account
	Since      string `json:"since"`
	Until      string `json:"until"`
	Gate       string `json:"gate"`
	GatedSince string `json:"gatedSince"`
	Measured   string `json:"measured"`
}

// Features lists the table's features by name.
func Features() []Feature { return slices.Sorted(maps.Keys(data().Features)) }

func (f Feature) lookUp() featureRange {
	found, ok := data().Features[f]
	if !ok {
		panic(fmt.Sprintf("kind-config/versions.yaml has no feature %q", f))
	}
	return found
}

// Gate is the feature gate behind which f first appeared.
func (f Feature) Gate() string { return f.lookUp().Gate }

// Measured says how much of the feature's range was seen on clusters.
func (f Feature) Measured() string { return f.lookUp().Measured }

// Has reports whether v has the feature with its default settings.
func (v Version) Has(f Feature) bool {
	found := f.lookUp()
	return v.atLeast(found.Since) && (found.Until == "" || Version{Minor: found.Until}.atLeast(v.Minor))
}

// HasBehindGate reports whether v has the feature only once its gate is switched on.
func (v Version) HasBehindGate(f Feature) bool {
	found := f.lookUp()
	return found.Gate != "" && v.atLeast(found.GatedSince) && !v.Has(f)
}

// Span words the unbroken range of the table's versions for which holds is true.
func Span(holds func(Version) bool) string {
	all := data().Versions
	chosen := slices.DeleteFunc(All(), func(v Version) bool { return !holds(v) })
	if len(chosen) == 0 {
		return "none"
	}
	switch first, last := chosen[0], chosen[len(chosen)-1]; {
	case len(chosen) == len(all):
		return "all"
	case last == all[len(all)-1]:
		return "from " + first.Minor
	case first == last:
		return first.Minor
	default:
		return first.Minor + " to " + last.Minor
	}
}
