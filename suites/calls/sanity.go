package calls

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/ops"
	"github.com/claimcheck/claimcheck/internal/tap"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// It runs alone, since some cases count all of the driver's volumes.
var _ = Spec("calls/sanity", "csi-sanity's cases pass",
	tapped.Alone().Needs(ClusterWide).See("https://github.com/kubernetes-csi/csi-test").RestsOn("csi-sanity is the Kubernetes CSI project's reading of the CSI spec."),
	func(ctx SpecContext, t *Target) {
		cluster := inside.Cluster(ctx)
		controller := inside.ControllerSocket(ctx, inside.Worker(ctx).Name)
		node := cluster.NodeSocket(controller.Node)
		if node.Path == "" {
			t.Unsupported("needs one node with both the driver's controller and its node plugin; let the node plugin run on " + controller.Node)
		}
		// The cases delete what they make, so the class has to have passed its trial.
		t.Class(ctx, ClassOptions{})
		// A driver sees only the kubelet's folders, and the kubelet removes a pod's folder unless there is such a pod.
		pod := t.RunPodWith(ctx, PodOptions{Node: node.Node})
		start := t.SizeWithRoom(size)
		grown := t.Size(*resource.NewQuantity(2*start.Value(), resource.BinarySI))
		run := tap.Sanity{ControllerSocket: controller.Path, NodeSocket: node.Path, Size: start.Value(), GrownSize: grown.Value(),
			TargetDir:  path.Join(inside.KubeletDir, "pods", string(pod.UID), "csi-sanity"),
			StagingDir: path.Join(inside.KubeletDir, "plugins/kubernetes.io/csi", node.Driver, t.Namespace()),
			Parameters: forDriver(cluster.Class.Parameters), SnapshotParameters: forDriver(cluster.SnapshotParameters),
			Secrets: secretsNamedIn(ctx, cluster.Class.Parameters, cluster.SnapshotParameters)}

		By("running csi-sanity")
		cases, err := inside.Tap(ctx).Sanity(ctx, node.Node, run)
		inside.MustReachTap(err)
		var failures, counts []string
		states := map[string]int{}
		for _, c := range cases {
			if states[c.State]++; c.Failed {
				failures = append(failures, fmt.Sprintf("csi-sanity's case %q failed: %s", c.Name, c.Message))
			}
			By(c.State + ": " + c.Name)
		}

		By("counting the cases")
		for _, state := range slices.Sorted(maps.Keys(states)) {
			counts = append(counts, fmt.Sprintf("%d %s", states[state], state))
		}
		t.Record("csi-sanity's cases", strings.Join(counts, ", "))
		failFor(failures)
		Expect(states).To(HaveKey("passed"), "csi-sanity should have run a case")
		t.Observe("csi-sanity's cases pass, or are skipped for what the driver does not advertise")
	})

// forDriver leaves out the parameters that are for the sidecars, as those do.
func forDriver(parameters map[string]string) map[string]string {
	own := maps.Clone(parameters)
	maps.DeleteFunc(own, func(key, _ string) bool { return strings.HasPrefix(key, "csi.storage.k8s.io/") })
	return own
}

var secretParameter = regexp.MustCompile(`^csi\.storage\.k8s\.io/(.+)-secret-name$`)

func secretsNamedIn(ctx SpecContext, classes ...map[string]string) map[string]map[string]string {
	GinkgoHelper()
	secrets := map[string]map[string]string{}
	for _, parameters := range classes {
		for key, name := range parameters {
			use := secretParameter.FindStringSubmatch(key)
			if use == nil {
				continue
			}
			secret, err := ops.ReadSecret(ctx, inside.API(ctx), corev1.SecretReference{Name: name, Namespace: parameters[key+"space"]})
			Expect(err).To(Succeed(), "reading the Secret that %s names", key)
			secrets[use[1]] = map[string]string{}
			for field, value := range secret.Data {
				secrets[use[1]][field] = string(value)
			}
		}
	}
	return secrets
}
