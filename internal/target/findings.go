package target

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/driverconfig"
	"github.com/claimcheck/claimcheck/internal/poll"
)

// Examine gathers what a first driver config should say. It only reads, and so needs fewer permissions than a run.
func Examine(ctx context.Context, options Options) (driverconfig.Findings, error) {
	var none driverconfig.Findings
	client, err := options.Connect(ctx)
	if err != nil {
		return none, err
	}
	ctx, cancel := poll.Within(ctx, discoverTimeout)
	defer cancel()
	s, err := takeSurvey(ctx, client)
	if err != nil {
		return none, err
	}
	if classes := s.userClasses(); options.StorageClass == "" && len(classes) == 1 {
		options.StorageClass = classes[0].Name
	}
	t, err := infer(options, s)
	if err != nil {
		return none, err
	}
	findings := driverconfig.Findings{StorageClass: t.Class.Name, Attach: t.Attach, Expansion: t.Expansion, Remarks: t.Assumptions}
	if pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{ResourceVersion: "0"}); err != nil {
		findings.Remarks = append(findings.Remarks, "driverPods: not looked for: "+err.Error())
	} else {
		findings.DriverPods = driverPods(pods.Items, t.Class.Provisioner)
	}
	return findings, nil
}

// driverPods finds the node pods by the driver's name in their arguments or host paths, and the controller by its sidecar beside them.
func driverPods(pods []corev1.Pod, driver string) []driverconfig.Pods {
	namespaces := map[string]bool{}
	for _, pod := range pods {
		namespaces[pod.Namespace] = namespaces[pod.Namespace] || mentions(pod, driver)
	}
	found := map[string]driverconfig.Pods{}
	for _, pod := range pods {
		provisions := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, "csi-provisioner") })
		if !mentions(pod, driver) && (!provisions || !namespaces[pod.Namespace]) {
			continue
		}
		for _, label := range []string{"app", "app.kubernetes.io/name", "k8s-app", "name"} {
			if value := pod.Labels[label]; value != "" {
				found[pod.Namespace+"/"+value] = driverconfig.Pods{Namespace: pod.Namespace, Selector: label + "=" + value}
				break
			}
		}
	}
	var sorted []driverconfig.Pods
	for _, key := range slices.Sorted(maps.Keys(found)) {
		sorted = append(sorted, found[key])
	}
	return sorted
}

func mentions(pod corev1.Pod, driver string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(strings.Join(c.Args, " "), driver) }) ||
		slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil && strings.Contains(v.HostPath.Path, driver) })
}
