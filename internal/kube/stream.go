package kube

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
)

// upgradeWatch notes whether a server has switched protocols, and so may have started the command.
type upgradeWatch struct {
	next     http.RoundTripper
	upgraded bool
}

func (u *upgradeWatch) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := u.next.RoundTrip(request)
	u.upgraded = u.upgraded || err == nil && response.StatusCode == http.StatusSwitchingProtocols
	return response, err
}

// stream runs a command over SPDY, which every version speaks. Where a proxy does not
// pass that, it uses a WebSocket, which needs 1.30.
func (c *Client) stream(ctx context.Context, to *url.URL, streams remotecommand.StreamOptions) error {
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return err
	}
	watch := &upgradeWatch{next: transport}
	overSPDY, err := remotecommand.NewSPDYExecutorForTransports(watch, upgrader, http.MethodPost, to)
	if err != nil {
		return err
	}
	refusal := overSPDY.StreamWithContext(ctx, streams)
	if refusal == nil || ctx.Err() != nil || watch.upgraded {
		return refusal
	}
	overWebSocket, err := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, to.String())
	if err != nil {
		return err
	}
	if err := overWebSocket.StreamWithContext(ctx, streams); err != nil {
		return fmt.Errorf("%w; over a WebSocket: %w", refusal, err)
	}
	return nil
}
