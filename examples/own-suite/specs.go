// Package ownsuite has a team's own specs, in a module of their own.
package ownsuite

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
)

var size = resource.MustParse("1Gi")

var _ = Spec("acme/data-outlives-pod", "A new pod finds what the last one wrote",
	HouseRule.Needs(CSIDriver), func(ctx SpecContext, t *Target) {
		By("writing in a first pod")
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(size))
		pod := t.RunPod(ctx, claim)
		data := pod.WriteRandom(ctx)

		By("reading in a second")
		Expect(pod.Replace(ctx).Read(ctx)).To(Equal(data))
		t.Observe("the data outlasts its pod")
	})

var _ = Spec("acme/volume-outlives-namespace", "A retained volume outlives its namespace",
	HouseRule.Needs(CSIDriver), func(ctx SpecContext, t *Target) {
		By("provisioning a retained volume in a tenant's namespace")
		tenant := t.OtherNamespace(ctx)
		volume := tenant.Claim(ctx, tenant.Class(ctx, ClassOptions{Retain: true}), t.Size(size)).Provision(ctx)

		By("deleting the namespace")
		tenant.DeleteNamespace(ctx)
		Await(ctx, volume.Get).Should(HavePhase(corev1.VolumeReleased))
		volume.ExpectKept(ctx)
		t.Observe("the volume is Released, and kept")
	})

var singleWriter = NewFeature("acme/single-writer", FeatureOptions{Title: "Claims for one pod alone", Since: "1.27",
	Arrival: Effect{Meaning: "Existing claims keep their access modes.", Action: "Ask for ReadWriteOncePod in the database chart."}})

var _ = Spec("acme/single-writer", "A claim can ask for ReadWriteOncePod",
	HouseRule.Follows(singleWriter), func(ctx SpecContext, t *Target) {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: t.Meta("single"), Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOncePod},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		}}
		_, err := t.Client().CoreV1().PersistentVolumeClaims(t.Namespace()).Create(ctx, claim, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !t.Has(singleWriter) {
			Expect(err).To(MatchError(ContainSubstring("Unsupported value")))
			t.Observe("the access mode is refused")
			return
		}
		Expect(err).NotTo(HaveOccurred())
		t.Observe("the access mode is accepted")
	})
