package tapd

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/internal/agent/tapd/sanity"
	"github.com/claimcheck/claimcheck/internal/tap"
)

const largestRequest = 4 << 20

// api answers the client of package tap. Any pod can reach a node, so it is only for those who have the key.
func (all *sockets) api() http.Handler {
	mux := http.NewServeMux()
	route(mux, tap.SocketsPath, all.list)
	route(mux, tap.AskPath, all.ask)
	route(mux, tap.SanityPath, all.runSanity)
	route(mux, tap.CallsPath, func(_ context.Context, query tap.Query) (tap.Page, error) { return all.node.Record.Find(query), nil })
	route(mux, tap.RulePath, func(_ context.Context, rule tap.Rule) (struct{}, error) { return struct{}{}, all.node.Rules.Add(rule) })
	route(mux, tap.LiftPath, func(_ context.Context, owner string) (struct{}, error) {
		all.node.Rules.Lift(owner)
		return struct{}{}, nil
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key := all.node.Key; key == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get(tap.KeyHeader)), []byte(key)) != 1 {
			http.Error(w, "this is only for those who may get the Secret "+tap.KeySecret, http.StatusForbidden)
			return
		}
		http.MaxBytesHandler(mux, largestRequest).ServeHTTP(w, r)
	})
}

func route[Request, Reply any](mux *http.ServeMux, path string, answer func(context.Context, Request) (Reply, error)) {
	mux.HandleFunc("POST /"+path, func(w http.ResponseWriter, r *http.Request) {
		var request Request
		var reply Reply
		// Only once the body has been read to its end does the context end with the client.
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = json.Unmarshal(body, &request)
		}
		if err == nil {
			reply, err = answer(r.Context(), request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		// This fails only if the client has gone.
		_ = json.NewEncoder(w).Encode(reply)
	})
}

func (all *sockets) list(ctx context.Context, _ struct{}) (described []tap.Socket, _ error) {
	open := all.update()
	for _, path := range slices.Sorted(maps.Keys(open)) {
		described = append(described, open[path].describe(ctx))
	}
	return described, nil
}

func (all *sockets) find(path string) (*socket, error) {
	if s := all.update()[path]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("the tap is on no socket %s", path)
}

func (all *sockets) ask(ctx context.Context, question tap.Question) (tap.Answer, error) {
	s, err := all.find(question.Socket)
	if err != nil {
		return tap.Answer{}, err
	}
	reply, err := s.proxy.Ask(ctx, question.FullMethod, question.Request)
	return tap.Answer{Reply: reply, Code: uint32(status.Code(err)), Message: status.Convert(err).Message()}, nil
}

func (all *sockets) runSanity(ctx context.Context, run tap.Sanity) ([]tap.SanityCase, error) {
	for _, path := range []string{run.ControllerSocket, run.NodeSocket} {
		if _, err := all.find(path); err != nil {
			return nil, err
		}
	}
	return sanity.Run(ctx, run, "agent", commandName, sanityName)
}
