package faults

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/provider/kind/cluster"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

const (
	controllerName, nodeName = driver.ControllerName, driver.NodePluginName
	seedTimeout              = 3 * time.Minute
)

// faultArgument is the last argument of the first container, where the manifests put --fault.
func faultArgument(pod *corev1.PodSpec) *string {
	arguments := pod.Containers[0].Args
	return &arguments[len(arguments)-1]
}

// seed restarts an installed driver with a fault, which spares each fault a cluster of its own.
func seed(ctx context.Context, client *kube.Client, fault string) error {
	ctx, cancel := poll.Within(ctx, seedTimeout)
	defer cancel()
	wanted := "--fault=" + fault
	var controller appsv1.Deployment
	var node appsv1.DaemonSet
	if err := errors.Join(client.Resources.Get(ctx, controllerName, driver.Namespace, &controller), client.Resources.Get(ctx, nodeName, driver.Namespace, &node)); err != nil {
		return err
	}
	*faultArgument(&controller.Spec.Template.Spec), *faultArgument(&node.Spec.Template.Spec) = wanted, wanted
	// Without a version, a change of status in between is no conflict.
	controller.ResourceVersion, node.ResourceVersion = "", ""
	if err := errors.Join(client.Resources.Update(ctx, &controller), client.Resources.Update(ctx, &node)); err != nil {
		return err
	}
	return poll.Until(ctx, "the driver to run with "+wanted, func() error { return checkSeeded(ctx, client, wanted) })
}

func checkSeeded(ctx context.Context, client *kube.Client, wanted string) error {
	pods, podsErr := client.CoreV1().Pods(driver.Namespace).List(ctx, metav1.ListOptions{LabelSelector: fmt.Sprintf("app.kubernetes.io/name in (%s,%s)", controllerName, nodeName)})
	nodes, nodesErr := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err := errors.Join(podsErr, nodesErr); err != nil {
		return err
	}
	if len(pods.Items) != len(nodes.Items)+1 {
		return fmt.Errorf("there are %d pods for %d nodes", len(pods.Items), len(nodes.Items))
	}
	for _, pod := range pods.Items {
		if *faultArgument(&pod.Spec) != wanted {
			return errors.New(kube.Summarize(&pod))
		}
	}
	var names []string
	for _, node := range nodes.Items {
		names = append(names, node.Name)
	}
	return cluster.CheckReference(ctx, client, names, driver.Name)
}
