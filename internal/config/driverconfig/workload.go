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
	Node          string                            `yaml:"node" says:"The one node on which volumes are used" absent:"Any node with the driver"`
	RunAsUser     *int64                            `yaml:"runAsUser" says:"The pods' user, group and 'fsGroup'" absent:"65532"`
	NodeSelector  map[string]string                 `yaml:"nodeSelector" says:"That of the specs' pods, written as in a manifest" absent:"None"`
	Tolerations   Kube[[]corev1.Toleration]         `yaml:"tolerations" says:"Those of the specs' pods, written as in a manifest" absent:"None"`
	PriorityClass string                            `yaml:"priorityClass" says:"That of the specs' pods" absent:"None"`
	Resources     Kube[corev1.ResourceRequirements] `yaml:"resources" says:"Those of the specs' pods, written as in a manifest" absent:"None"`
	Labels        map[string]string                 `yaml:"labels" says:"What the specs' pods get beside claimcheck's own" absent:"Nothing"`
	Annotations   map[string]string                 `yaml:"annotations" says:"What the specs' pods get beside claimcheck's own" absent:"Nothing"`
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
