package attacher

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/klog/v2"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

const instance = "projects/p/zones/z/instances/worker"

// standIn takes half a minute over each detach.
type standIn struct{ fakeDriver }

func (d *standIn) ControllerPublishVolume(_ context.Context, r *csi.ControllerPublishVolumeRequest, _ ...grpc.CallOption) (*csi.ControllerPublishVolumeResponse, error) {
	return &csi.ControllerPublishVolumeResponse{}, d.record(fmt.Sprintf("attach %s %s %s %t", r.VolumeId, r.NodeId, r.VolumeCapability.AccessMode.Mode, r.Readonly))
}

func (d *standIn) ControllerUnpublishVolume(ctx context.Context, r *csi.ControllerUnpublishVolumeRequest, _ ...grpc.CallOption) (*csi.ControllerUnpublishVolumeResponse, error) {
	select {
	case <-time.After(30 * time.Second):
		return d.fakeDriver.ControllerUnpublishVolume(ctx, r)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r rig) register() {
	r.Expect(r.cluster.StorageV1().CSINodes().Create(r.ctx, &storagev1.CSINode{
		ObjectMeta: metav1.ObjectMeta{Name: "worker"},
		Spec:       storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: names.DriverEBS, NodeID: "i-1"}, {Name: names.DriverGCE, NodeID: instance}}},
	}, metav1.CreateOptions{})).NotTo(BeNil())
}

func (r rig) inTree(source corev1.PersistentVolumeSource, mode corev1.PersistentVolumeAccessMode) {
	r.Expect(r.cluster.CoreV1().PersistentVolumes().Create(r.ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "in-tree"},
		Spec:       corev1.PersistentVolumeSpec{PersistentVolumeSource: source, AccessModes: []corev1.PersistentVolumeAccessMode{mode}},
	}, metav1.CreateOptions{})).NotTo(BeNil())
}

func (r rig) attachOther(attacher string, source storagev1.VolumeAttachmentSource) {
	r.Expect(r.cluster.StorageV1().VolumeAttachments().Create(r.ctx, &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: "other"},
		Spec:       storagev1.VolumeAttachmentSpec{Attacher: attacher, NodeName: "worker", Source: source},
	}, metav1.CreateOptions{})).NotTo(BeNil())
	time.Sleep(time.Second)
}

func TestInTreeDiskWithASlowDetach(t *testing.T) {
	run(t, func(r rig) {
		r.inTree(corev1.PersistentVolumeSource{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: "disk"}}, corev1.ReadOnlyMany)
		r.create(names.DriverGCE, "in-tree")
		r.Expect(r.settled().Status.AttachError).NotTo(BeNil(), "the node's ID is not known yet")
		r.register()
		r.Expect(r.settled().Status.Attached).To(BeTrue())

		r.Expect(r.cluster.StorageV1().CSINodes().Delete(r.ctx, "worker", metav1.DeleteOptions{})).To(Succeed())
		r.delete()
		r.attachOther(names.Driver, storagev1.VolumeAttachmentSource{PersistentVolumeName: new("pv")})
		r.Expect(r.driver.seen()).To(ConsistOf(attachCall), "the detach holds up no other attachment")
		r.Expect(r.settled().Finalizers).To(HaveLen(1))
		time.Sleep(25 * time.Second)
		r.Expect(r.settled()).To(And(HaveField("Finalizers", BeEmpty()), HaveField("Status.DetachError", BeNil())))
		r.Expect(r.standIn.seen()).To(Equal([]string{
			"attach projects/p/zones/z/disks/disk " + instance + " MULTI_NODE_READER_ONLY true",
			"detach projects/p/zones/z/disks/disk " + instance,
		}))
	})
}

func TestInTreeEBSAndInlineVolumes(t *testing.T) {
	run(t, func(r rig) {
		r.register()
		r.inTree(corev1.PersistentVolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "aws://zone/vol-1"}}, corev1.ReadWriteOnce)
		r.create(names.DriverEBS, "in-tree")
		r.Expect(r.settled().Status.Attached).To(BeTrue())

		inline, err := csitranslation.New().TranslateInTreeInlineVolumeToCSI(klog.Background(), &corev1.Volume{
			VolumeSource: corev1.VolumeSource{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: "disk", ReadOnly: true}},
		}, "ns")
		r.Expect(err).NotTo(HaveOccurred())
		r.attachOther(names.DriverGCE, storagev1.VolumeAttachmentSource{InlineVolumeSpec: &inline.Spec})
		r.Expect(r.standIn.seen()).To(Equal([]string{
			"attach vol-1 i-1 SINGLE_NODE_WRITER false",
			"attach projects/p/zones/z/disks/disk " + instance + " MULTI_NODE_READER_ONLY true",
		}))
	})
}
