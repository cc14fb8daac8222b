package poll

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestAChangeDuringALookEndsThePauseAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The fake clock moves only while every channel in use is the bubble's own.
		outside := changed.Swap(new(make(chan struct{})))
		defer changed.Store(outside)
		g, started, pause := NewWithT(t), time.Now(), NextPause()
		Wake()
		pause(t.Context())
		g.Expect(time.Since(started)).To(Equal(settling))
		NextPause()(t.Context())
		g.Expect(time.Since(started)).To(Equal(settling + Interval))

		pause = NextPause()
		time.Sleep(3 * time.Second)
		started = time.Now()
		pause(t.Context())
		g.Expect(time.Since(started)).To(Equal(3*time.Second), "a slow look should put off the next")
	})
}
