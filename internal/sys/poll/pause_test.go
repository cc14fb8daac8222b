package poll

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestAChangeDuringALookEndsThePauseAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := Apart(t.Context())
		g, started, pause := NewWithT(t), time.Now(), NextPause(ctx)
		Wake(ctx)
		pause(t.Context())
		g.Expect(time.Since(started)).To(Equal(settling))
		pause = NextPause(ctx)
		Wake(Apart(t.Context()))
		pause(t.Context())
		g.Expect(time.Since(started)).To(Equal(settling+Interval), "another job's change should end no pause")

		pause = NextPause(ctx)
		time.Sleep(3 * time.Second)
		started = time.Now()
		pause(t.Context())
		g.Expect(time.Since(started)).To(Equal(3*time.Second), "a slow look should put off the next")
	})
}
