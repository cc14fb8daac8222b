package audit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// vendorPlugins are the kinds of in-tree volume that Kubernetes has removed or handed to a CSI driver, or is about to.
var vendorPlugins = []string{"awsElasticBlockStore", "azureDisk", "azureFile", "cephfs", "cinder", "flocker", "gcePersistentDisk", "glusterfs",
	"photonPersistentDisk", "portworxVolume", "quobyte", "rbd", "scaleIO", "storageos", "vsphereVolume"}

// plugin is one of those that the version table follows.
type plugin struct {
	kind    string
	feature versions.Feature
	// successor is the CSI driver that takes over, if one does.
	successor, spec string
}

var plugins = []plugin{
	{"rbd", versions.RBDPlugin, "", "intree/rbd-ignores-keyring"},
	{"glusterfs", versions.GlusterPlugin, "", "intree/gluster-endpoint-ip"},
	{"gcePersistentDisk", versions.GCEMigration, "pd.csi.storage.gke.io", "migration/gce-pd"},
	{"awsElasticBlockStore", versions.EBSMigration, "ebs.csi.aws.com", "migration/aws-ebs"},
}

// upgrade finds the objects that each of the version table's changes touches.
func (a auditor) upgrade() (found []Finding) {
	add := func(trap Trap, objects ...Object) {
		if trap.Outlook != "" && len(objects) > 0 {
			found = append(found, Finding{Trap: trap, Objects: objects, Commands: []string{a.kubectl("get", objects[0], "-o", "yaml")}})
		}
	}
	for _, p := range plugins {
		trap := a.change(p.feature, p.spec, !a.drivers[p.successor])
		if trap.Outlook != "" && p.successor != "" && trap.DataAtRisk {
			trap.Outlook += " No node has that driver."
		}
		for _, objects := range a.ofKind(p.kind) {
			add(trap, objects...)
		}
	}
	for _, s := range a.sets {
		if s.wantsDeletion {
			add(a.change(versions.ClaimRetention, "statefulset/retention-policy", true), s.Object)
		}
	}
	for _, v := range a.volumes {
		switch {
		case v.policy == corev1.PersistentVolumeReclaimRecycle && v.phase == corev1.VolumeFailed:
			add(a.fix(versions.RecyclerArguments, "reclaim/nfs-recycle-many-files", true), v.object())
		case v.kind == "csi" && v.provisioner == "" && v.policy == corev1.PersistentVolumeReclaimDelete:
			add(a.fix(versions.StaticCSIDelete, "reclaim/csi-static-delete", false), v.withClaim()...)
		}
	}
	for _, c := range a.claims {
		switch {
		case c.classless && c.phase == corev1.ClaimPending && c.volume == "":
			add(a.change(versions.RetroactiveDefault, "binding/retroactive-default", false), c.object())
		case a.isStuck(c):
			add(a.change(versions.ExpansionRecovery, "expansion/recovers", false), c.object())
		}
	}
	for _, c := range a.classes {
		for _, v := range a.lackingExpandSecret(c) {
			add(a.change(versions.NodeExpandSecret, "expansion/secret-ref-on-volume", false), v.withClaim()...)
		}
	}
	add(a.change(versions.NewestDefaultClass, "binding/two-default-classes", false), a.rivalDefaults()...)
	return found
}

// ofKind has the objects of each volume of an in-tree plugin, and each pod that names one itself.
func (a auditor) ofKind(kind string) (each [][]Object) {
	for _, v := range a.volumes {
		if v.kind == kind {
			each = append(each, v.withClaim())
		}
	}
	for _, p := range slices.Compact(slices.Clone(a.inline[kind])) {
		each = append(each, []Object{p})
	}
	return each
}

// change is empty unless the upgrade brings the feature or takes it away.
func (a auditor) change(feature versions.Feature, spec string, risky bool) Trap {
	account := feature.Account()
	_, since, until := feature.Bounds()
	switch has, will := a.version.Has(feature), a.To.Has(feature); {
	case will && !has:
		return foretell("From "+since, account.Title, account.Arrival, spec, risky)
	case has && !will:
		return foretell("After "+until, account.Title, account.Removal, spec, risky)
	}
	return Trap{}
}

// fix takes the upgrade to be to the latest patch release.
func (a auditor) fix(issue versions.Issue, spec string, risky bool) Trap {
	if !issue.Affects(a.release, "") || issue.Affects(a.To.Minor+".999", "") {
		return Trap{}
	}
	return foretell("With the latest "+a.To.Minor, issue.Account().Title, issue.Account().Arrival, spec, risky)
}

func foretell(when, title string, effect versions.Effect, spec string, risky bool) Trap {
	return Trap{DataAtRisk: risky, Spec: spec, Outlook: fmt.Sprintf("%s. %s: %s", title, when, effect.Meaning), Advice: cmp.Or(effect.Action, "There is nothing to do.")}
}

// notes keeps silence about an upgrade from passing for good news.
func (a auditor) notes() (notes []string) {
	if a.To.Minor == "" {
		return nil
	}
	for _, kind := range vendorPlugins {
		if n := len(a.ofKind(kind)); n > 0 && !slices.ContainsFunc(plugins, func(p plugin) bool { return p.kind == kind }) {
			notes = append(notes, fmt.Sprintf("The cluster has %s. The version table does not follow that in-tree plugin, so read the release notes up to %s.",
				results.Plural(n, kind+" volume"), a.To.Minor))
		}
	}
	return notes
}
