package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Manifest is one file of a driver's.
type Manifest struct {
	Path string
	Text []byte
}

// manifestObject is as much of an object as is read before the cluster exists.
type manifestObject struct {
	metav1.TypeMeta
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
