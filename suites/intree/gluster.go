package intree

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/standin"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const (
	glusterPlugin = Feature(versions.GlusterPlugin)
	heketiPort    = ":8080"
)

var _ = Spec("intree/gluster-endpoint-ip", "Gluster provisioning fails when Heketi names a node by something that is no IP address",
	ChangedIn117.Needs(capability.NodeAccess).Follows(glusterPlugin).SeePull(83104), func(ctx SpecContext, t *Target) {
		By("running a stand-in for Heketi")
		heketi := inside.RunStandIn(ctx, t, PodOptions{}, "heketi", heketiPort)
		url := "http://" + Now(ctx, heketi.Get).Status.PodIP + heketiPort
		claimFrom := func(address string) *Claim {
			GinkgoHelper()
			By("provisioning from a Gluster node named " + address)
			return t.Claim(ctx, t.Class(ctx, ClassOptions{Change: func(class *storagev1.StorageClass) {
				*class = storagev1.StorageClass{ObjectMeta: class.ObjectMeta, Provisioner: "kubernetes.io/glusterfs",
					Parameters: map[string]string{"resturl": url, "restauthenabled": "false", "clusterid": standin.HeketiCluster(address)}}
			}}), resource.MustParse("1Gi"))
		}

		named := claimFrom("gluster.claimcheck.invalid")
		if !t.Has(glusterPlugin) {
			Await(ctx, named.Events).Should(HaveEvent("ProvisioningFailed", "plugin matched"))
			Expect(Now(ctx, heketi.Log)).NotTo(ContainSubstring("/volumes"))
			t.Observe("there is no glusterfs plugin, and Heketi is never asked")
			return
		}
		Await(ctx, named.Events).Should(HaveEvent("ProvisioningFailed", "gluster.claimcheck.invalid", "valid IP address"))
		Expect(Now(ctx, named.Get)).To(HavePhase(corev1.ClaimPending))

		// Addresses that are set aside for documentation. No pod mounts these volumes.
		for _, address := range []string{"192.0.2.1", "2001:db8::1"} {
			source := Now(ctx, claimFrom(address).Volume(ctx).Get).Spec.Glusterfs
			endpoints, err := inside.API(ctx).CoreV1().Endpoints(t.Namespace()).Get(ctx, source.EndpointsName, metav1.GetOptions{})
			Expect(endpoints, err).To(HaveField("Subsets", ConsistOf(HaveField("Addresses", ConsistOf(HaveField("IP", address))))))
		}
		t.Observe("a host name is refused, and IPv4 and IPv6 addresses become endpoints")
	})
