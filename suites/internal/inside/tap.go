package inside

import (
	"context"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/kube/disturbance"
	"github.com/claimcheck/claimcheck/internal/tap"
)

// Tap reaches the tap. It needs "tap".
func Tap(ctx context.Context) *tap.Client {
	GinkgoHelper()
	client, err := tap.Connect(ctx, API(ctx), Cluster(ctx).Nodes.Names())
	MustReachTap(err)
	return client
}

// AwaitTap waits until the tap of each node answers, as it does soon after a boot.
func AwaitTap(ctx context.Context) {
	GinkgoHelper()
	client := Tap(ctx)
	fixtures.Await(ctx, func(ctx context.Context) (bool, error) { return true, client.Lift(ctx, "nobody") }).Should(BeTrue())
}

// ControllerSocket asks the tap anew, since the socket's path changes with the controller's pod, which an earlier spec may have replaced.
// It prefers the one on that node.
func ControllerSocket(ctx context.Context, node string) (found tap.Socket) {
	GinkgoHelper()
	client, driver := Tap(ctx), Cluster(ctx).Class.Provisioner
	fixtures.Await(ctx, func(ctx context.Context) (string, error) {
		sockets, err := client.Sockets(ctx)
		MustReachTap(err)
		found = tap.ControllerSocket(sockets, driver, node)
		return found.Path, nil
	}).ShouldNot(BeEmpty(), "the driver's controller should answer on its socket")
	return found
}

// MustReachTap ends the spec after an error. That is no verdict if the tap itself has not answered.
func MustReachTap(err error) {
	GinkgoHelper()
	if errors.Is(err, tap.ErrSilent) {
		disturbance.Note(tap.ErrSilent.Error())
	}
	if err != nil {
		Fail(err.Error())
	}
}

// Disturb puts a rule in force until the spec ends, before its clean-up. It needs "tap".
func Disturb(ctx context.Context, t *fixtures.Target, rule tap.Rule) {
	GinkgoHelper()
	client := Tap(ctx)
	rule.Owner = t.Namespace()
	DeferCleanup(func(ctx context.Context) error { return client.Lift(ctx, rule.Owner) })
	MustReachTap(client.Add(ctx, rule))
}

// NameOf is what the name of a claim's volume has in it, even where the provisioner shortens the claim's UID.
func NameOf(claim *fixtures.Claim) tap.Subjects {
	const shortest = 8
	return tap.Subjects{Words: []string{string(claim.UID[:shortest])}}
}
