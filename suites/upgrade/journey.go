// Package upgrade holds the specs of `claimcheck upgrade`. They share one cluster, and go through its stages together.
package upgrade

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"

	"github.com/claimcheck/claimcheck/internal/kube/disturbance"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// advance lets the next stage happen, and returns it once it is done.
func advance(ctx context.Context) target.Stage {
	GinkgoHelper()
	cluster := inside.Cluster(ctx)
	By(cluster.Upgrade.Ahead[0].String())
	stage, err := cluster.Advance(ctx)
	if err != nil {
		AbortSuite(err.Error())
	}
	// The API server was away on purpose.
	disturbance.Forgive()
	return stage
}

// upTo lets stages happen until one of those kinds is next. If none lies ahead, it does nothing, and reports false.
func upTo(ctx context.Context, kinds ...target.StageKind) bool {
	GinkgoHelper()
	before := slices.IndexFunc(inside.Cluster(ctx).Upgrade.Ahead, func(stage target.Stage) bool { return slices.Contains(kinds, stage.Kind) })
	for range before {
		advance(ctx)
	}
	return before >= 0
}

// through lets stages happen until the last of that kind is done.
func through(ctx context.Context, kind target.StageKind) {
	GinkgoHelper()
	for upTo(ctx, kind) {
		advance(ctx)
	}
}
