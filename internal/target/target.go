// Package target works out what a cluster and its driver can show, and so which specs apply to them.
package target

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/tap"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// Target is all that a spec has to know of its cluster and driver, as they were when they were last read. It holds no Secret's value.
type Target struct {
	config.ForTarget
	kube.Description
	// Version is the API server's. Each node has its own.
	Version      versions.Version
	Nodes        node.List
	Capabilities capability.Findings
	// Class is what each spec's class is copied from.
	Class storagev1.StorageClass
	// ClassTried says that the class is known to give each claim new storage of its own, so that its copies may delete that.
	ClassTried bool
	// Disposable says that the cluster is removed after the run, with all that is in it.
	Disposable bool
	// RunAwaitsNamespaces lets a spec end once it has deleted its namespace. Even an empty one takes five seconds to go.
	RunAwaitsNamespaces bool
	// SnapshotParameters are those of the driver's snapshot class.
	SnapshotParameters map[string]string
	// GroupParameters are those of its group snapshot class, and AttributeSets those of each of its attributes classes.
	GroupParameters map[string]string
	AttributeSets   []map[string]string
	// FSGroupPolicy is the CSIDriver's, if that has one.
	FSGroupPolicy storagev1.FSGroupPolicy
	// Places has the values of the driver's topology keys, for each usable node that it is registered on.
	Places map[string]Place
	// Sockets are the driver's, if the tap is on all of them. A controller's path holds only until its pod is replaced.
	Sockets []tap.Socket
	// VolumeLimit is the driver's limit on the Worker, or 0.
	VolumeLimit int
	// VolumeNodes limits where the driver's volumes are used. It is empty if any node will do.
	VolumeNodes []string
	// OneNode says that a volume stays on the node of its first use, and that only its pods' affinity can see to that.
	OneNode bool
	// Pristine says that the cluster is claimcheck's, with an image from its version table.
	Pristine bool
	// Gated are the features that the cluster's profile switches on. Backported are those found in it against the version table.
	Gated, Backported []versions.Feature
	// Upgrade is empty unless the cluster is about to be upgraded.
	Upgrade Upgrade
	// Notes say in a line each what was worked out beside the capabilities, and from what.
	Notes []string
}

// Has reports whether the cluster has the feature.
func (t Target) Has(feature versions.Feature) bool {
	return t.Version.Has(feature) || slices.Contains(t.Gated, feature) || slices.Contains(t.Backported, feature)
}

// AdviceOnLeftovers says what to do about a clean-up that has failed.
func (t Target) AdviceOnLeftovers() string {
	if t.Disposable {
		return "The rest goes with the cluster. To look at it, run again with --keep."
	}
	return "Once the cause is mended, `claimcheck clean --kubeconfig FILE` removes the rest."
}

// Offers reports whether a spec can count on a capability.
func (t Target) Offers(need capability.Need) bool { return t.Capabilities.Offers(need) }

// Lacks says what the target lacks for a spec, and which setting would enable it. It is empty if the spec can run.
func (t Target) Lacks(spec catalog.Spec) string {
	var lacking []string
	profile := spec.Profile(t.Version).Name
	if spec.Gate != "" && !t.Has(spec.Gate) {
		lacking = append(lacking, fmt.Sprintf("needs the feature gate %s; switch it on, as `claimcheck cluster up --profile %s` does", spec.Gate.Gate(), profile))
	}
	if spec.InProfile == profile && !spec.AnyProfile && t.Profile != profile {
		lacking = append(lacking, fmt.Sprintf("needs a cluster with the reference driver and the profile %[1]s, as `claimcheck cluster up --profile %[1]s` makes", profile))
	}
	return strings.Join(append(lacking, t.Capabilities.Lacking(spec.Needs...)...), "\n")
}

// Assumptions say in a line each what was worked out, and from what.
func (t Target) Assumptions() []string {
	lines := slices.Clone(t.Notes)
	for _, row := range capability.Claimable() {
		lines = append(lines, fmt.Sprintf("%s: %s", row.Key, t.Capabilities[row.Key]))
	}
	return lines
}

// BindsLate reports whether a claim gets its volume only once a pod uses it.
func (t Target) BindsLate() bool { return kube.BindsLate(&t.Class) }

// AccessModes are those of a claim on the driver.
func (t Target) AccessModes() []corev1.PersistentVolumeAccessMode {
	if len(t.Config.AccessModes) > 0 {
		return t.Config.AccessModes
	}
	return []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
}

// SecretParameters are the keys with which a class names the Secret for a use, such as node-expand.
func SecretParameters(use string) (name, namespace string) {
	return "csi.storage.k8s.io/" + use + "-secret-name", "csi.storage.k8s.io/" + use + "-secret-namespace"
}

// ExpandSecret is the node-expand secret that the driver needs. Its name is empty if there is none.
func (t Target) ExpandSecret() corev1.SecretReference {
	if configured := t.Config.ExpandSecret; configured.Name != "" && !t.Offers(capability.BackendCheck) {
		return corev1.SecretReference{Name: configured.Name, Namespace: configured.Namespace}
	}
	return t.classExpandSecret()
}

func (t Target) classExpandSecret() corev1.SecretReference {
	name, namespace := SecretParameters("node-expand")
	return corev1.SecretReference{Name: t.Class.Parameters[name], Namespace: t.Class.Parameters[namespace]}
}

// Expects reports whether upstream's build of the cluster's release has a known fault.
func (t Target) Expects(issue versions.Issue) bool {
	release := t.Kubernetes
	if issue.OfKubelet() {
		release = t.Worker().Release
	}
	return issue.Affects(release, t.Environment.Runtime)
}

// Judge gives the outcome of a spec that has looked for a known fault of Kubernetes, and the reason or remark.
func (t Target) Judge(issue versions.Issue, seen bool) (results.Outcome, string) {
	switch expected := t.Expects(issue); {
	case seen && expected:
		return results.KnownIssue, issue.Reference()
	case seen:
		return results.Failed, "this release should have the fix of " + issue.Reference() + ", and shows the fault"
	case expected && t.Pristine:
		return results.Failed, "the version table expects the fault of " + issue.Reference() + " in this release, and it is absent; correct the table"
	case expected:
		return results.Passed, "this cluster has the fix of " + issue.Reference() + ", which upstream's release of its version lacks"
	}
	return results.Passed, ""
}
