// Package judge holds a driver's recorded calls against the text of the CSI spec.
package judge

import (
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"

	"github.com/claimcheck/claimcheck/internal/tap"
)

// Breach is a call that CSI does not allow.
type Breach struct {
	Call tap.Call
	// Text names the call, and says in a line what is wrong with it.
	Text string
}

// passing are the codes that say nothing of how a driver takes a call that it has had before.
var passing = []string{"", codes.Aborted.String(), codes.Unavailable.String(), codes.DeadlineExceeded.String(), codes.Canceled.String()}

// Repeats finds the calls that failed when they came again after a success: by the tap's hand, or because the reply was lost.
// A driver that was killed may need a while, so a failure after that is no breach.
func Repeats(calls []tap.Call) (breaches []Breach) {
	for i, call := range calls {
		if call.Code != tap.OK || call.Copy || call.Action != tap.Repeat && call.Action != tap.LoseReply {
			continue
		}
		next := slices.IndexFunc(calls[i+1:], func(later tap.Call) bool {
			return later.FullMethod == call.FullMethod && later.Name == call.Name && later.Path == call.Path && (call.Name != "" || later.Subject() == call.Subject())
		})
		if next < 0 {
			continue
		}
		if again := calls[i+1+next]; again.Code != tap.OK && !slices.Contains(passing, again.Code) {
			breaches = append(breaches, Breach{again, fmt.Sprintf("%s of %s succeeded on %s, and failed when it came again: %s", call.Method(), call.Subject(), call.Node, again.Outcome())})
		}
	}
	return breaches
}

// MadeTwice finds the creations that gave a name another ID than it had been given before.
func MadeTwice(calls []tap.Call) (breaches []Breach) {
	type creation struct{ method, name string }
	first := map[creation]string{}
	for _, call := range calls {
		if call.Name == "" || call.Code != tap.OK {
			continue
		}
		made, id := creation{call.FullMethod, call.Name}, call.Volume
		if call.Method() != "CreateVolume" {
			id = call.Snapshot
		}
		if earlier, known := first[made]; !known {
			first[made] = id
		} else if earlier != id {
			breaches = append(breaches, Breach{call, fmt.Sprintf("%s of %s on %s made a second one: it returned %s, and before that %s", call.Method(), call.Name, call.Node, id, earlier)})
		}
	}
	return breaches
}

// Ungraceful lists the twins that were refused with another code than Aborted, as method and code. CSI only recommends against that.
func Ungraceful(calls []tap.Call) (refusals []string) {
	for _, call := range calls {
		if call.Action == tap.Twin && call.Code != tap.OK && !slices.Contains(passing, call.Code) {
			refusals = append(refusals, call.Method()+" with "+call.Code)
		}
	}
	slices.Sort(refusals)
	return slices.Compact(refusals)
}
