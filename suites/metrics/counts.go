package metrics

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube/metrics"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// These count whole nodes, so they run alone, and only where no one else uses the cluster.
var countsANode = ChangedIn117.Needs(CSIDriver, capability.NodeAccess).Alone()

var _ = Spec("metrics/kubelet-managers", "The kubelet's series for logs, plugins and volumes are ALPHA, and count what exists",
	countsANode.Needs(ClusterWide).SeePull(84907), func(ctx SpecContext, t *Target) {
		const logs, plugins, volumes = "kubelet_container_log_filesystem_used_bytes", "plugin_manager_total_plugins", "volume_manager_total_volumes"
		worker, label := inside.Worker(ctx).Name, "plugin_name="+csiPlugin(ctx)
		node := kubelet(ctx, worker)
		inUse := func(page metrics.Page) states { return statesOf(page, volumes, label) }
		before := baseline(ctx, node, inUse, Satisfy(states.settled))

		first, second := runTwoPods(ctx, t, worker)
		await(ctx, node, inUse).Should(Equal(before.plus(2)))

		By("logging a MiB in one pod")
		first.Shell(ctx, `head -c 786432 /dev/urandom | base64 >/proc/1/fd/1`)
		logged := func(pod *Pod) func(metrics.Page) int64 {
			return func(page metrics.Page) int64 { return page.Sum(logs, "namespace="+t.Namespace(), "pod="+pod.Name) }
		}
		// The runtime adds a time to each line.
		await(ctx, node, logged(first)).Should(And(BeNumerically(">=", 1<<20), BeNumerically("<", 3<<20)))
		Expect(logged(second)(Now(ctx, node.page))).To(BeNumerically("<", 64<<10))

		By("registering a plugin")
		plugin := inside.RunPlugin(ctx, t, "counted", inside.RegistryDir, "1.0.0")
		await(ctx, node, func(page metrics.Page) states { return statesOf(page, plugins, "socket_path="+plugin.Socket) }).Should(Equal(states{1, 1}))
		node.expectAlpha(ctx, logs, plugins, volumes)

		By("removing one pod")
		second.Delete(ctx)
		await(ctx, node, inUse).Should(Equal(before.plus(1)))
		t.Observe("the three series are ALPHA, and follow the pod's log, a new plugin and the mounted volumes")
	})

var _ = Spec("metrics/attach-detach", "The attach and detach controller's series are ALPHA, and count the attached volumes",
	countsANode.Needs(Attachment).SeePull(84896), func(ctx SpecContext, t *Target) {
		const inUse, total = "storage_count_attachable_volumes_in_use", "attachdetach_controller_total_volumes"
		type counts struct {
			InUse int64
			Total states
		}
		controller, worker, plugin := controllerManager(ctx), inside.Worker(ctx).Name, csiPlugin(ctx)
		read := func(page metrics.Page) counts {
			return counts{page.Sum(inUse, "node="+worker, "volume_plugin="+plugin), statesOf(page, total, "plugin_name="+plugin)}
		}
		before := baseline(ctx, controller, read, HaveField("Total", Satisfy(states.settled)))

		_, second := runTwoPods(ctx, t, worker)
		await(ctx, controller, read).Should(Equal(counts{before.InUse + 2, before.Total.plus(2)}))
		controller.expectAlpha(ctx, inUse, total)

		By("removing one pod")
		second.Delete(ctx)
		await(ctx, controller, read).Should(Equal(counts{before.InUse + 1, before.Total.plus(1)}))
		t.Observe("the two series are ALPHA, and follow the attached volumes up and down")
	})

var _ = Spec("metrics/pv-collector", "The four pv_collector series are ALPHA, and count bound and unbound volumes and claims",
	ChangedIn117.Needs(capability.NodeAccess).SeePull(84896), func(ctx SpecContext, t *Target) {
		const boundVolumes, unboundVolumes = "pv_collector_bound_pv_count", "pv_collector_unbound_pv_count"
		const boundClaims, unboundClaims = "pv_collector_bound_pvc_count", "pv_collector_unbound_pvc_count"
		type counts struct{ BoundVolumes, UnboundVolumes, BoundClaims, UnboundClaims int64 }
		controller, class, namespace := controllerManager(ctx), t.Namespace()+"-counted", "namespace="+t.Namespace()
		read := func(page metrics.Page) counts {
			return counts{page.Sum(boundVolumes, "storage_class="+class), page.Sum(unboundVolumes, "storage_class="+class),
				page.Sum(boundClaims, namespace), page.Sum(unboundClaims, namespace)}
		}

		By("making five volumes, claims for two of them, and a claim that fits none")
		var volume *Volume
		for range 5 {
			volume = t.HandMadeVolume(ctx, func(volume *corev1.PersistentVolume) {
				volume.Spec.PersistentVolumeSource, volume.Spec.StorageClassName = inside.Unserved(), class
			})
		}
		volume.Claim(ctx)
		volume.Claim(ctx)
		t.IdleClaim(ctx)
		await(ctx, controller, read).Should(Equal(counts{2, 3, 2, 1}))
		controller.expectAlpha(ctx, boundVolumes, unboundVolumes, boundClaims, unboundClaims)

		By("binding one more")
		volume.Claim(ctx)
		await(ctx, controller, read).Should(Equal(counts{3, 2, 3, 1}))
		t.Observe("the four series are ALPHA, and count the spec's volumes and claims")
	})
