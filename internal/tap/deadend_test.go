package tap_test

import (
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/tap"
)

func TestADeadEndIsTheSameRequestRefusedForGood(t *testing.T) {
	refused := func(changes ...func(*tap.Call)) tap.Call {
		call := tap.Call{FullMethod: "/csi.v1.Controller/CreateVolume", Name: "pvc-1", Code: "AlreadyExists", Request: json.RawMessage(`{"name":"pvc-1"}`)}
		for _, change := range changes {
			change(&call)
		}
		return call
	}
	code := func(code string) func(*tap.Call) { return func(c *tap.Call) { c.Code = code } }
	byTap := func(c *tap.Call) { c.Action = tap.Refuse }
	for name, c := range map[string]struct {
		calls []tap.Call
		tries []int
	}{
		"after a timeout":           {[]tap.Call{refused(code("DeadlineExceeded")), refused(), refused(), refused()}, []int{3}},
		"beside another volume":     {[]tap.Call{refused(), refused(), refused(code(tap.OK), func(c *tap.Call) { c.Name = "pvc-2" })}, []int{2}},
		"once":                      {[]tap.Call{refused()}, nil},
		"once, with the tap's twin": {[]tap.Call{refused(), refused(func(c *tap.Call) { c.Action, c.Copy = tap.Twin, true })}, nil},
		"by the tap":                {[]tap.Call{refused(byTap), refused(byTap)}, nil},
		"by a driver that is busy":  {[]tap.Call{refused(code("Aborted")), refused(code("Aborted"))}, nil},
		"by a backend that lags":    {[]tap.Call{refused(code("NotFound")), refused(code("NotFound"))}, nil},
		"and then granted":          {[]tap.Call{refused(), refused(), refused(code(tap.OK))}, nil},
		"and then under way":        {[]tap.Call{refused(), refused(), refused(code(""))}, nil},
		"with another request":      {[]tap.Call{refused(), refused(func(c *tap.Call) { c.Request = json.RawMessage(`{}`) })}, nil},
		"with another secret":       {[]tap.Call{refused(), refused(func(c *tap.Call) { c.Secrets = map[string]string{"password": "digest"} })}, nil},
	} {
		var tries []int
		for _, end := range tap.DeadEnds(c.calls) {
			tries = append(tries, end.Tries)
		}
		NewWithT(t).Expect(tries).To(Equal(c.tries), name)
	}
}

func TestADeadEndDatesFromItsFirstRefusal(t *testing.T) {
	at := func(second int64, code string) tap.Call { return tap.Call{Began: time.Unix(second, 0), Code: code} }
	NewWithT(t).Expect(tap.DeadEnds([]tap.Call{at(1, "OutOfRange"), at(2, "Internal"), at(3, "OutOfRange"), at(4, "OutOfRange")})).
		To(ConsistOf(And(HaveField("First", time.Unix(3, 0)), HaveField("Began", time.Unix(4, 0)))))
}

func TestOnlyAFinalCodeIsWorthALookAtTheCalls(t *testing.T) {
	g := NewWithT(t)
	g.Expect(tap.QuotesFinalCode("MountDevice failed: " + tap.Call{Code: "OutOfRange"}.Outcome())).To(BeTrue())
	g.Expect(tap.QuotesFinalCode(tap.Call{Code: "Internal", Message: "OutOfRange"}.Outcome())).To(BeFalse())
}
