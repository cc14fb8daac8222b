package proxy

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/internal/tap"
)

// result is what a caller is given.
type result struct {
	reply           []byte
	header, trailer metadata.MD
	err             error
}

// exchange is one request to the driver that is not in the record as finished yet.
type exchange struct {
	result
	call description
	end  func(tap.Call)
}

func (p Proxy) begin(call description) *exchange {
	call.Began = time.Now()
	return &exchange{call: call, end: p.Record.Begin(call.Call)}
}

func (p Proxy) send(ctx context.Context, e *exchange, request []byte) *exchange {
	e.err = p.Driver.Invoke(ctx, e.call.FullMethod, &request, &e.reply, append([]grpc.CallOption{grpc.Header(&e.header), grpc.Trailer(&e.trailer)}, passing...)...)
	return e
}

// finish comes before the caller's reply, so that whoever sees a call's effect also finds the call.
func (e *exchange) finish() result {
	call := e.call.withReply(e.reply, e.err)
	call.Took = time.Since(call.Began)
	e.end(call.Call)
	return e.result
}

func (p Proxy) unary(ctx context.Context, method string, request []byte) result {
	call := p.describe(method, request)
	rule, giveBack := p.Rules.take(call.Call)
	switch rule.Action {
	case "":
		return p.send(ctx, p.begin(call), request).finish()
	case tap.Refuse:
		call.Action = rule.Action
		refused := p.begin(call)
		refused.err = status.Error(rule.Code, "refused by claimcheck's tap, as a spec asked")
		return refused.finish()
	case tap.Twin:
		return p.twins(ctx, call, request)
	case tap.Kill:
		// Before the call, so that the kill still follows the driver's work at once.
		p.Driver.AwaitNoticed(ctx)
	}

	first := p.send(ctx, p.begin(call), request)
	if first.err != nil {
		giveBack()
		return first.finish()
	}
	first.call.Action = rule.Action
	switch rule.Action {
	case tap.Repeat:
		first.call.Pair = rand.Text()
		again := first.call
		again.Copy = true
		second := p.begin(again)
		first.finish()
		p.send(ctx, second, request).finish()
		return first.result
	case tap.Kill:
		if err := p.Driver.Kill(context.WithoutCancel(ctx)); err != nil {
			slog.Error("killing the driver", "driver", call.Driver, "error", err)
			first.call.Action = ""
			return first.finish()
		}
		first.finish()
		return result{err: status.Error(codes.Unavailable, "claimcheck's tap killed the driver before its reply, as a spec asked")}
	}
	select {
	case <-time.After(rule.Wait):
	case <-ctx.Done():
	}
	if first.finish(); ctx.Err() != nil {
		return result{err: status.FromContextError(ctx.Err()).Err()}
	} else if rule.Action == tap.LoseReply {
		return result{err: status.Error(codes.DeadlineExceeded, "claimcheck's tap lost the reply, as a spec asked")}
	}
	return first.result
}

// twins waits for both, so that the caller's next call overlaps with neither.
func (p Proxy) twins(ctx context.Context, call description, request []byte) result {
	call.Action, call.Pair = tap.Twin, rand.Text()
	first := p.begin(call)
	call.Copy = true
	second := p.begin(call)
	var both sync.WaitGroup
	for _, twin := range []*exchange{first, second} {
		both.Go(func() { p.send(ctx, twin, request).finish() })
	}
	both.Wait()
	if first.err != nil && (second.err == nil || status.Code(first.err) == codes.Aborted) {
		return second.result
	}
	return first.result
}
