package tap

import (
	"fmt"
	"slices"
	"time"
)

// stuck is how long a call has to be open before it counts as the trouble, and not as merely under way.
const stuck = 5 * time.Second

// Culprit finds the latest call that failed and that no later try made good.
// It passes over what the tap provoked and CSI allows: a refusal of its own, and the loser of two twins.
func Culprit(calls []Call) (Call, bool) {
	mended := map[step]bool{}
	for _, call := range slices.Backward(calls) {
		this := call.step()
		switch {
		case call.Periodic() || call.Action == Refuse || call.Code == "" && call.Took < stuck:
		case call.Code == OK:
			mended[this] = true
		case call.Action == Twin && slices.ContainsFunc(calls, func(twin Call) bool { return twin.Pair == call.Pair && twin.Code == OK }):
		case !mended[this]:
			return call, true
		}
	}
	return Call{}, false
}

// Accusation names a failed call and its error, in one line.
func (c Call) Accusation() string {
	when := ""
	if c.Action == Repeat && c.Copy {
		when = " when it was sent again"
	}
	return fmt.Sprintf("%s of %s failed on %s%s: %s", c.Method(), c.Subject(), c.Node, when, c.Outcome())
}
