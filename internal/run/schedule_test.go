package run

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/spec/catalog"
)

func TestASpecThatHasToBeAloneOverlapsWithNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int32
		var lock sync.Mutex
		company := map[string]int32{}
		specs := []catalog.Spec{{ID: "first", Alone: true}, {ID: "a"}, {ID: "second", Alone: true}, {ID: "b"}, {ID: "c"}}
		schedule(specs, 2, func() {}, func(spec catalog.Spec) {
			running.Add(1)
			defer running.Add(-1)
			time.Sleep(time.Second)
			lock.Lock()
			company[spec.ID] = running.Load()
			lock.Unlock()
			time.Sleep(time.Second)
		})
		NewWithT(t).Expect(company).To(Equal(map[string]int32{"a": 2, "b": 2, "c": 1, "first": 1, "second": 1}))
	})
}
