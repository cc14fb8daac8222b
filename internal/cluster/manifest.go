package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/claimcheck/claimcheck/internal/redact"
)

// Manifest is one file of a driver's.
type Manifest struct {
	Path string
	Text []byte
}

// manifestObject is as much of an object as is read before the cluster exists.
type manifestObject struct {
	metav1.TypeMeta
	raw []byte
}

func (o *manifestObject) UnmarshalJSON(text []byte) error {
	o.raw = bytes.Clone(text)
	return json.Unmarshal(text, &o.TypeMeta)
}

// learnCredentials keeps them out of the logs of an installation that fails.
func (o manifestObject) learnCredentials() {
	object, _, _ := scheme.Codecs.UniversalDeserializer().Decode(o.raw, nil, nil)
	switch object := object.(type) {
	case *corev1.Secret:
		redact.LearnSecret(object)
	case *storagev1.StorageClass:
		redact.LearnClass(object)
	case *appsv1.Deployment:
		redact.LearnPod(&object.Spec.Template.Spec)
	case *appsv1.DaemonSet:
		redact.LearnPod(&object.Spec.Template.Spec)
	case *appsv1.StatefulSet:
		redact.LearnPod(&object.Spec.Template.Spec)
	}
}

// objects reads the file as kubectl would, and leaves out its empty documents.
func (m Manifest) objects() (found []manifestObject, err error) {
	const sniffed = 4096
	decoder := yaml.NewYAMLOrJSONDecoder(transform.NewReader(bytes.NewReader(m.Text), unicode.BOMOverride(transform.Nop)), sniffed)
	for {
		var object *manifestObject
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, fmt.Errorf("%s is not a manifest in YAML or JSON: %w", m.Path, err)
		case object == nil:
		case object.APIVersion == "" || object.Kind == "":
			return nil, fmt.Errorf("object %d of %s lacks its apiVersion or kind; if the file is no manifest, move it away", len(found)+1, m.Path)
		default:
			found = append(found, *object)
		}
	}
}
