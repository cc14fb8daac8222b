package driver

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"text/template"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/claimcheck/claimcheck/driver/internal/wire"
)

var images = Install{Image: "driver:1", ProvisionerImage: "provisioner:1", ResizerImage: "resizer:1", RegistrarImage: "registrar@sha256:0"}

func TestManifestsAgreeWithTheCode(t *testing.T) {
	g := NewWithT(t)
	objects, err := Objects(images)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects[0].GetName()).To(Equal(Name))
	g.Expect(objects[len(objects)-1]).To(And(HaveField("Name", StorageClass), HaveField("Provisioner", Name)))

	pods := map[string]corev1.PodTemplateSpec{}
	for _, object := range objects {
		g.Expect(object.GetNamespace()).To(BeElementOf("", Namespace))
		switch object := object.(type) {
		case *appsv1.Deployment:
			pods[object.Name] = object.Spec.Template
		case *appsv1.DaemonSet:
			pods[object.Name] = object.Spec.Template
			g.Expect(object.Spec.Template.Spec.AutomountServiceAccountToken).To(HaveValue(BeFalse()))
		case *corev1.Service:
			g.Expect(object).To(And(HaveField("Name", wire.Service), HaveField("Spec.Ports", ConsistOf(HaveField("Name", wire.Port)))))
		}
	}
	g.Expect(pods).To(HaveLen(3))
	for name, pod := range pods {
		g.Expect(pod.Labels).To(HaveKeyWithValue("app.kubernetes.io/part-of", "claimcheck-driver"), name)
		g.Expect(pod.Spec.Containers[0].VolumeMounts).To(ContainElement(HaveField("MountPath", StorePath)), name)
		for _, container := range pod.Spec.Containers {
			g.Expect(container.Env).To(ContainElement(corev1.EnvVar{Name: "KUBE_FEATURE_WatchListClient", Value: "false"}), name)
			if container.Image != images.Image {
				g.Expect(container.Command).To(BeEmpty(), name)
				continue
			}
			g.Expect(container.Command[:3]).To(Equal([]string{"/usr/local/bin/claimcheck", "agent", "driver"}))
			command, flags, err := Command().Find(slices.Concat(container.Command[3:], container.Args))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(command.Runnable()).To(BeTrue(), name)
			g.Expect(command.ParseFlags(flags)).To(Succeed(), name)
		}
	}
}

// Decoding drops a misspelt field without a word.
func TestManifestsHaveNoUnknownFields(t *testing.T) {
	g := NewWithT(t)
	strict := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
	templates := template.Must(template.ParseFS(manifests, "manifests/*.yaml"))
	g.Expect(templates.Templates()).To(HaveLen(len(creationOrder)))
	for _, name := range creationOrder {
		var text bytes.Buffer
		g.Expect(templates.ExecuteTemplate(&text, name, images)).To(Succeed())
		for document := range bytes.SplitSeq(text.Bytes(), []byte("\n---\n")) {
			g.Expect(strict.Decode(document, nil, nil)).Error().NotTo(HaveOccurred(), name)
		}
	}
}

func TestCSIDriverVersion(t *testing.T) {
	g, install := NewWithT(t), images
	g.Expect(Objects(install)).To(ContainElement(BeAssignableToTypeOf(&storagev1.CSIDriver{})))
	install.LegacyCSIDriver = true
	objects, err := Objects(install)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(fmt.Sprintf("%T", objects[0])).To(Equal("*v1beta1.CSIDriver"))
}

func TestObjectsNeedEveryImage(t *testing.T) {
	NewWithT(t).Expect(Objects(Install{Image: "driver:1"})).Error().To(MatchError(ContainSubstring("images")))
}
