package target

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/node"
)

func TestAWaitIsLongerOnlyAfterTheAPIServerHasRestarted(t *testing.T) {
	g := NewWithT(t)
	first, second := node.Node{Name: "a", Role: node.ControlPlane}, node.Node{Name: "b", Role: node.Worker}
	for _, c := range []struct {
		stage  Stage
		longer bool
	}{
		{Stage{Kind: NewControlPlane}, true},
		{Stage{Kind: NewKubelet, Node: first}, true},
		{Stage{Kind: OpenGate}, true},
		{Stage{Kind: Cordon, Node: first}, false},
		{Stage{Kind: NewKubelet, Node: second}, false},
		{Stage{Kind: NewDriver}, false},
	} {
		cluster := Target{Nodes: []node.Node{first, second},
			Upgrade: Upgrade{Ahead: []Stage{c.stage}, Proceed: func(context.Context) (string, error) { return "v1.34.3", nil }}}
		g.Expect(cluster.UsualWait()).To(Equal(config.UsualWait))
		g.Expect(cluster.Advance(t.Context())).Error().NotTo(HaveOccurred())
		g.Expect(cluster.UsualWait() > config.UsualWait).To(Equal(c.longer), "%s of %s", c.stage.Kind, c.stage.Node.Name)
	}
}
