package attacher

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

type fakeDriver struct {
	csi.ControllerClient
	mutex   sync.Mutex
	calls   []string
	failure error
}

func (d *fakeDriver) record(call string) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.calls = append(d.calls, call)
	return d.failure
}

func (d *fakeDriver) seen() []string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Clone(d.calls)
}

func (d *fakeDriver) failWith(err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.failure = err
}

func (d *fakeDriver) ControllerPublishVolume(_ context.Context, r *csi.ControllerPublishVolumeRequest, _ ...grpc.CallOption) (*csi.ControllerPublishVolumeResponse, error) {
	return &csi.ControllerPublishVolumeResponse{}, d.record(fmt.Sprint("attach ", r.VolumeId, " ", r.NodeId, " ", r.VolumeCapability.GetMount().GetMountFlags(), r.Secrets))
}

func (d *fakeDriver) ControllerUnpublishVolume(_ context.Context, r *csi.ControllerUnpublishVolumeRequest, _ ...grpc.CallOption) (*csi.ControllerUnpublishVolumeResponse, error) {
	return &csi.ControllerUnpublishVolumeResponse{}, d.record("detach " + r.VolumeId + " " + r.NodeId)
}

const attachCall = "attach handle worker [discard] map[key:value]"

type rig struct {
	*WithT
	ctx     context.Context
	cluster *fake.Clientset
	driver  *fakeDriver
	standIn *standIn
}

// run uses a fake clock, on which all retries of a second take no time.
func run(t *testing.T, test func(rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := rig{WithT: NewWithT(t), ctx: t.Context(), driver: &fakeDriver{}, standIn: &standIn{}, cluster: fake.NewClientset(
			&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "secret", Namespace: "ns"}, Data: map[string][]byte{"key": []byte("value")}},
			&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv"}, Spec: corev1.PersistentVolumeSpec{
				MountOptions: []string{"discard"},
				PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{
					Driver: names.Driver, VolumeHandle: "handle", ControllerPublishSecretRef: &corev1.SecretReference{Name: "secret", Namespace: "ns"},
				}},
			}},
		)}
		stopped := make(chan error)
		go func() {
			stopped <- Run(r.ctx, r.cluster, Drivers{names.Driver: r.driver, names.DriverGCE: r.standIn, names.DriverEBS: r.standIn}, slog.New(slog.DiscardHandler))
		}()
		t.Cleanup(func() { r.Expect(<-stopped).To(Succeed()) })
		synctest.Wait()
		test(r)
	})
}

func (r rig) create(attacher, volume string) {
	r.Expect(r.cluster.StorageV1().VolumeAttachments().Create(r.ctx, &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: "va"},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: attacher, NodeName: "worker", Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &volume},
		},
	}, metav1.CreateOptions{})).NotTo(BeNil())
}

func (r rig) settled() *storagev1.VolumeAttachment {
	time.Sleep(5 * time.Second)
	attachment, err := r.cluster.StorageV1().VolumeAttachments().Get(r.ctx, "va", metav1.GetOptions{})
	r.Expect(err).NotTo(HaveOccurred())
	return attachment
}

// delete does what the API server does to an object with finalizers.
func (r rig) delete(otherFinalizers ...string) {
	attachment := r.settled()
	attachment.DeletionTimestamp = new(metav1.Now())
	attachment.Finalizers = append(attachment.Finalizers, otherFinalizers...)
	r.Expect(r.cluster.StorageV1().VolumeAttachments().Update(r.ctx, attachment, metav1.UpdateOptions{})).NotTo(BeNil())
}

func TestDetachesAfterTheVolumeObjectHasGone(t *testing.T) {
	run(t, func(r rig) {
		r.create(names.Driver, "pv")
		r.Expect(r.settled()).To(And(HaveField("Status.Attached", true), HaveField("Finalizers", ConsistOf(finalizer))))
		r.Expect(r.cluster.CoreV1().PersistentVolumes().Delete(r.ctx, "pv", metav1.DeleteOptions{})).To(Succeed())
		r.delete("someone/else")
		r.Expect(r.settled()).To(And(HaveField("Status.Attached", false), HaveField("Finalizers", ConsistOf("someone/else"))))
		r.Expect(r.driver.seen()).To(Equal([]string{attachCall, "detach handle worker"}))
	})
}

func TestReportsAndRetriesFailures(t *testing.T) {
	run(t, func(r rig) {
		r.driver.failWith(errors.New("not now"))
		r.create(names.Driver, "pv")
		r.Expect(r.settled().Status).To(And(HaveField("Attached", false), HaveField("AttachError.Message", "not now")))
		r.Expect(len(r.driver.seen())).To(BeNumerically("~", 7, 3), "retries back off")
		r.driver.failWith(nil)
		r.Expect(r.settled().Status).To(Equal(storagev1.VolumeAttachmentStatus{Attached: true}))

		r.driver.failWith(errors.New("stuck"))
		r.delete()
		r.Expect(r.settled()).To(And(HaveField("Status.DetachError.Message", "stuck"), HaveField("Finalizers", HaveLen(1))))
		r.driver.failWith(nil)
		r.Expect(r.settled().Finalizers).To(BeEmpty())
	})
}

func TestAMissingVolumeObjectHoldsNothingUp(t *testing.T) {
	run(t, func(r rig) {
		r.create(names.Driver, "missing")
		r.Expect(r.settled()).To(And(HaveField("Status.AttachError.Message", ContainSubstring("not found")), HaveField("Finalizers", BeEmpty())))
		r.Expect(r.driver.seen()).To(BeEmpty())
	})
}

func TestIgnoresOtherDrivers(t *testing.T) {
	run(t, func(r rig) {
		r.create("other.example", "pv")
		r.Expect(r.settled()).To(And(HaveField("Status", BeZero()), HaveField("Finalizers", BeEmpty())))
		r.Expect(r.driver.seen()).To(BeEmpty())
	})
}
