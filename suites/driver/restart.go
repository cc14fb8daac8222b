package driver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/nfs"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// killContainers fails unless it kills one. The others may end by themselves once it has gone.
const killContainers = `killed=false
for id; do ! ctr --namespace k8s.io tasks kill --signal SIGKILL --all "$id" || killed=true; done
$killed`

// killDriver gives the driver no chance to tidy up: it kills its containers, deletes its pods, and waits until as many new ones are ready.
func killDriver(ctx SpecContext) {
	GinkgoHelper()
	api, groups := inside.API(ctx).CoreV1(), inside.Cluster(ctx).Config.DriverPods
	list := func(ctx context.Context) (pods []corev1.Pod, err error) {
		for _, group := range groups {
			found, err := api.Pods(group.Namespace).List(ctx, metav1.ListOptions{LabelSelector: group.Selector})
			if err != nil {
				return nil, err
			}
			pods = append(pods, slices.DeleteFunc(found.Items, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })...)
		}
		return pods, nil
	}
	old := Now(ctx, list)
	Expect(old).NotTo(BeEmpty(), "driverPods in the driver config should select the driver's pods")
	for _, pod := range old {
		var ids []string
		for _, container := range pod.Status.ContainerStatuses {
			ids = append(ids, strings.TrimPrefix(container.ContainerID, "containerd://"))
		}
		inside.NodeNamed(ctx, pod.Spec.NodeName).Run(ctx, killContainers, ids...)
		options := space.Exactly(pod.UID)
		options.GracePeriodSeconds = new(int64(1))
		Expect(api.Pods(pod.Namespace).Delete(ctx, pod.Name, options)).To(Succeed())
	}
	Await(ctx, func(ctx context.Context) (awaited []string, err error) {
		pods, err := list(ctx)
		for _, pod := range pods {
			if pod.DeletionTimestamp != nil || !kube.PodReady(&pod) {
				awaited = append(awaited, kube.Summarize(&pod))
			}
		}
		if len(pods) < len(old) {
			awaited = append(awaited, fmt.Sprintf("%d pods of %d", len(pods), len(old)))
		}
		return awaited, err
	}).Should(BeEmpty(), "the driver's pods should come back")
}

var _ = Spec("driver/survives-restart", "After the driver's pods are killed, running pods keep their data, and provision, mount, expand and delete work",
	InTheField.Needs(CSIDriver, capability.DriverPods).Disruptive().
		RestsOn("Kubernetes promises that a persistent volume keeps its data while a pod uses it, and that a driver goes on with its volumes after a restart."),
	func(ctx SpecContext, t *Target) {
		By("writing to two volumes, and leaving one in use")
		class, start := t.Class(ctx, ClassOptions{UsualExpandSecret: true}), t.SizeWithRoom(size)
		used, idle := t.Claim(ctx, class, start), t.Claim(ctx, class, start)
		writer := t.StartPod(ctx, PodOptions{Claim: idle})
		pod := t.RunPod(ctx, used)
		data, idleData := pod.WriteTree(ctx), writer.AwaitRunning(ctx).WriteTree(ctx)
		if pod.Mount(ctx).Filesystem == nfs.FUSEType {
			t.Unsupported("needs the kernel's NFS client, since claimcheck's stand-in for it would die with the driver's pod; give --vm cgroup-v2")
		}
		volume := used.Volume(ctx)
		quota := pod.HasQuota(ctx, volume.Capacity)
		inside.Leave(ctx, t, writer, idle.Volume(ctx))

		var snapshot *Snapshot
		if t.Offers(VolumeSnapshots) {
			snapshot = idle.Snapshot(ctx)
		}

		By("killing the driver's pods")
		killDriver(ctx)
		pod.ExpectTree(ctx, data, "a running pod should keep its data")
		data = pod.WriteTree(ctx)

		By("mounting the idle volume")
		t.RunPod(ctx, idle).ExpectTree(ctx, idleData, "an idle volume should keep its data")

		By("provisioning a new one")
		t.RunPod(ctx, t.Claim(ctx, class, start)).WriteTree(ctx)
		if snapshot != nil {
			By("restoring its snapshot")
			t.RunPod(ctx, t.ClaimWith(ctx, class, idle.Volume(ctx).Capacity, ClaimOptions{RestoreOf: snapshot})).ExpectTree(ctx, idleData, "a snapshot should keep its data")
		}

		if t.Offers(Expansion) && t.Offers(GrowthInThisVersion) {
			By("growing the used one")
			larger := t.Size(*resource.NewQuantity(2*volume.Capacity.Value(), resource.BinarySI))
			used.Resize(ctx, larger)
			pod.PromptKubelet(ctx)
			Await(ctx, used.Get).Should(HaveFinishedResizing())
			if quota {
				pod.ExpectFilesystemOf(ctx, used.Volume(ctx).Capacity)
			}
		} else {
			t.Remark("the driver cannot grow volumes here, so that was not tried after the restart")
		}
		pod.ExpectTree(ctx, data, "a running pod should keep its data")
		pod.ExpectUndisturbed(ctx)

		By("deleting it")
		inside.Leave(ctx, t, pod, volume)
		used.Delete(ctx)
		inside.AwaitDeleted(ctx, t, volume)
		t.Observe("a restarted driver leaves running pods alone, and goes on with its earlier volumes")
	})
