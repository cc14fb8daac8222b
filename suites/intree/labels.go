// Package intree holds the specs on the in-tree plugins that changed in v1.17 and were later removed.
package intree

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const labelAdmission = Feature(versions.VolumeLabelAdmission)

var _ = Spec("intree/volume-labels-kept", "PersistentVolumeLabel trusts the zone labels of a provisioned volume, and derives its node affinity",
	ChangedIn117.Needs(capability.NodeAccess).InProfile("admission").Follows(labelAdmission).SeePull(82830), func(ctx SpecContext, t *Target) {
		place := target.Place{corev1.LabelFailureDomainBetaZone: "zone-x", corev1.LabelFailureDomainBetaRegion: "region-x"}
		// On a host path, since the plugin would ask a cloud about a cloud's volume.
		admit := func(annotations map[string]string) *corev1.PersistentVolume {
			GinkgoHelper()
			admitted, err := inside.API(ctx).CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
				ObjectMeta: metav1.ObjectMeta{Name: t.Namespace(), Labels: place, Annotations: annotations},
				Spec: corev1.PersistentVolumeSpec{
					Capacity:               corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
					AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
					PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/unused"}},
				}}, inside.DryRun)
			Expect(admitted, err).To(HaveField("ObjectMeta.Labels", BeEquivalentTo(place)))
			return admitted
		}
		By("admitting a hand-made and a provisioned volume with the same zone labels")
		Expect(admit(nil).Spec.NodeAffinity).To(BeNil())
		affinity := admit(map[string]string{"pv.kubernetes.io/provisioned-by": "absent.claimcheck.invalid"}).Spec.NodeAffinity

		if !t.Has(labelAdmission) {
			Expect(affinity).To(BeNil())
			plugins := regexp.MustCompile(`NodeRestriction|PersistentVolumeLabel`).FindAllString(inside.APIServer.Says(ctx, "--help"), -1)
			Expect(plugins).To(HaveEach("NodeRestriction"), "the API server should list its admission plugins, and not this one")
			t.Observe("the API server has no PersistentVolumeLabel plugin, and zone labels give no node affinity")
			return
		}
		Expect(place.Suits(affinity)).To(BeTrue(), "the node affinity should follow the labels, and is %v", affinity)
		Expect(affinity.Required.NodeSelectorTerms).To(ConsistOf(HaveField("MatchExpressions", HaveLen(len(place)))))
		t.Observe("a provisioned volume's zone labels become its node affinity, and a hand-made one's do not")
	})
