package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestALongStepShowsSignsOfLifeInALog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var out strings.Builder
		g.Expect(New(&out).For("[1.29]").Step("booting\x1b[2J", func() error {
			time.Sleep(20 * time.Second)
			return nil
		})).To(Succeed())
		time.Sleep(time.Minute)
		g.Expect(strings.ReplaceAll(out.String(), "\ufffd[2J", "")).To(Equal(
			"[ 0:00] [1.29] booting ...\n[ 0:15] in progress: [1.29] booting (15s)\n[ 0:20] [1.29] booting: done in 20s\n"))
	})
}

func TestATerminalGetsOneStatusLineThatFits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := New(&out)
		log.screen.width = func() int { return 18 }
		done := log.Show("booting")
		time.Sleep(refresh + time.Millisecond)
		done()
		time.Sleep(time.Minute)
		NewWithT(t).Expect(out.String()).To(Equal(eraseLine + "in progress: boot" + eraseLine))
	})
}
