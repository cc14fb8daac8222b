package target

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

const acme = "csi.example.com"

// twoNodes has the default class fast, whose driver attaches and is registered on both.
func twoNodes() survey {
	s := survey{release: "v1.29.4", version: versions.Version{Minor: "1.29"},
		drivers: []storagev1.CSIDriver{{ObjectMeta: metav1.ObjectMeta{Name: acme}}},
		classes: []storagev1.StorageClass{{Provisioner: acme, ObjectMeta: metav1.ObjectMeta{
			Name: "fast", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true", "example.com/replicas": "3"}}}}}
	for _, name := range []string{"a", "b"} {
		meta := metav1.ObjectMeta{Name: name}
		s.usable, s.all = append(s.usable, corev1.Node{ObjectMeta: meta}), append(s.all, node.Node{Name: name, Usable: true})
		s.csiNodes = append(s.csiNodes, storagev1.CSINode{ObjectMeta: meta, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: acme}}}})
	}
	return s
}

func inferred(t *testing.T, s survey, given driverconfig.Config) Target {
	t.Helper()
	target, err := infer(config.ForTarget{StorageClass: "fast", Config: given}, s)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return target
}

func needing(need capability.Need) catalog.Spec { return catalog.Spec{Needs: []capability.Need{need}} }

func TestAClassAloneIsEnoughAndEachLackNamesItsSetting(t *testing.T) {
	g, target := NewWithT(t), inferred(t, twoNodes(), driverconfig.Config{})
	g.Expect(target.Class.Annotations).To(And(HaveLen(1), HaveKey("example.com/replicas")))
	g.Expect(target.WorkloadImage).To(Equal(stock.Workload))
	g.Expect(target.Lacks(needing(capability.Attach))).To(BeEmpty())
	g.Expect(target.Capabilities.Doubts(capability.Attach, capability.CSI)).To(ConsistOf(ContainSubstring("capabilities.attach was assumed")))
	for need, setting := range map[capability.Need]string{
		capability.Expansion: "capabilities.expansion", capability.NodeExpansion: "capabilities.nodeExpansion", capability.CheckedExpandSecret: "expandSecret.checkedKey",
		capability.VolumeList: "listVolumes", capability.MountStatus: "mountStatus", capability.NFS: "set nfs", capability.ClusterWide: "--allow-disruptive",
	} {
		g.Expect(target.Lacks(needing(need))).To(ContainSubstring(setting))
	}
}

func TestTheUsersWordWins(t *testing.T) {
	target := inferred(t, twoNodes(), driverconfig.Config{Capabilities: driverconfig.Capabilities{capability.Attach: driverconfig.Off, capability.Expansion: driverconfig.On}})
	NewWithT(t).Expect(target).To(And(having(capability.Attach, false), having(capability.Expansion, true)))
}

func TestVolumesStayWhereTheDriverCanServeThem(t *testing.T) {
	g, s := NewWithT(t), twoNodes()
	g.Expect(inferred(t, s, driverconfig.Config{}).VolumeNodes).To(BeEmpty())
	s.drivers[0].Spec.AttachRequired = new(false)
	g.Expect(inferred(t, s, driverconfig.Config{}).OneNode).To(BeTrue())
	s.csiNodes = s.csiNodes[1:]
	s.csiNodes[0].Spec.Drivers[0].TopologyKeys = []string{"zone"}
	g.Expect(inferred(t, s, driverconfig.Config{})).To(And(HaveField("OneNode", false), HaveField("VolumeNodes", ConsistOf("b"))))
}

func TestATargetThatCannotWorkIsRefused(t *testing.T) {
	for says, spoil := range map[string]func(*survey){
		`no storage class "fast"; it has: slow`: func(s *survey) { s.classes[0].Name = "slow" },
		"would take up existing ones":           func(s *survey) { s.classes[0].Provisioner = "kubernetes.io/no-provisioner" },
		"registered on no usable node":          func(s *survey) { s.csiNodes = nil },
		"holds your data":                       func(s *survey) { s.classes[0].Parameters = map[string]string{"subDir": "${pvc.metadata.name}"} },
		"no Linux node":                         func(s *survey) { s.usable = nil },
		"chooses its Secret by the claim": func(s *survey) {
			s.classes[0].Parameters = map[string]string{"csi.storage.k8s.io/node-stage-secret-name": "${pvc.name}"}
		},
	} {
		s := twoNodes()
		spoil(&s)
		NewWithT(t).Expect(testkit.ErrorOf(infer(config.ForTarget{StorageClass: "fast"}, s))).To(testkit.FailSaying(says))
	}
}

func TestAnAbsentKnownIssuePassesOnlyInAVendorsCluster(t *testing.T) {
	for _, c := range []struct {
		release        string
		pristine, seen bool
		want           results.Outcome
		says           string
	}{
		{"v1.29.4", true, true, results.KnownIssue, "125767"},
		{"v1.29.4", true, false, results.Failed, "correct the table"},
		{"v1.29.4", false, false, results.Passed, "has the fix"},
		{"v1.31.0", false, true, results.Failed, "should have the fix"},
	} {
		outcome, text := Target{Description: kube.Description{Kubernetes: c.release}, Pristine: c.pristine}.Judge(versions.StaticCSIDelete, c.seen)
		NewWithT(t).Expect(string(outcome) + " " + text).To(And(HavePrefix(string(c.want)), ContainSubstring(c.says)))
	}
}

func TestAListingIsSearchedForWholeNames(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Listing(`["vol-10"]`).Has("vol-1", "")).To(BeFalse())
	g.Expect(Listing("pool/vol-1.img\n").Has("other", "vol-1")).To(BeTrue())
}

func TestAPlaceThatFollowsTheVolumesNameIsSafe(t *testing.T) {
	NewWithT(t).Expect(checkUsable(storagev1.StorageClass{Parameters: map[string]string{"subDir": "k8s/${pv.metadata.name}"}})).To(Succeed())
}

func TestTheListCommandGetsTheRunsContext(t *testing.T) {
	g := NewWithT(t)
	target := Target{ForTarget: config.ForTarget{Kubeconfig: "/theirs", Context: "staging",
		Config: driverconfig.Config{ListVolumes: driverconfig.Command{"sh", "-c", `cat "${KUBECONFIG%%:*}"; echo "${KUBECONFIG#*:}"`}}}}
	g.Expect(target.ListVolumes(t.Context())).To(WithTransform(func(l Listing) string { return string(l) }, testkit.Say("current-context: staging", "/theirs")))
}

func TestWhatNobodyHasClaimedIsTriedOnlyForACSIDriver(t *testing.T) {
	g, s := NewWithT(t), twoNodes()
	g.Expect(inferred(t, s, driverconfig.Config{})).To(And(trying(capability.Block), trying(capability.Clones), trying(capability.VolumeStats)))
	g.Expect(inferred(t, s, driverconfig.Config{Capabilities: driverconfig.Capabilities{capability.Block: driverconfig.On}})).NotTo(trying(capability.Block))
	s.drivers, s.csiNodes = nil, nil
	g.Expect(inferred(t, s, driverconfig.Config{})).To(And(Not(trying(capability.Block)), having(capability.Clones, false)))
}

func TestTheDriversPodsShowWhatItHas(t *testing.T) {
	pod := func(app string, args []string, images ...string) (pod corev1.Pod) {
		pod.Namespace, pod.Labels = "kube-system", map[string]string{"app": app}
		for _, image := range images {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: image, Image: image, Args: args})
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: image, Ready: true})
		}
		return pod
	}
	s := twoNodes()
	s.hasSnapshotAPI, s.pods = true, []corev1.Pod{pod("node", []string{"--name=" + acme}, "acme"), pod("controller", nil, "acme", "csi-provisioner", "csi-resizer"),
		pod("another", nil, "other", "csi-provisioner", "csi-snapshotter")}
	NewWithT(t).Expect(inferred(t, s, driverconfig.Config{})).To(And(having(capability.Expansion, true), having(capability.Snapshots, false),
		HaveField("Config.DriverPods", ConsistOf(HaveField("Selector", "app=node"), HaveField("Selector", "app=controller")))))
}

func TestASingleNodeVolumeDoesNotMoveWithinItsZone(t *testing.T) {
	s := twoNodes()
	for i := range s.csiNodes {
		s.csiNodes[i].Spec.Drivers[0].TopologyKeys = []string{"zone"}
	}
	target := inferred(t, s, driverconfig.Config{Capabilities: driverconfig.Capabilities{capability.SingleNode: driverconfig.On}})
	NewWithT(t).Expect(target).To(And(HaveField("OneNode", true), HaveField("NodesSharingVolumes()", BeEmpty())))
}

func having(need capability.Need, has bool) OmegaMatcher {
	return WithTransform(func(t Target) bool { return t.Capabilities.Has(need) }, Equal(has))
}

func trying(need capability.Need) OmegaMatcher {
	return Satisfy(func(t Target) bool { return t.Capabilities[need].MayDecline })
}

func TestAnotherDriversRecordSwitchesOnNoParameterOfOurs(t *testing.T) {
	target := inferred(t, twoNodes(), driverconfig.Config{Capabilities: driverconfig.Capabilities{capability.Inspection: driverconfig.On}})
	NewWithT(t).Expect(target).To(And(having(capability.Calls, true), having(capability.Backend, true), having(capability.NodeAccess, false),
		having(capability.Encryption, false), having(capability.BackendCheck, false), having(capability.CheckedExpandSecret, false)))
}

func TestAMissingPermissionIsNamed(t *testing.T) {
	s := twoNodes()
	s.forbidden = []capability.Need{capability.KubeletMetrics}
	NewWithT(t).Expect(inferred(t, s, driverconfig.Config{}).Lacks(needing(capability.KubeletMetrics))).To(testkit.Say("get nodes/proxy", "claimcheck rbac"))
}
