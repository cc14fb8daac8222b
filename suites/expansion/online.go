package expansion

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/driver"
	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("expansion/online", "A claim grows under a running pod, with no secret",
	Core.Needs(Expansion, GrowthInThisVersion), func(ctx SpecContext, t *Target) {
		g := startWithData(ctx, t, ClassOptions{UsualExpandSecret: true})
		if filesystem := inside.Cluster(ctx).Environment.Filesystem; filesystem != "" && inside.Cluster(ctx).Class.Name == driver.StorageClass {
			Expect(g.pod.Mount(ctx).Filesystem).To(Equal(filesystem), "the volume should have the filesystem that the report names")
		}
		g.resize(ctx)
		g.expectGrown(ctx)
		if source := Now(ctx, g.volume.Get).Spec.CSI; !t.Offers(GrowthWithoutSecret) {
			t.Remark("the driver needs its node-expand secret, so the class named it")
		} else if source != nil {
			Expect(source.NodeExpandSecretRef).To(BeNil())
		}
		if g.quota {
			t.Observe("the filesystem grows while its pod keeps running")
		} else {
			t.Observe("the claim grows while its pod keeps running, on a filesystem with no quota")
		}
	})
