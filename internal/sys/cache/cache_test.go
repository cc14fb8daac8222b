package cache_test

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestAnEntryIsBuiltOnceAndNeverSeenHalfMade(t *testing.T) {
	g, dir := NewWithT(t), cache.Dir(t.TempDir())
	entry, err := dir.Entry(t.Context(), "tool", cache.Key("a"), func(dir, _ string) error {
		testkit.Write(t, dir, "half", "")
		return errors.New("broke off")
	})
	g.Expect(err).To(MatchError("broke off"))
	g.Expect(entry).NotTo(BeAnExistingFile())

	var builds atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if _, err := dir.Entry(t.Context(), "tool", cache.Key("a"), func(_, _ string) error { builds.Add(1); return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	g.Expect(builds.Load()).To(BeEquivalentTo(1))
	g.Expect(os.ReadDir(entry)).To(BeEmpty())
}

func TestKeysTellWhereOneInputEnds(t *testing.T) {
	NewWithT(t).Expect(cache.Key("ab", "c")).NotTo(Equal(cache.Key("a", "bc")))
}

func TestPruneTakesOnlyOldEntriesOfItsKind(t *testing.T) {
	g, dir := NewWithT(t), cache.Dir(t.TempDir())
	old, fresh, other := dir.Path("driver-"+cache.Key("a")), dir.Path("driver-"+cache.Key("b")), dir.Path("driver-bin-"+cache.Key("a"))
	for path, age := range map[string]time.Duration{old: 2 * time.Hour, fresh: 0, other: 2 * time.Hour} {
		g.Expect(errors.Join(os.Mkdir(path, 0o755), os.Chtimes(path, time.Time{}, time.Now().Add(-age)))).To(Succeed())
	}
	g.Expect(dir.Prune("driver", time.Hour)).To(Succeed())
	g.Expect(old).NotTo(BeADirectory())
	g.Expect([]string{fresh, other}).To(HaveEach(BeADirectory()))
}
