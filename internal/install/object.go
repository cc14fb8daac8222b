package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/e2e-framework/klient/decoder"

	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

// Object is one of a driver's, of any kind.
type Object = *unstructured.Unstructured

// Manifest is the objects of one file.
type Manifest struct {
	Path    string
	Objects []Object
}

// parse reads a file as kubectl would. It leaves out empty documents, and takes lists apart.
func parse(path string, text []byte) (Manifest, error) {
	const sniffed = 4096
	manifest := Manifest{Path: path}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return manifest, fmt.Errorf("%s: %w", path, err)
	}
	// Not e2e-framework's DecodeEach, which drops a list, or an object with no kind, in silence.
	// This one looks for the end of a document only after a line feed, and would drop the rest.
	documents := yaml.NewYAMLOrJSONDecoder(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), sniffed)
	for {
		var document json.RawMessage
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return manifest, nil
		} else if err != nil {
			return manifest, fmt.Errorf("%s is not a manifest in YAML or JSON: %w", path, err)
		}
		if len(document) == 0 || string(document) == "null" {
			continue
		}
		object := new(unstructured.Unstructured)
		// The decoder's own error would quote the document, passwords and all.
		if decoder.Decode(bytes.NewReader(document), object) != nil || object.GetAPIVersion() == "" {
			return manifest, fmt.Errorf("%s is not a manifest: object %d lacks its apiVersion or kind", path, len(manifest.Objects)+1)
		}
		if !object.IsList() {
			manifest.add(object)
		} else if err := object.EachListItem(func(item runtime.Object) error { manifest.add(item.(Object)); return nil }); err != nil {
			return manifest, fmt.Errorf("%s: %w", path, err)
		}
	}
}

func (m *Manifest) add(object Object) {
	m.Objects = append(m.Objects, object)
	// So that they stay out of the logs of an installation that fails.
	switch object := typed(object).(type) {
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

// typed is nil for a kind that Kubernetes does not have itself.
func typed(object Object) runtime.Object {
	into, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into) != nil {
		return nil
	}
	return into
}

// Text is the manifest in JSON.
func (m Manifest) Text() (text []byte, err error) {
	for _, object := range m.Objects {
		document, err := object.MarshalJSON()
		if err != nil {
			return nil, err
		}
		text = append(text, document...)
	}
	return text, nil
}
