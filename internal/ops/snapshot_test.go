package ops

import (
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	fakesnapshots "github.com/kubernetes-csi/external-snapshotter/client/v8/clientset/versioned/fake"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestOnlyTheOwnContentOfAFailedSnapshotIsPrompted(t *testing.T) {
	failure := &snapshotv1.VolumeSnapshotError{Message: new("the reply was lost")}
	for name, given := range map[string]struct {
		failure  *snapshotv1.VolumeSnapshotError
		owner    types.UID
		prompted bool
	}{"failed": {failure, "ours", true}, "slow": {nil, "ours", false}, "another's": {failure, "theirs", false}} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), workspace("")
			w.Client.Snapshots = fakesnapshots.NewSimpleClientset( //nolint:staticcheck // The package has no other.
				&snapshotv1.VolumeSnapshot{ObjectMeta: metav1.ObjectMeta{Namespace: "here", Name: "snapshot"},
					Status: &snapshotv1.VolumeSnapshotStatus{Error: given.failure, BoundVolumeSnapshotContentName: new("content")}},
				&snapshotv1.VolumeSnapshotContent{ObjectMeta: metav1.ObjectMeta{Name: "content"},
					Spec: snapshotv1.VolumeSnapshotContentSpec{VolumeSnapshotRef: corev1.ObjectReference{UID: given.owner}}}).SnapshotV1()
			g.Expect((&Snapshot{Name: "snapshot", uid: "ours", w: w}).AwaitReady(t.Context())).To(testkit.FailSaying("to be ready", "Timed out"))
			content, err := w.Client.Snapshots.VolumeSnapshotContents().Get(t.Context(), "content", metav1.GetOptions{})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(len(content.Annotations) > 0).To(Equal(given.prompted))
		})
	}
}
