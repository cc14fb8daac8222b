package tap

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// finalCodes are those after which CSI has the caller change its request or its credentials, or stop. Time mends none of them.
var finalCodes = []string{"InvalidArgument", "AlreadyExists", "OutOfRange", "Unimplemented", "PermissionDenied", "Unauthenticated"}

// QuotesFinalCode reports whether a text has gRPC's words for a code that a DeadEnd can have.
func QuotesFinalCode(text string) bool {
	return slices.ContainsFunc(finalCodes, func(code string) bool { return strings.Contains(text, "code = "+code) })
}

// DeadEnd is a request that Kubernetes keeps sending as it is, and that the driver keeps refusing for good.
type DeadEnd struct {
	// Call is the latest try.
	Call
	// Tries counts the refusals in a row, and First is when they began.
	Tries int
	First time.Time
}

// DeadEnds takes calls in the order in which they began. Any other answer to a step, or a try that is still open, makes it no dead end.
func DeadEnds(calls []Call) (ends []DeadEnd) {
	rows := map[step]DeadEnd{}
	for _, call := range calls {
		row := rows[call.step()]
		switch {
		case call.Copy:
			// Kubernetes neither sent it nor heard its answer.
			continue
		case call.Action == Refuse || !slices.Contains(finalCodes, call.Code):
			row = DeadEnd{}
		case row.Code == call.Code && bytes.Equal(row.Request, call.Request) && maps.Equal(row.Secrets, call.Secrets):
			row.Call, row.Tries = call, row.Tries+1
		default:
			row = DeadEnd{call, 1, call.Began}
		}
		rows[call.step()] = row
	}
	for _, row := range rows {
		if row.Tries > 1 {
			ends = append(ends, row)
		}
	}
	slices.SortFunc(ends, func(a, b DeadEnd) int { return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Subject(), b.Subject())) })
	return ends
}
