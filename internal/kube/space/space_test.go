package space

import (
	"crypto/rand"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	fakesnapshots "github.com/kubernetes-csi/external-snapshotter/client/v8/clientset/versioned/fake"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/presence"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// rig is a cluster whose clock is a day ahead, with one space in it.
type rig struct {
	*WithT
	*Space
	t         *testing.T
	objects   *fake.Clientset
	snapshots *fakesnapshots.Clientset
	ahead     time.Duration
}

func newRig(t *testing.T) *rig {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	r := &rig{WithT: NewWithT(t), t: t, objects: fake.NewSimpleClientset(), ahead: 24 * time.Hour}
	r.snapshots = fakesnapshots.NewSimpleClientset() //nolint:staticcheck // The package has no other.
	r.objects.PrependReactor("create", "namespaces", func(action clienttesting.Action) (bool, runtime.Object, error) {
		create := action.(clienttesting.CreateActionImpl)
		namespace := create.Object.(*corev1.Namespace)
		namespace.UID, namespace.CreationTimestamp = types.UID(rand.Text()), metav1.NewTime(time.Now().Add(r.ahead))
		return len(create.CreateOptions.DryRun) > 0, namespace, nil
	})
	r.Space = New(&kube.Client{Interface: r.objects, Snapshots: r.snapshots.SnapshotV1(), Groups: r.snapshots.GroupsnapshotV1()}, "a/b")
	r.Expect(r.Create(t.Context())).To(Succeed())
	return r
}

func (r *rig) add(objects ...runtime.Object) {
	for _, object := range objects {
		r.Expect(r.objects.Tracker().Add(object)).To(Succeed())
	}
}

// find is what a later process knows.
func (r *rig) find() []Found {
	found, err := Find(r.t.Context(), r.client)
	r.Expect(err).NotTo(HaveOccurred())
	return found
}

func (r *rig) claim(uid string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: r.Meta(uid)}
	claim.Namespace, claim.UID = r.Name, types.UID(uid)
	return claim
}

func volume(name, class, namespace, claim string) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{provisionedBy: "a"}},
		Spec: corev1.PersistentVolumeSpec{StorageClassName: class, PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimRetain,
			ClaimRef: &corev1.ObjectReference{Namespace: namespace, Name: claim, UID: types.UID(claim)}}}
}

func (r *rig) labelled(v *corev1.PersistentVolume) *corev1.PersistentVolume {
	v.Labels = r.Meta("").Labels
	return v
}

func TestAVolumeIsOwnedByItsLabelOrByDescent(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	class := r.Name + "-1"
	captured, namesake := volume("captured", "fast", r.Name, "live"), volume("namesake", class, r.Name, "live")
	namesake.Spec.ClaimRef.UID = "another"
	r.Expect(r.Record(ctx, r.claim("gone"))).To(Succeed())
	r.add(r.claim("live"), captured, namesake, r.labelled(volume("labelled", "", r.Name, "")),
		volume("of-a-live-claim", class, r.Name, "live"), volume("of-a-recorded-claim", class, r.Name, "gone"),
		volume("borrowed-class", class, "shop", "theirs"), r.labelled(volume("taken-over", class, "shop", "theirs")),
		volume("billing", "cc-billing-database-1", "cc-billing-database", "theirs"))

	found := r.find()
	r.Expect(found).To(HaveLen(1))
	r.Expect(found[0].Volumes(ctx)).To(ConsistOf(HaveField("Name", "labelled"), HaveField("Name", "of-a-live-claim"), HaveField("Name", "of-a-recorded-claim")))
	r.Expect(r.Adopt(ctx, captured)).To(testkit.FailSaying("left alone"))
	r.Expect(Unproven(ctx, r.client, found)).To(ConsistOf(HavePrefix("volume namesake"), HavePrefix("volume taken-over"), HavePrefix("volume billing")))
}

func TestASnapshotContentIsOwnedByDescent(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.Expect(r.Record(ctx, r.claim("ours"))).To(Succeed())
	for _, name := range []string{"ours", "namesake"} {
		r.Expect(r.snapshots.Tracker().Add(&snapshotv1.VolumeSnapshotContent{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: snapshotv1.VolumeSnapshotContentSpec{
			VolumeSnapshotClassName: new(r.Name + "-1"), VolumeSnapshotRef: corev1.ObjectReference{Namespace: r.Name, Name: "a", UID: types.UID(name)}}})).To(Succeed())
	}
	r.Expect(r.find()[0].SnapshotContents(ctx)).To(ConsistOf(HaveField("Name", "ours")))
	r.Expect(Unproven(ctx, r.client, r.find())).To(ConsistOf(HaveSuffix("namesake")))
}

func TestARemovalRecordsAClaimBeforeItGoes(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.add(r.claim("of-a-set"))
	r.Expect(Removal{Space: r.Space, Wait: time.Minute}.Empty(ctx)).To(Succeed())
	r.add(volume("late", r.Name+"-1", r.Name, "of-a-set"))
	r.Expect(r.find()[0].Volumes(ctx)).To(HaveLen(1))
}

func TestTheStorageOfAVolumeOnTrialIsNeverDeleted(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.add(r.labelled(volume("on-trial", r.TrialClass(), r.Name, "first")))
	r.Expect(r.Inventory(ctx)).To(ContainElement(ContainSubstring("stays in the backend")))
	r.Expect(Removal{Space: r.Space, Wait: time.Minute, Condemned: func(*corev1.PersistentVolume) { t.Fatal("it was handed to its provisioner") }}.Empty(ctx)).To(Succeed())
	r.Expect(r.Volumes(ctx)).To(BeEmpty())
}

func TestARecyclerIsStoppedByItsUIDAndNotForItsName(t *testing.T) {
	for path, stopped := range map[string]bool{"/ours": true, "/theirs": false} {
		r := newRig(t)
		recycled := volume("v", "", r.Name, "")
		recycled.Spec.NFS = &corev1.NFSVolumeSource{Path: "/ours"}
		r.add(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: RecyclerName(recycled), UID: "u"},
			Spec: corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{Path: path}}}}}})
		r.Expect(Removal{Space: r.Space}.stopRecycler(t.Context(), recycled)).To(Succeed())
		last, deleted := r.objects.Actions()[len(r.objects.Actions())-1].(clienttesting.DeleteActionImpl)
		if r.Expect(deleted).To(Equal(stopped)); deleted {
			r.Expect(last.DeleteOptions).To(Equal(Exactly("u")))
		}
	}
}

func TestSilenceIsMeasuredByTheClustersClock(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "cc-a-lookalike"}})
	beat := func(after time.Duration) {
		r.Expect(r.annotate(ctx, heartbeatAnnotation, r.Now().Add(after).Format(time.RFC3339))).To(Succeed())
	}
	beat(time.Hour)
	r.ahead += 3 * time.Hour
	found := r.find()
	r.Expect(found).To(ConsistOf(And(HaveField("State", presence.Unmarked), HaveField("Silent", BeNumerically("~", 2*time.Hour, time.Minute)))))

	beat(3 * time.Hour)
	r.Expect(found[0].Reclaim(ctx)).To(testkit.FailSaying("has woken"))
	r.Expect(r.CheckHeld(ctx)).To(Succeed())
	r.Expect(r.find()[0].Reclaim(ctx)).To(Succeed())
	r.Expect(r.CheckHeld(ctx)).To(MatchError(ErrLost))
}
