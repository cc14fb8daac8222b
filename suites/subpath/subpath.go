// Package subpath holds the specs on mounting a part of a volume.
package subpath

import (
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
)

func inOwnFolder(pod *corev1.Pod) {
	container := &pod.Spec.Containers[0]
	container.Env = []corev1.EnvVar{{Name: "POD_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}}
	container.VolumeMounts[0].SubPathExpr = "$(POD_NAME)"
}

var _ = Spec("subpath/env-expansion", "subPathExpr gives each pod its own folder",
	ChangedIn117.Needs(capability.MultiPod).SeePull(82578), func(ctx SpecContext, t *Target) {
		By("mounting the whole volume")
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(resource.MustParse("1Gi")))
		whole := t.RunPod(ctx, claim)

		By("writing the same file name in two pods whose folder is their name")
		written := map[*Pod]Checksum{}
		for range 2 {
			pod := t.RunPodWith(ctx, PodOptions{Claim: claim, Node: whole.Node, Change: inOwnFolder})
			Expect(pod.Files(ctx)).To(BeEmpty(), "each pod should have a folder of its own")
			written[pod] = pod.WriteRandom(ctx)
		}
		for pod, data := range written {
			Expect(whole.ReadFrom(ctx, path.Join(pod.Name, DataFile))).To(Equal(data))
		}
		t.Observe("each pod writes to a folder of its own name")
	})
