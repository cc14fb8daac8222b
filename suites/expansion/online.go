package expansion

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/claimcheck/claimcheck/fixtures"
)

var _ = Spec("expansion/online", "A claim grows under a running pod, with no secret",
	Core, func(ctx SpecContext, t *Target) {
		g := startWithData(ctx, t, ClassOptions{})
		g.resize(ctx)
		g.expectGrown(ctx)
		Expect(Now(ctx, g.volume.Get).Spec.CSI.NodeExpandSecretRef).To(BeNil())
		t.Observe("the filesystem grows while its pod keeps running")
	})
