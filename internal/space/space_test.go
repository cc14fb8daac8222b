package space

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/presence"
	"github.com/claimcheck/claimcheck/internal/testkit"
)

func TestAVolumeIsOwnedByItsLabelOrByBothItsClaimAndItsClass(t *testing.T) {
	g, s := NewWithT(t), New(nil, "a/b")
	volume := func(meta metav1.ObjectMeta, namespace, class string) *corev1.PersistentVolume {
		return &corev1.PersistentVolume{ObjectMeta: meta, Spec: corev1.PersistentVolumeSpec{StorageClassName: class, ClaimRef: &corev1.ObjectReference{Namespace: namespace}}}
	}
	captured := volume(metav1.ObjectMeta{Name: "captured"}, s.Name, "fast")
	s.client = &kube.Client{Interface: fake.NewClientset(captured,
		volume(s.Meta("labelled"), "", ""),
		volume(metav1.ObjectMeta{Name: "provisioned"}, s.Name, s.Name+"-1"),
		volume(metav1.ObjectMeta{Name: "borrowed-class"}, "shop", s.Name+"-1"),
		volume(New(nil, "a/b").Meta("another-run"), "", ""))}
	g.Expect(s.Volumes(t.Context())).To(ConsistOf(HaveField("Name", "labelled"), HaveField("Name", "provisioned")))
	g.Expect(s.Adopt(t.Context(), captured)).To(testkit.FailSaying("left alone"))
}

func TestOnlyASilentSpaceOfAnotherMachineIsAbandoned(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	g, ctx := NewWithT(t), t.Context()
	client := &kube.Client{Interface: fake.NewClientset(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "cc-a-lookalike"}})}
	beating, silent := New(client, "a/beating"), New(client, "a/silent")
	g.Expect([]error{beating.Create(ctx), silent.Create(ctx)}).To(HaveEach(Succeed()))
	found, err := Find(ctx, client)
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(beating.annotate(ctx, heartbeatAnnotation, "later")).To(Succeed())
	g.Expect(Listen(ctx, found, time.Millisecond)).To(Succeed())
	g.Expect(found).To(HaveExactElements(HaveField("State", presence.Alive), HaveField("State", presence.Dead)))
}

func TestAVolumeThatCameAfterItsSpaceHadGoneIsFound(t *testing.T) {
	const gone, users = "cc-a-b-abcdefgh", "cc-shop-frontend"
	volume := func(namespace string) *corev1.PersistentVolume {
		return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: namespace},
			Spec: corev1.PersistentVolumeSpec{StorageClassName: namespace + "-1", ClaimRef: &corev1.ObjectReference{Namespace: namespace}}}
	}
	client := &kube.Client{Interface: fake.NewClientset(volume(gone), volume(users), volume("cc-shop"), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: users}})}
	NewWithT(t).Expect(Find(t.Context(), client)).To(ConsistOf(HaveField("Space.Name", gone)))
}
