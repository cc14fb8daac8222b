package target

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// podsOf finds the pods that have the driver's name in their arguments or host paths, and those beside them that run one of their images with a sidecar.
func (s survey) podsOf(driver string) (found []corev1.Pod) {
	images := map[string]bool{}
	for _, pod := range s.pods {
		for _, container := range pod.Spec.Containers {
			if mentions(pod, driver) && !isSidecar(container) {
				images[pod.Namespace+" "+container.Image] = true
			}
		}
	}
	for _, pod := range s.pods {
		controls := slices.ContainsFunc(pod.Spec.Containers, isSidecar) &&
			slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return images[pod.Namespace+" "+c.Image] })
		if (mentions(pod, driver) || controls) && space.Owner(&pod) == "" {
			found = append(found, pod)
		}
	}
	return found
}

func isSidecar(container corev1.Container) bool {
	return slices.ContainsFunc([]string{"csi-provisioner", "csi-attacher", "csi-resizer", "csi-snapshotter", "node-driver-registrar", "livenessprobe"},
		func(sidecar string) bool { return strings.Contains(container.Image, sidecar) })
}

func mentions(pod corev1.Pod, driver string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(strings.Join(c.Args, " "), driver) }) ||
		slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil && strings.Contains(v.HostPath.Path, driver) })
}

func selectorsOf(pods []corev1.Pod) (sorted []driverconfig.Pods) {
	found := map[string]driverconfig.Pods{}
	for _, pod := range pods {
		for _, label := range []string{"app", "app.kubernetes.io/name", "k8s-app", "name"} {
			if value := pod.Labels[label]; value != "" {
				found[pod.Namespace+"/"+value] = driverconfig.Pods{Namespace: pod.Namespace, Selector: label + "=" + value}
				break
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		sorted = append(sorted, found[key])
	}
	return sorted
}
