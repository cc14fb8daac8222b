package driverconfig

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubeyaml "sigs.k8s.io/yaml"
)

// Workload says how the specs' pods run.
type Workload struct {
	Node          string                            `yaml:"node"`
	RunAsUser     *int64                            `yaml:"runAsUser"`
	NodeSelector  map[string]string                 `yaml:"nodeSelector"`
	Tolerations   Kube[[]corev1.Toleration]         `yaml:"tolerations"`
	PriorityClass string                            `yaml:"priorityClass"`
	Resources     Kube[corev1.ResourceRequirements] `yaml:"resources"`
	Labels        map[string]string                 `yaml:"labels"`
	Annotations   map[string]string                 `yaml:"annotations"`
}

// Metadata is what a site's policies want on a kind of object.
type Metadata struct {
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`
}

// Metadata is that of the pods.
func (w Workload) Metadata() Metadata { return Metadata{w.Labels, w.Annotations} }

func (m Metadata) validate(section string) error {
	path := field.NewPath(section)
	problems := append(metavalidation.ValidateLabels(m.Labels, path.Child("labels")), apivalidation.ValidateAnnotations(m.Annotations, path.Child("annotations"))...)
	if len(problems) == 0 {
		return nil
	}
	return problems.ToAggregate()
}

// Kube is a value that is written as in a manifest.
type Kube[T []corev1.Toleration | corev1.ResourceRequirements] struct{ Value T }

// UnmarshalYAML refuses a field that Kubernetes does not know.
func (k *Kube[T]) UnmarshalYAML(node *yaml.Node) error {
	text, err := yaml.Marshal(node)
	if err == nil {
		err = kubeyaml.UnmarshalStrict(text, &k.Value)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if err != nil {
		return fmt.Errorf("line %d: write this as in a pod's manifest: %w", node.Line, err)
	}
	return nil
}
