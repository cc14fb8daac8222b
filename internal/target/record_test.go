package target

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func TestAPassShowsTheSideOfItsFeatureThatTheTargetIsOn(t *testing.T) {
	g, secret := NewWithT(t), []versions.Feature{versions.NodeExpandSecret}
	follows, on := catalog.Spec{Follows: secret[0]}, func(minor string) versions.Version { return versions.Version{Minor: minor} }
	g.Expect(Target{Version: on("1.27")}.Behaviour(follows, results.Passed)).To(Equal(results.Present))
	g.Expect(Target{Version: on("1.25")}.Behaviour(follows, results.Passed)).To(Equal(results.Absent))
	g.Expect(Target{Version: on("1.25"), Gated: secret}.Behaviour(catalog.Spec{Gate: secret[0]}, results.Passed)).To(Equal(results.Gated))
	g.Expect(Target{Version: on("1.24"), Backported: secret}.Behaviour(follows, results.Passed)).To(Equal(results.Present))
	g.Expect(Target{Version: on("1.17")}.Behaviour(catalog.Spec{}, results.Passed)).To(Equal(results.Present))
	g.Expect(Target{Version: on("1.27")}.Behaviour(catalog.Spec{}, results.KnownIssue)).To(Equal(results.Absent))
	g.Expect(Target{Version: on("1.27")}.Behaviour(follows, results.Failed)).To(BeEmpty())
}

func TestTheRecordOfADriverHasItsClaimsAndVersions(t *testing.T) {
	g, s := NewWithT(t), twoNodes()
	pod := corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{
		{Image: "registry.example.com:5000/acme/plugin:v2.1", Args: []string{"--name=" + acme}},
		{Image: "example.com/csi-provisioner:v5.0.1@sha256:0123456789abcdef"}, {Image: "example.com/livenessprobe@sha256:0123456789abcdef"}}}}
	s.pods = []corev1.Pod{pod, pod}
	var given driverconfig.Config
	given.Capabilities = driverconfig.Capabilities{capability.Block: driverconfig.On, capability.Clones: driverconfig.Off}
	target, claims := inferred(t, s, given), map[string]results.Claim{}
	for _, c := range target.Claims() {
		claims[c.Key] = c.Claim
	}
	g.Expect(claims).To(And(HaveKeyWithValue("block", results.Claimed), HaveKeyWithValue("clones", results.Disclaimed), HaveKeyWithValue("attach", results.Detected),
		HaveKeyWithValue("snapshots", results.Undetected), HaveKeyWithValue("readWriteMany", results.Tried)))
	g.Expect(target.Environment.DriverVersion).To(Equal("plugin:v2.1"))
	g.Expect(target.Environment.Sidecars).To(Equal([]results.Sidecar{{Name: "csi-provisioner", Version: "v5.0.1"}, {Name: "livenessprobe", Version: "sha256:0123456789ab"}}))
}
