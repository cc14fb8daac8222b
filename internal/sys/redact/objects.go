package redact

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// LearnSettings is LearnSetting for parameters, annotations or attributes.
func LearnSettings(settings map[string]string) {
	for name, value := range settings {
		LearnSetting(name, value)
	}
}

// LearnOptions learns from mount options, or a program's arguments. A value may have spaces and commas, and so is also taken whole.
func LearnOptions(options []string) {
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		LearnSetting(name, value)
	}
	Learn(strings.Join(options, " "))
}

// LearnClass makes a class's credentials secret.
func LearnClass(class *storagev1.StorageClass) {
	LearnSettings(class.Parameters)
	LearnSettings(class.Annotations)
	LearnOptions(class.MountOptions)
}

// LearnVolume makes secret the credentials that a provisioner has put in a volume.
func LearnVolume(volume *corev1.PersistentVolume) {
	LearnSettings(volume.Annotations)
	LearnOptions(volume.Spec.MountOptions)
	if source := volume.Spec.CSI; source != nil {
		LearnSettings(source.VolumeAttributes)
		Learn(source.VolumeHandle)
	}
	if source := volume.Spec.FlexVolume; source != nil {
		LearnSettings(source.Options)
	}
}

// LearnPod makes secret the credentials in a pod's arguments and environment.
func LearnPod(pod *corev1.PodSpec) {
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		LearnOptions(slices.Concat(container.Command, container.Args))
		for _, variable := range container.Env {
			LearnSetting(variable.Name, variable.Value)
		}
	}
}

// LearnSecret is for a Secret that also holds ordinary settings, such as a port, which would be masked in every other word.
func LearnSecret(secret *corev1.Secret) {
	const longestOrdinary = 7
	learn := func(name, value string) {
		if LearnSetting(name, value); len(value) > longestOrdinary {
			Add(value)
		}
	}
	for name, value := range secret.Data {
		learn(name, string(value))
	}
	for name, value := range secret.StringData {
		learn(name, value)
	}
}
