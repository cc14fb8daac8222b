package kube

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	client "k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream/wsstream"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func execAt(t *testing.T, handler http.HandlerFunc) (string, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	config := &rest.Config{Host: server.URL}
	return (&Client{Interface: kubernetes.NewForConfigOrDie(config), config: config}).Exec(t.Context(), "space", "pod", "echo", "data")
}

// overWebSocket is a server that refuses SPDY.
func overWebSocket(ctx context.Context) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !wsstream.IsWebSocketRequest(r) {
			http.Error(w, "unsupported upgrade", http.StatusBadRequest)
			return
		}
		connection := wsstream.NewConn(map[string]wsstream.ChannelProtocolConfig{remotecommand.StreamProtocolV5Name: {Binary: true,
			Channels: []wsstream.ChannelType{wsstream.ReadChannel, wsstream.WriteChannel, wsstream.WriteChannel, wsstream.WriteChannel}}})
		_, channels, err := connection.Open(w, r)
		if err != nil {
			return
		}
		defer func() { _ = connection.Close() }()
		_ = onThisMachine(ctx, client.StreamOptions{Stdin: channels[remotecommand.StreamStdIn], Stdout: channels[remotecommand.StreamStdOut], Stderr: channels[remotecommand.StreamStdErr]})
	}
}

func TestExecUsesAWebSocketBehindAProxyThatPassesNoSPDY(t *testing.T) {
	NewWithT(t).Expect(execAt(t, overWebSocket(t.Context()))).To(Equal("data"))
}

func TestExecKeepsBothRefusals(t *testing.T) {
	NewWithT(t).Expect(testkit.ErrorOf(execAt(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "no "+r.Method, http.StatusForbidden)
	}))).To(testkit.FailSaying("no POST", "no GET"))
}

func TestACommandThatMayHaveStartedIsNotRunAgain(t *testing.T) {
	g := NewWithT(t)
	var requests atomic.Int32
	g.Expect(testkit.ErrorOf(execAt(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusSwitchingProtocols)
	}))).To(MatchError(ErrStreamLost))
	g.Expect(requests.Load()).To(BeEquivalentTo(1))
}
