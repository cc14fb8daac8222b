package proxy_test

import (
	"context"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/internal/tap"
)

func ruled(t *testing.T, rule tap.Rule) (*WithT, *rig) {
	g, r := NewWithT(t), newRig(t)
	rule.Owner, rule.IDs, rule.Methods = "spec", []string{"ours"}, []string{"NodePublishVolume"}
	g.Expect(r.node.Rules.Add(rule)).To(Succeed())
	return g, r
}

func TestARuleActsOnceAndOnItsOwnVolumeAlone(t *testing.T) {
	for action, want := range map[tap.Action]struct {
		code         codes.Code
		calls, kills int32
	}{
		tap.Repeat: {codes.OK, 2, 0}, tap.Twin: {codes.OK, 2, 0}, tap.Delay: {codes.OK, 1, 0},
		tap.LoseReply: {codes.DeadlineExceeded, 1, 0}, tap.Kill: {codes.Unavailable, 1, 1}, tap.Refuse: {codes.DataLoss, 0, 0},
	} {
		t.Run(string(action), func(t *testing.T) {
			g, r := ruled(t, tap.Rule{Action: action, Wait: time.Millisecond, Code: codes.DataLoss})
			g.Expect(r.call(t.Context(), "theirs")).To(Succeed())
			g.Expect(r.calls.Swap(0)).To(BeEquivalentTo(1))

			g.Expect(status.Code(r.call(t.Context(), "ours"))).To(Equal(want.code))
			g.Expect(r.calls.Swap(0)).To(Equal(want.calls))
			g.Expect(r.recorded()).To(And(HaveLen(int(max(want.calls, 1))), HaveEach(HaveField("Action", action))))

			g.Expect(r.call(t.Context(), "ours")).To(Succeed())
			g.Expect([]int32{r.calls.Load(), r.kills.Load()}).To(Equal([]int32{1, want.kills}))
		})
	}
}

func TestARuleOnAReplyWaitsForASuccess(t *testing.T) {
	g, r := ruled(t, tap.Rule{Action: tap.LoseReply})
	r.publish = func(context.Context, *request) (*reply, error) {
		if r.calls.Load() == 1 {
			return nil, status.Error(codes.Internal, "not yet")
		}
		return &reply{}, nil
	}
	for _, code := range []codes.Code{codes.Internal, codes.DeadlineExceeded, codes.OK} {
		g.Expect(status.Code(r.call(t.Context(), "ours"))).To(Equal(code))
	}
}

func TestARuleThatAlwaysActsEndsWhenItIsLifted(t *testing.T) {
	g, r := ruled(t, tap.Rule{Action: tap.Refuse, Code: codes.Internal, Always: true})
	r.node.Rules.Lift("another spec")
	for range 2 {
		g.Expect(r.call(t.Context(), "ours")).NotTo(Succeed())
	}
	r.node.Rules.Lift("spec")
	g.Expect(r.call(t.Context(), "ours")).To(Succeed())
}

func TestTwinsOverlapAndTheCallerGetsTheSuccess(t *testing.T) {
	g, r := ruled(t, tap.Rule{Action: tap.Twin})
	var both sync.WaitGroup
	var loser sync.Once
	both.Add(2)
	r.publish = func(context.Context, *request) (answer *reply, err error) {
		both.Done()
		both.Wait()
		loser.Do(func() { err = status.Error(codes.Aborted, "busy") })
		return &reply{}, err
	}
	g.Expect(r.call(t.Context(), "ours")).To(Succeed())
	g.Expect(r.recorded()).To(ConsistOf(HaveField("Code", "OK"), HaveField("Code", "Aborted")))
}

func TestADelayHoldsAReplyUntilTheCallerGivesUp(t *testing.T) {
	g, r := ruled(t, tap.Rule{Action: tap.Delay, Wait: time.Hour})
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	g.Expect(status.Code(r.call(ctx, "ours"))).To(Equal(codes.DeadlineExceeded))
	g.Eventually(r.recorded, time.Minute).Should(ConsistOf(And(HaveField("Code", "OK"), HaveField("Action", tap.Delay))))
}

func TestARuleThatCouldNeverActIsRefused(t *testing.T) {
	g, r := NewWithT(t), newRig(t)
	subjects := tap.Subjects{IDs: []string{"ours"}}
	g.Expect(r.node.Rules.Add(tap.Rule{Owner: "spec", Subjects: subjects, Methods: tap.Idempotent, Action: tap.Repeat})).To(Succeed())
	for _, rule := range []tap.Rule{
		{Owner: "spec", Methods: tap.Idempotent, Action: tap.Repeat},
		{Owner: "spec", Subjects: subjects, Methods: []string{"MakeVolume"}, Action: tap.Repeat},
		{Owner: "spec", Subjects: subjects, Methods: tap.Idempotent, Action: tap.Delay},
		{Owner: "spec", Subjects: subjects, Methods: tap.Idempotent, Action: tap.Refuse},
		{Owner: "spec", Subjects: subjects, Methods: tap.Idempotent},
	} {
		g.Expect(r.node.Rules.Add(rule)).NotTo(Succeed())
	}
}
