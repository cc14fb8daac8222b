package driver

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/e2e-framework/klient/k8s"
	"sigs.k8s.io/yaml"

	"github.com/claimcheck/claimcheck/driver/internal/wire"
)

var images = Install{Image: "driver:1", ProvisionerImage: "provisioner:1", ResizerImage: "resizer:1", RegistrarImage: "registrar@sha256:0"}

func everything() Install {
	install := images
	install.SnapshotterImage, install.SnapshotControllerImage = "snapshotter:1", "snapshot-controller:1"
	install.Zones, install.VolumeLimit = map[string]string{"first": "a", "second": "b"}, 3
	install.ControllerNode, install.StandIns, install.Fault = "first", true, "delete-noop"
	return install
}

func TestManifestsAgreeWithTheCode(t *testing.T) {
	t.Run("plain", func(t *testing.T) { checkManifests(NewWithT(t), images) })
	t.Run("everything", func(t *testing.T) { checkManifests(NewWithT(t), everything()) })
}

func checkManifests(g *WithT, install Install) {
	objects, err := Objects(install)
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
	g.Expect(pods["claimcheck-controller"].Spec.NodeName).To(Equal(install.ControllerNode))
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
			if container.Name == "driver" {
				g.Expect(container.Args[len(container.Args)-1]).To(Equal("--fault="+install.Fault), name)
				g.Expect(command.Flags().GetInt("volume-limit")).To(Equal(install.VolumeLimit), name)
				g.Expect(command.Flags().GetBool("stand-ins")).To(Equal(install.StandIns), name)
				zones, err := command.Flags().GetStringToString("zones")
				g.Expect(fmt.Sprint(zones), err).To(Equal(fmt.Sprint(install.Zones)), name)
			}
		}
	}
}

// Decoding drops a misspelt field without a word.
func TestManifestsHaveNoUnknownFields(t *testing.T) {
	g := NewWithT(t)
	strict := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
	g.Expect(manifests.ReadDir("manifests")).To(HaveLen(len(creationOrder)))
	for _, name := range slices.DeleteFunc(slices.Clone(creationOrder), func(name string) bool { return strings.HasSuffix(name, "-crds.yaml") }) {
		text, err := everything().render(name)
		g.Expect(err).NotTo(HaveOccurred())
		for document := range bytes.SplitSeq(text, []byte("\n---\n")) {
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

func TestObjectsRefuseWhatCannotWork(t *testing.T) {
	for message, spoil := range map[string]func(*Install){
		"both the snapshotter": func(i *Install) { i.SnapshotterImage = "" },
		"negative":             func(i *Install) { i.VolumeLimit = -1 },
		"has no zone":          func(i *Install) { i.Zones["first"] = "" },
		"unknown fault":        func(i *Install) { i.Fault = "none-such" },
	} {
		install := everything()
		spoil(&install)
		NewWithT(t).Expect(Objects(install)).Error().To(MatchError(ContainSubstring(message)))
	}
}

func TestEachStandInHasItsObjectAndSidecars(t *testing.T) {
	g := NewWithT(t)
	objects, err := Objects(everything())
	g.Expect(err).NotTo(HaveOccurred())
	for _, name := range []string{NameGCE, NameEBS} {
		g.Expect(objects).To(ContainElement(And(BeAssignableToTypeOf(&storagev1.CSIDriver{}), HaveField("Name", name))))
		for image, workload := range map[string]k8s.Object{images.ProvisionerImage: &appsv1.Deployment{}, images.RegistrarImage: &appsv1.DaemonSet{}} {
			g.Expect(objects).To(ContainElement(And(BeAssignableToTypeOf(workload), HaveField("Spec.Template.Spec.Containers",
				ContainElement(And(HaveField("Image", image), HaveField("Args", ContainElement("--csi-address=/csi/"+name+".sock"))))))))
		}
	}
}

type schema struct {
	Nullable   bool
	Properties map[string]schema
}

// The API server drops a field that the schema lacks, and says nothing.
func TestSnapshotSchemasHoldEveryField(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Objects(images)).NotTo(ContainElement(HaveField("GetName()", HaveSuffix(snapshotv1.GroupName))))
	objects, err := Objects(everything())
	g.Expect(err).NotTo(HaveOccurred())
	for plural, kind := range map[string]reflect.Type{
		"volumesnapshots":        reflect.TypeFor[snapshotv1.VolumeSnapshot](),
		"volumesnapshotclasses":  reflect.TypeFor[snapshotv1.VolumeSnapshotClass](),
		"volumesnapshotcontents": reflect.TypeFor[snapshotv1.VolumeSnapshotContent](),
	} {
		at := slices.IndexFunc(objects, func(object k8s.Object) bool { return object.GetName() == plural+"."+snapshotv1.GroupName })
		g.Expect(at).To(BeNumerically(">=", 0), plural)
		g.Expect(objects[:at]).NotTo(ContainElement(BeAssignableToTypeOf(&appsv1.Deployment{})))
		var definition struct {
			Spec struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema schema }
				}
			}
		}
		text, err := yaml.Marshal(objects[at])
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(yaml.Unmarshal(text, &definition)).To(Succeed())
		expectFields(g, definition.Spec.Versions[0].Schema.OpenAPIV3Schema, kind)
	}
}

func expectFields(g *WithT, described schema, kind reflect.Type) {
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	if kind.Kind() != reflect.Struct {
		return
	}
	for field := range kind.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || !field.IsExported() {
			continue
		}
		g.Expect(described.Properties).To(HaveKey(name), kind.Name())
		if field.Type.Kind() == reflect.Pointer && options == "" {
			g.Expect(described.Properties[name].Nullable).To(BeTrue(), name)
		}
		expectFields(g, described.Properties[name], field.Type)
	}
}
