package calls

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/tap"
	"github.com/claimcheck/claimcheck/internal/tap/judge"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var size = resource.MustParse("1Gi")

// life takes a volume from its creation to its deletion, through all that the driver offers, while the tap disturbs its calls.
type life struct {
	t *Target
	// rule has the action and the methods. With no action, nothing is disturbed.
	rule tap.Rule
	// inUse, if set, is called while the first pod runs.
	inUse func(published tap.Call)

	client      *tap.Client
	subjects    tap.Subjects
	class, node string
	claim       *Claim
	volume      *Volume
	handle      string
	// data is one file, since a driver that restores owners or links wrongly is for the snapshot specs to fail.
	data Checksum
}

func newLife(ctx SpecContext, t *Target, action tap.Action) *life {
	GinkgoHelper()
	// Those that hold up Kubernetes act once, or it would never get past them.
	rule := tap.Rule{Action: action, Methods: tap.Idempotent, Always: action == tap.Repeat || action == tap.Twin}
	return &life{t: t, rule: rule, client: inside.Tap(ctx), node: inside.Worker(ctx).Name,
		class: t.Class(ctx, ClassOptions{UsualExpandSecret: true, Change: func(class *storagev1.StorageClass) {
			class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
		}})}
}

// live returns the calls of the whole life.
func (l *life) live(ctx SpecContext) []tap.Call {
	GinkgoHelper()
	By("creating a volume")
	l.claim = l.provision(ctx, l.t.SizeWithRoom(size), ClaimOptions{})
	l.volume = l.claim.Volume(ctx)
	l.handle = inside.Handle(ctx, l.volume)
	l.disturb(ctx, tap.Subjects{IDs: []string{l.handle}})
	l.judge(ctx)

	By("writing to it in a pod")
	pod := l.firstPod(ctx)
	l.data = pod.WriteRandom(ctx)
	if published := succeeded(l.judge(ctx), "NodePublishVolume"); l.inUse != nil && len(published) > 0 {
		l.inUse(published[0])
	}
	online := l.t.Offers(Expansion) && l.t.Offers(GrowthInThisVersion)
	if online {
		l.grow(ctx)
		l.expectGrown(ctx, pod)
	}

	By("taking it off its node")
	l.leave(ctx, pod, l.volume)
	offline := !online && l.t.Offers(capability.OfflineExpansion) && l.t.Offers(GrowthInThisVersion)
	if offline {
		l.grow(ctx)
	} else if !online {
		l.t.Remark("the driver cannot grow volumes here, so the life had no resize")
	}
	if l.t.Offers(VolumeSnapshots) {
		l.snapshotAndRestore(ctx)
	} else {
		l.t.Remark("the driver takes no snapshots here, so the life had none")
	}

	By("reading it in a new pod")
	pod = l.t.RunPodOn(ctx, l.node, l.claim)
	Expect(pod.Read(ctx)).To(Equal(l.data), "the volume should have kept its data")
	if offline {
		l.expectGrown(ctx, pod)
	}
	l.leave(ctx, pod, l.volume)

	By("deleting it")
	l.remove(ctx, l.claim, l.volume)
	calls := l.judge(ctx)
	l.expectDisturbed(calls)
	return calls
}

func (l *life) disturb(ctx SpecContext, subjects tap.Subjects, only ...string) {
	GinkgoHelper()
	l.subjects.IDs, l.subjects.Words = append(l.subjects.IDs, subjects.IDs...), append(l.subjects.Words, subjects.Words...)
	rule := l.rule
	if rule.Subjects = subjects; len(only) > 0 {
		rule.Methods = only
	}
	if rule.Action != "" {
		inside.Disturb(ctx, l.t, rule)
	}
}

// provision chooses the node in the scheduler's place. So a rule can name the claim before its first call, and the volume before its first pod.
func (l *life) provision(ctx SpecContext, size resource.Quantity, options ClaimOptions) *Claim {
	GinkgoHelper()
	claim := l.t.ClaimWith(ctx, l.class, size, options)
	l.disturb(ctx, inside.NameOf(claim), "CreateVolume")
	patch := space.PatchOf(claim.UID, fmt.Sprintf(`"annotations":{%q:%q}`, volumehelpers.AnnSelectedNode, l.node), "")
	_, err := inside.API(ctx).CoreV1().PersistentVolumeClaims(l.t.Namespace()).Patch(ctx, claim.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	Expect(err).To(Succeed(), "choosing the claim's node")
	return claim
}

// firstPod allows for an old kubelet, which takes a mounted target for a finished publish. It does not call again, and never applies fsGroup.
func (l *life) firstPod(ctx SpecContext) *Pod {
	GinkgoHelper()
	pod := l.t.RunPodOn(ctx, l.node, l.claim)
	if published := succeeded(l.judge(ctx), "NodePublishVolume"); len(published) == 0 || slices.ContainsFunc(published, told) {
		return pod
	}
	l.t.Remark("this kubelet does not repeat a NodePublishVolume whose reply it has missed, and skips fsGroup then, so the pod was replaced")
	l.leave(ctx, pod, l.volume)
	return l.t.RunPodOn(ctx, l.node, l.claim)
}

// told reports whether the caller got the driver's reply.
func told(call tap.Call) bool { return call.Action != tap.LoseReply && call.Action != tap.Kill }

func (l *life) grow(ctx SpecContext) {
	GinkgoHelper()
	By("growing it")
	l.claim.Resize(ctx, l.t.Size(*resource.NewQuantity(2*l.volume.Capacity.Value(), resource.BinarySI)))
}

func (l *life) expectGrown(ctx SpecContext, pod *Pod) {
	GinkgoHelper()
	pod.PromptKubelet(ctx)
	l.claim.AwaitResized(ctx)
	if grown := l.claim.Volume(ctx).Capacity; pod.HasQuota(ctx, grown) {
		pod.ExpectFilesystemOf(ctx, grown)
	}
	Expect(pod.Read(ctx)).To(Equal(l.data), "the volume should have kept its data")
	l.judge(ctx)
}

func (l *life) snapshotAndRestore(ctx SpecContext) {
	GinkgoHelper()
	By("taking a snapshot")
	snapshot := l.claim.Snapshot(ctx)
	var id tap.Subjects
	for _, call := range succeeded(l.judge(ctx), "CreateSnapshot") {
		id.IDs = []string{call.Snapshot}
	}
	l.disturb(ctx, id, "DeleteSnapshot")

	By("restoring it")
	claim := l.provision(ctx, l.claim.Volume(ctx).Capacity, ClaimOptions{RestoreOf: snapshot})
	volume := claim.Volume(ctx)
	pod := l.t.RunPodOn(ctx, l.node, claim)
	Expect(pod.Read(ctx)).To(Equal(l.data), "the restored volume should have the snapshot's data")

	By("deleting the restored volume and the snapshot")
	l.leave(ctx, pod, volume)
	l.remove(ctx, claim, volume)
	snapshot.Delete(ctx)
	Await(ctx, snapshot.HasContent).Should(BeFalse(), "the snapshot's content should go")
	l.judge(ctx)
}

// leave waits until Kubernetes has been told of each undoing, since a pod can be gone before its volume is unstaged.
func (l *life) leave(ctx SpecContext, pod *Pod, volume *Volume) {
	GinkgoHelper()
	query := tap.Query{Subjects: tap.Subjects{IDs: []string{inside.Handle(ctx, volume)}}}
	pod.Delete(ctx)
	var paths []string
	Await(ctx, func(ctx context.Context) (owed []string, err error) {
		calls, err := l.client.Calls(ctx, query)
		for _, call := range calls {
			if undo, does := undoing[call.Method()]; does && call.Code == tap.OK {
				owed, paths = append(owed, undo), append(paths, call.Path)
			} else if call.Code == tap.OK && told(call) {
				owed = slices.DeleteFunc(owed, func(method string) bool { return method == call.Method() })
			}
		}
		return slices.Compact(owed), err
	}).Should(BeEmpty(), "these calls should succeed once the pod has gone")
	Await(ctx, volume.Attachments).Should(BeEmpty())
	l.judge(ctx)
	if l.t.Checks(capability.NodeAccess, inside.UnseenNodes) {
		Expect(Now(ctx, inside.NodeOf(ctx, pod).Mounts(inside.KubeletDir))).NotTo(ContainElement(BeElementOf(paths)), "nothing of the volume should be left mounted")
	}
}

var undoing = map[string]string{"ControllerPublishVolume": "ControllerUnpublishVolume", "NodeStageVolume": "NodeUnstageVolume", "NodePublishVolume": "NodeUnpublishVolume"}

func (l *life) remove(ctx SpecContext, claim *Claim, volume *Volume) {
	GinkgoHelper()
	handle := inside.Handle(ctx, volume)
	claim.Delete(ctx)
	inside.AwaitDeleted(ctx, l.t, volume)
	Expect(succeeded(l.judge(ctx), "DeleteVolume")).To(ContainElement(HaveField("Volume", handle)), "the driver should have deleted the volume")
	if controller := inside.ControllerSocket(ctx, l.node); slices.Contains(controller.Controller, csi.ControllerServiceCapability_RPC_LIST_VOLUMES.String()) {
		Await(ctx, listing(csi.NewControllerClient(l.client.Dial(controller)))).ShouldNot(ContainElement(handle), "ListVolumes should no longer have the volume")
	} else if !l.t.Offers(VolumeList) {
		l.t.Remark("the backend cannot be seen, so it was judged by the IDs in the driver's replies")
	}
}

func listing(controller csi.ControllerClient) func(context.Context) ([]string, error) {
	return func(ctx context.Context) (ids []string, err error) {
		for request := (&csi.ListVolumesRequest{}); ; {
			page, err := controller.ListVolumes(ctx, request)
			for _, entry := range page.GetEntries() {
				ids = append(ids, entry.GetVolume().GetVolumeId())
			}
			if request.StartingToken = page.GetNextToken(); request.StartingToken == "" {
				return ids, err
			}
		}
	}
}

// judge returns the calls so far, unless one of them was not idempotent.
func (l *life) judge(ctx SpecContext) []tap.Call {
	GinkgoHelper()
	calls, err := l.client.Related(ctx, tap.Query{Subjects: l.subjects})
	inside.MustReachTap(err)
	var lines []string
	for _, breach := range slices.Concat(judge.Repeats(calls), judge.MadeTwice(calls)) {
		lines = append(lines, breach.Text)
	}
	failFor(lines)
	return calls
}

// failFor opens the failure, and its evidence, with the first breach.
func failFor(breaches []string) {
	GinkgoHelper()
	if len(breaches) > 0 {
		AddReportEntry(catalog.HeadlineEntry, breaches[0], ReportEntryVisibilityNever)
		Fail(redact.Text(strings.Join(breaches, "\n")))
	}
}

// expectDisturbed keeps a life that the tap has let be from passing for one that withstood it.
func (l *life) expectDisturbed(calls []tap.Call) {
	GinkgoHelper()
	if l.rule.Action == "" {
		return
	}
	var disturbed []string
	for _, method := range l.rule.Methods {
		own := slices.DeleteFunc(succeeded(calls, method), func(call tap.Call) bool { return call.Volume != l.handle && call.Volume != "" })
		switch {
		case slices.ContainsFunc(own, func(call tap.Call) bool { return call.Action == l.rule.Action }):
			disturbed = append(disturbed, method)
		case len(own) > 0:
			AbortSuite("The tap let " + method + " pass, so nothing was shown of it. `journalctl --unit=claimcheck-tap` on the node may say why.")
		}
	}
	l.t.Record("Calls withstood: "+string(l.rule.Action), strings.Join(disturbed, ", "))
}

func succeeded(calls []tap.Call, method string) []tap.Call {
	return slices.DeleteFunc(slices.Clone(calls), func(call tap.Call) bool { return call.Method() != method || call.Code != tap.OK })
}
