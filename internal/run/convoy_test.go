package run

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestNoStageHappensWhileASpecIsAtWork(t *testing.T) {
	testkit.Check(t, func(rt *rapid.T) {
		wanted := rapid.SliceOfN(rapid.IntRange(0, 5), 1, 7).Draw(rt, "stages that each spec stays for")
		var working, stages, mistakes atomic.Int32
		working.Store(int32(len(wanted)))
		together := newConvoy(len(wanted), func() (string, error) {
			mistakes.Add(working.Load())
			return fmt.Sprint(stages.Add(1)), nil
		})
		var specs sync.WaitGroup
		for _, count := range wanted {
			specs.Go(func() {
				for stage := 1; stage <= count; stage++ {
					working.Add(-1)
					if release, err := together.proceed(t.Context()); err != nil || release != fmt.Sprint(stage) {
						mistakes.Add(1)
					}
					working.Add(1)
				}
				working.Add(-1)
				together.leave()
			})
		}
		specs.Wait()
		NewWithT(rt).Expect(mistakes.Load()).To(BeZero())
		NewWithT(rt).Expect(stages.Load()).To(BeEquivalentTo(slices.Max(wanted)), "no stage should happen once the last spec has ended")
	})
}
