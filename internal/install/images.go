package install

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// podSpecs are where the kinds of workload have theirs.
var podSpecs = [][]string{{"spec"}, {"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}}

var (
	// A provisioner may start pods of its own, from a template in a ConfigMap or an image that it is told of.
	mentionedImage = regexp.MustCompile(`(?im)(?:^[\s-]*image: *|^--?[\w-]*image=|^\w*image=)["']?([a-z0-9][\w.:/-]*[a-z0-9])["']?\s*$`)
	pullsAlways    = regexp.MustCompile(`(imagePullPolicy: *["']?)Always`)
)

// eachContainer lets change edit every container of the object.
func eachContainer(object Object, change func(container Object)) {
	for _, spec := range podSpecs {
		for _, list := range []string{"initContainers", "containers"} {
			field, _, _ := unstructured.NestedFieldNoCopy(object.Object, append(slices.Clone(spec), list)...)
			containers := unstructured.Unstructured{Object: map[string]any{"items": field}}
			_ = containers.EachListItem(func(container runtime.Object) error { change(container.(Object)); return nil })
		}
	}
}

func text(object Object, field string) string {
	value, _, _ := unstructured.NestedString(object.Object, field)
	return value
}

// Images lists those that the containers run, and those that are only mentioned and may never be used.
func (steps Steps) Images() (run, mentioned []string) {
	var texts []string
	for _, object := range steps.Objects() {
		eachContainer(object, func(container Object) {
			var fields corev1.Container
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(container.Object, &fields)
			run, texts = append(run, text(container, "image")), slices.Concat(texts, fields.Command, fields.Args)
			for _, variable := range fields.Env {
				texts = append(texts, variable.Name+"="+variable.Value)
			}
		})
		if settings, ok := typed(object).(*corev1.ConfigMap); ok {
			texts = slices.AppendSeq(texts, maps.Values(settings.Data))
		}
	}
	for _, match := range mentionedImage.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		if !slices.Contains(run, match[1]) {
			mentioned = append(mentioned, match[1])
		}
	}
	distinct := func(names []string) []string {
		return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
	}
	return distinct(run), distinct(mentioned)
}

// UseLoaded makes the containers take their images from their node. loaded has the name that each has there.
func (steps Steps) UseLoaded(loaded map[string]string) {
	for _, object := range steps.Objects() {
		eachContainer(object, func(container Object) {
			if image := loaded[text(container, "image")]; image != "" {
				container.Object["image"], container.Object["imagePullPolicy"] = image, string(corev1.PullIfNotPresent)
			}
		})
		if settings, ok := typed(object).(*corev1.ConfigMap); ok {
			for key, value := range settings.Data {
				_ = unstructured.SetNestedField(object.Object, pullsAlways.ReplaceAllString(value, "${1}IfNotPresent"), "data", key)
			}
		}
	}
}
