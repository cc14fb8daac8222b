package node

import (
	"context"
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("node/controller-restart", "A restarted controller manager detaches nothing that is in use, and detaches what was freed while it was down",
	NodeFailure.Needs(Attachment).RestsOn("Kubernetes promises that a volume is attached for as long as a pod uses it, and no longer."), func(ctx SpecContext, t *Target) {
		By("writing to two volumes")
		class := t.Class(ctx, ClassOptions{})
		used, freed := inside.Claim(ctx, t, class, ClaimOptions{}), inside.Claim(ctx, t, class, ClaimOptions{})
		leaves := t.StartPod(ctx, PodOptions{Claim: freed})
		stays := t.RunPod(ctx, used)
		tree, freedTree := stays.WriteTree(ctx), leaves.AwaitRunning(ctx).WriteTree(ctx)
		hold, traces := inside.HoldOf(ctx, t, used.Volume(ctx)), inside.TracesOf(ctx, leaves, freed.Volume(ctx))

		By("deleting one pod while the controller manager is down")
		controlPlane := inside.ControlPlane(ctx)
		controlPlane.WithoutControllerManager(ctx, func() {
			leaves.Delete(ctx)
			traces.ExpectReleased(ctx)
			Expect(Now(ctx, freed.Volume(ctx).Attachments)).To(BeAttachedTo(leaves.Node), "only the controller manager should detach a volume")
		})

		By("seeing the new controller manager detach that volume, and no other")
		inside.AwaitDetached(ctx, t, freed.Volume(ctx))
		t.RunPod(ctx, freed).ExpectTree(ctx, freedTree, "the freed volume should keep its data")
		hold.ExpectUnbroken(ctx)
		stays.ExpectTree(ctx, tree, "a running pod should keep its data")
		stays.ExpectUndisturbed(ctx)
		t.Observe("the volume in use stays attached, and the freed one is detached")
	})

const (
	limitWithoutDriver = Issue(versions.LimitWithoutDriver)
	unregistered       = "not registered"
)

// registration reads the driver's limit in a node's CSINode.
func registration(ctx context.Context, node string) func(context.Context) (string, error) {
	api, name := inside.API(ctx).StorageV1().CSINodes(), inside.Cluster(ctx).Class.Provisioner
	return func(ctx context.Context) (string, error) {
		found, err := api.Get(ctx, node, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		for _, driver := range found.Spec.Drivers {
			if limit := driver.Allocatable; driver.Name == name && limit != nil && limit.Count != nil {
				return fmt.Sprintf("a limit of %d", *limit.Count), nil
			} else if driver.Name == name {
				return "no limit", nil
			}
		}
		return unregistered, nil
	}
}

var _ = Spec("node/driver-absent", "While a node's plugin is away its pods keep their volumes and its volume limit holds, and the plugin comes back with that limit",
	NodeFailure.Needs(CSIDriver).BestInProfile("migration").Meets(limitWithoutDriver).
		RestsOn("CSI promises that max_volumes_per_node is what the node can take, each time that NodeGetInfo is called."), func(ctx SpecContext, t *Target) {
		if !t.Has(Feature(versions.PluginUnregistration)) {
			t.NotApplicable("this version's kubelet never notices that a plugin has gone")
		}
		node, class := inside.Worker(ctx), inside.ClassForPinnedPods(ctx, t)
		fills := t.Checks(capability.VolumeLimit, "the driver has no limit that a node can be filled to, so it was not seen whether one holds")
		limit := Now(ctx, registration(ctx, node.Name))
		t.Record("A node's volumes", limit)

		// Bound beforehand, since a provisioner may refuse a node that lacks its driver.
		spare := inside.Claim(ctx, t, class, ClaimOptions{})
		first := t.RunPodOn(ctx, node.Name, spare)
		spareTree := first.WriteTree(ctx)
		inside.Leave(ctx, t, first, spare.Volume(ctx))

		pods := make([]*Pod, 1)
		if fills {
			pods = make([]*Pod, inside.Cluster(ctx).VolumeLimit)
		}
		By("running pods with " + strconv.Itoa(len(pods)) + " volumes on the node")
		for i := range pods {
			pods[i] = t.StartPod(ctx, PodOptions{Claim: inside.Claim(ctx, t, class, ClaimOptions{}), Node: node.Name})
		}
		for _, pod := range pods {
			pod.AwaitRunning(ctx)
		}
		tree := pods[0].WriteTree(ctx)

		By("taking the plugin's registration away, as its pod does when it ends, and asking for one volume more")
		var extra *Pod
		var placed bool
		node.WithoutPlugins(ctx, func() {
			Await(ctx, registration(ctx, node.Name)).Should(Equal(unregistered), "the kubelet should take the driver out of its CSINode")
			pods[0].ExpectTree(ctx, tree, "a running pod should keep its data")
			extra = t.StartPod(ctx, PodOptions{Claim: spare, Node: node.Name})
			Await(ctx, extra.Events).Should(Or(HaveEvent("Scheduled"), HaveEvent("FailedScheduling")))
			placed = Now(ctx, extra.Get).Spec.NodeName != ""
		})

		By("seeing the plugin come back")
		Await(ctx, registration(ctx, node.Name)).ShouldNot(Equal(unregistered), "the driver should register again")
		Expect(Now(ctx, registration(ctx, node.Name))).To(Equal(limit), "the driver should come back with the limit that it had")
		pods[0].ExpectUndisturbed(ctx)
		if fills {
			inside.Leave(ctx, t, pods[0], pods[0].Claim(ctx).Volume(ctx))
		}
		extra.AwaitRunning(ctx).ExpectTree(ctx, spareTree, "the node should mount volumes again")

		switch {
		case !fills:
			t.Observe("running pods keep their volumes, and a new one gets its own once the plugin is back")
			return
		case placed:
			t.Observe("the limit goes with the plugin, so a full node is given one more pod")
		default:
			t.Observe("a full node is given no pod while its plugin is away")
		}
		t.Judge(limitWithoutDriver, placed)
	})
