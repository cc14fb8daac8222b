//go:build cluster && linux

package test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/provider/kind"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func testATargetIsReadAgain(t *testing.T, c cluster) {
	g, worker := NewWithT(t), c.nodes()[1]
	held := must(target.Discover(t.Context(), config.ForTarget{Kubeconfig: c.kubeconfig, StorageClass: driver.StorageClass}))
	g.Expect(held.Nodes).To(ConsistOf(node.Node{Name: c.nodes()[0], Role: node.ControlPlane, Version: held.Version, Release: held.Kubernetes, Usable: true},
		node.Node{Name: worker, Role: node.Worker, Version: held.Version, Release: held.Kubernetes, Usable: true}))
	g.Expect(held.Offers(capability.TwoNodes)).To(BeTrue())

	c.kubectl(t, "cordon", worker)
	t.Cleanup(func() { c.kubectl(t, "uncordon", worker) })
	g.Expect(held.Refresh(t.Context())).To(Succeed())
	g.Expect(held.Nodes.Usable().Names()).NotTo(ContainElement(worker))
	g.Expect(held.Offers(capability.TwoNodes)).To(BeFalse())
}

func TestABootCanBeRunAgain(t *testing.T) {
	leavesNothing(t)
	g, settings, log := NewWithT(t), config.Defaults(), progress.New(t.Output())
	settings.Images = config.FromPackages
	clusters := must(kind.New(settings))
	g.Expect(clusters.Connect(t.Context(), log)).To(Succeed())
	clusters.Images.Executable = binary
	request := provider.Request{Node: images.Node{Version: must(versions.Parse(versions.Default()))}, Profile: versions.DefaultProfile(), Name: "claimcheck-test-again", Log: log}
	t.Cleanup(func() { g.Expect(clusters.Release(t.Context(), request)).To(Succeed()) })
	described := must(clusters.Boot(t.Context(), request))

	c := cluster{name: request.Name, kubeconfig: clusters.Cluster(request).Kubeconfig()}
	state := func() []string {
		return append(hostHoldings(t), tool(t, "docker", "exec", c.nodes()[1], "sh", "-c", "cat /etc/hosts; iptables -t nat -S POSTROUTING"),
			c.kubectl(t, "get", "pods,secrets", "--namespace", driver.Namespace, "--output=jsonpath={..uid}"))
	}
	before := state()
	g.Expect(clusters.Boot(t.Context(), request)).To(Equal(described))
	g.Expect(state()).To(ConsistOf(before))
	g.Expect(c.run(t, referenceClass, "--spec", ownPod).specs(0)).To(HaveEach(be(results.Passed)))
}
