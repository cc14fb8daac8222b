package ops

import (
	"context"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/target"
)

func workspace(seed string, objects ...runtime.Object) *Workspace {
	client := &kube.Client{Interface: fake.NewClientset(objects...)}
	in := space.New(client, "a/b")
	in.Name = "here"
	return New(client, &target.Target{ForTarget: config.ForTarget{Scale: 0.01}, Capabilities: capability.Findings{capability.Block: {Has: true, MayDecline: true}}}, in, seed)
}

func TestDataFollowsFromTheSeedAndNeverRepeats(t *testing.T) {
	g, first, again := NewWithT(t), workspace("7"), workspace("7")
	sum := first.NextData().Checksum()
	g.Expect(again.NextData().Checksum()).To(Equal(sum))
	g.Expect(sum).NotTo(BeElementOf(first.NextData().Checksum(), workspace("8").NextData().Checksum()))
}

func TestAnObjectHasGoneOnceAnotherHasItsName(t *testing.T) {
	g, w := NewWithT(t), workspace("", &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "here", Name: "pod", UID: "second"}})
	get := (&Pod{Name: "pod", w: w}).Get
	g.Expect(awaitGone(t.Context(), w, "first", get)).To(Succeed())
	g.Expect(awaitGone(t.Context(), w, "second", get)).To(And(HaveField("Promise", promiseGone), testkit.FailSaying("Last seen: pod here/pod", "Timed out after 1.2s")))
}

func TestAClaimThatDoesNotBindGivesTheErrorThatFitsItsCause(t *testing.T) {
	for message, want := range map[string]error{
		"rpc error: code = InvalidArgument desc = no block mode": Declined{},
		"rpc error: code = Internal desc = backend down":         Unmet{},
	} {
		t.Run(message, func(t *testing.T) {
			meta := metav1.ObjectMeta{Namespace: "here", Name: "claim", UID: "uid"}
			w := workspace("", &corev1.PersistentVolumeClaim{ObjectMeta: meta},
				&corev1.Event{ObjectMeta: meta, InvolvedObject: corev1.ObjectReference{UID: meta.UID}, Type: corev1.EventTypeWarning, Reason: "ProvisioningFailed", Message: message})
			w.attempt(capability.Block, meta.UID, "ProvisioningFailed")
			_, err := (&Claim{Name: meta.Name, UID: meta.UID, w: w}).Volume(t.Context())
			NewWithT(t).Expect(err).To(And(BeAssignableToTypeOf(want), testkit.FailSaying(message)))
		})
	}
}

func TestAClaimThatGoesByItselfNeedsNoForce(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: "here", Name: "claim", UID: "uid"}
	w := workspace("", &corev1.PersistentVolumeClaim{ObjectMeta: meta})
	NewWithT(t).Expect((&Claim{Name: meta.Name, UID: meta.UID, w: w}).ForceDelete(t.Context())).To(Succeed())
}

func TestAnUntriedClassMayNotDelete(t *testing.T) {
	g, w := NewWithT(t), workspace("")
	g.Expect(testkit.ErrorOf(w.Class(t.Context(), ClassOptions{}))).To(BeAssignableToTypeOf(Stopped("")))
	g.Expect(testkit.ErrorOf(w.Class(t.Context(), ClassOptions{Retain: true}))).To(Succeed())
}

func TestAWatchThatBreaksOffIsTakenUpWhereItWas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var from, seen []string
		err := follow(t.Context(), func(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
			changes := watch.NewFakeWithChanSize(1, false)
			if from = append(from, options.ResourceVersion); len(from) < 3 {
				changes.Modify(&corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{ResourceVersion: options.ResourceVersion + "1"}})
			} else {
				changes.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
			}
			changes.Stop()
			return changes, nil
		}, metav1.ListOptions{}, "5", func(change watch.Event) { seen = append(seen, change.Object.(metav1.Object).GetResourceVersion()) })
		g := NewWithT(t)
		g.Expect(err).To(testkit.FailSaying("too old"))
		g.Expect(from).To(HaveExactElements("5", "51", "511"))
		g.Expect(seen).To(HaveExactElements("51", "511"))
	})
}
