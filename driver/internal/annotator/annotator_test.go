//go:build linux

package annotator

import (
	"log/slog"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/claimcheck/claimcheck/driver/internal/names"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

func persistentVolume(name, driver, handle string) *corev1.PersistentVolume {
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: handle}
	return volume
}

func TestMirrorsMountStateToEveryVolumeWithTheHandle(t *testing.T) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(10 * time.Second)
	s, err := store.Open(t.Context(), t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	volume := &store.Volume{ID: s.IDFor("v")}
	cluster := fake.NewClientset(
		persistentVolume("first", names.Driver, volume.ID.String()),
		persistentVolume("second", names.Driver, volume.ID.String()),
		persistentVolume("unknown", names.Driver, "hand-made"),
		persistentVolume("foreign", "other.example", volume.ID.String()),
	)
	stopped := make(chan error)
	go func() { stopped <- Run(t.Context(), cluster, s, slog.New(slog.DiscardHandler)) }()
	t.Cleanup(func() { g.Expect(<-stopped).To(Succeed()) })
	get := func(name string) (*corev1.PersistentVolume, error) {
		return cluster.CoreV1().PersistentVolumes().Get(t.Context(), name, metav1.GetOptions{})
	}
	expect := func(device, path, status string, volumes ...string) {
		t.Helper()
		for _, name := range volumes {
			g.Eventually(get).WithArguments(name).Should(HaveField("Annotations", map[string]string{
				names.AnnotationDevice: device, names.AnnotationMountPath: path, names.AnnotationStatus: status,
			}))
		}
	}
	expect("", "", "", "first", "second", "unknown")

	stage := &store.Stage{Device: "/dev/loop9", Targets: []string{"/pod"}}
	volume.AttachedTo, volume.Stages = []string{"worker"}, map[string]*store.Stage{"worker": stage}
	g.Expect(s.Put(volume)).To(Succeed())
	expect("/dev/loop9", "/pod", "mounted", "first", "second")

	stage.Targets = nil
	g.Expect(s.Put(volume)).To(Succeed())
	expect("", "", "", "first", "second")
	g.Expect(get("foreign")).To(HaveField("Annotations", BeEmpty()))
}

func TestWritesOnlyOnChange(t *testing.T) {
	g := NewWithT(t)
	volume := persistentVolume("pv", names.Driver, "hand-made")
	volume.Annotations = annotations("", "", "")
	cluster, index := fake.NewClientset(volume), cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	g.Expect(index.Add(volume)).To(Succeed())
	a := annotator{cluster: cluster, volumes: corelisters.NewPersistentVolumeLister(index)}

	g.Expect(a.reconcile(t.Context(), "pv")).To(Succeed())
	g.Expect(cluster.Actions()).To(BeEmpty())
	delete(volume.Annotations, names.AnnotationStatus)
	g.Expect(a.reconcile(t.Context(), "pv")).To(Succeed())
	g.Expect(cluster.Actions()).To(HaveLen(1))
}
