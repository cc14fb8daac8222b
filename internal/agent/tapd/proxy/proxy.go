// Package proxy passes gRPC calls on to a driver as the bytes that they came in, records them, and applies the rules.
package proxy

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/claimcheck/claimcheck/internal/agent/tapd/record"
	"github.com/claimcheck/claimcheck/internal/tap"
)

// Node is what the proxies of one node share.
type Node struct {
	Name   string
	Key    tap.Key
	Record *record.Record
	Rules  *Rules
}

// Driver is the far side of a proxy.
type Driver interface {
	grpc.ClientConnInterface
	// Name is empty until the driver has given it.
	Name() string
	// AwaitNoticed returns once the driver has run for long enough that its kubelet knows of it.
	AwaitNoticed(context.Context)
	// Kill returns once the driver's process is dead.
	Kill(context.Context) error
}

// Proxy stands in front of one socket.
type Proxy struct {
	Node
	Driver Driver
}

// verbatim is a codec that decodes nothing, so that no field can be lost.
type verbatim struct{}

func (verbatim) Name() string                        { return "proto" }
func (verbatim) Marshal(message any) ([]byte, error) { return *message.(*[]byte), nil }
func (verbatim) Unmarshal(data []byte, message any) error {
	*message.(*[]byte) = append([]byte(nil), data...)
	return nil
}

// Callers that are connected wait for a driver that is restarting, up to their own deadline. Limits on size are left to the two ends.
var passing = []grpc.CallOption{grpc.ForceCodec(verbatim{}), grpc.WaitForReady(true), grpc.MaxCallRecvMsgSize(math.MaxInt32)}

// Server serves every method, known or not.
func (p Proxy) Server() *grpc.Server {
	return grpc.NewServer(grpc.ForceServerCodec(verbatim{}), grpc.MaxRecvMsgSize(math.MaxInt32), grpc.UnknownServiceHandler(p.serve))
}

func (p Proxy) serve(_ any, caller grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(caller)
	incoming, _ := metadata.FromIncomingContext(caller.Context())
	// The proxy compresses nothing, whatever the caller could read.
	incoming.Delete("grpc-accept-encoding")
	ctx := metadata.NewOutgoingContext(caller.Context(), incoming)
	if known, _ := tap.NewMessages(method); known == nil {
		return p.stream(ctx, method, caller)
	}
	var request []byte
	if err := caller.RecvMsg(&request); err != nil {
		return err
	}
	result := p.unary(ctx, method, request)
	caller.SetTrailer(result.trailer)
	if err := caller.SetHeader(result.header); err != nil {
		return err
	} else if result.err != nil {
		return result.err
	}
	return caller.SendMsg(&result.reply)
}

// Ask makes a call as if it had come through the socket.
func (p Proxy) Ask(ctx context.Context, method string, request []byte) ([]byte, error) {
	result := p.unary(ctx, method, request)
	return result.reply, result.err
}

func (p Proxy) describe(method string, request []byte) description {
	return describeRequest(tap.Call{FullMethod: method, Driver: p.Driver.Name(), Node: p.Name}, request, p.Key)
}

// stream carries any number of messages each way. The record gets only the method and the status, since the messages could hold anything.
func (p Proxy) stream(ctx context.Context, method string, caller grpc.ServerStream) (err error) {
	call := p.describe(method, nil)
	call.Began = time.Now()
	end := p.Record.Begin(call.Call)
	defer func() {
		call = call.withReply(nil, err)
		// The secrets of this call are unknown, so its message cannot be masked.
		call.Took, call.Message = time.Since(call.Began), ""
		end(call.Call)
	}()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	driver, err := p.Driver.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method, passing...)
	if err != nil {
		return err
	}
	go func() {
		for {
			var message []byte
			if err := caller.RecvMsg(&message); errors.Is(err, io.EOF) {
				_ = driver.CloseSend()
				return
			} else if err != nil {
				cancel()
				return
			}
			// The reason comes out of the driver's RecvMsg.
			if driver.SendMsg(&message) != nil {
				return
			}
		}
	}()
	if header, _ := driver.Header(); header != nil {
		if err := caller.SendHeader(header); err != nil {
			return err
		}
	}
	for {
		var message []byte
		if err := driver.RecvMsg(&message); err != nil {
			if caller.SetTrailer(driver.Trailer()); errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		if err := caller.SendMsg(&message); err != nil {
			return err
		}
	}
}
