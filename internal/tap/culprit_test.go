package tap_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/tap"
)

func TestTheCulpritIsAFailureThatNothingMadeGood(t *testing.T) {
	call := func(method, code string, changes ...func(*tap.Call)) tap.Call {
		c := tap.Call{FullMethod: "/csi.v1.Node/" + method, Volume: "v", Node: "worker", Code: code, Message: "no\nluck"}
		for _, change := range changes {
			change(&c)
		}
		return c
	}
	twin := func(c *tap.Call) { c.Action, c.Pair = tap.Twin, "p" }
	for want, calls := range map[string][]tap.Call{
		"Stage of v failed on worker: rpc error: code = Internal desc = no luck": {call("Stage", "Internal"), call("Unstage", tap.OK)},
		"Stage of v failed on worker: no reply after 1m0s":                       {call("Stage", "", func(c *tap.Call) { c.Took = time.Minute })},
		"Stage of v failed on worker when it was sent again: rpc error: code = NotFound desc = no luck": {
			call("Stage", tap.OK), call("Stage", "NotFound", func(c *tap.Call) { c.Action, c.Copy = tap.Repeat, true })},
		"": {call("Stage", "Internal"), call("Stage", tap.OK), call("Publish", tap.OK, twin), call("Publish", "Aborted", twin),
			call("NodeGetVolumeStats", "NotFound"), call("Unpublish", "")},
	} {
		got := ""
		if culprit, found := tap.Culprit(calls); found {
			got = culprit.Accusation()
		}
		NewWithT(t).Expect(got).To(Equal(want))
	}
}
