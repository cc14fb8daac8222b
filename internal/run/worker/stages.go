package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
)

// askForStages is a worker's target.Upgrade.Proceed. It writes one byte, and the parent answers once the stage is done.
func askForStages(requests io.Writer, replies io.Reader) func(context.Context) (string, error) {
	decoder := json.NewDecoder(replies)
	return func(ctx context.Context) (string, error) {
		var release string
		answered := make(chan error, 1)
		go func() {
			_, err := requests.Write([]byte{'\n'})
			if err == nil {
				err = decoder.Decode(&release)
			}
			answered <- err
		}()
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case err := <-answered:
			if err != nil {
				return "", fmt.Errorf("the upgrade has ended early: %w", err)
			}
			return release, nil
		}
	}
}

// serveStages is the parent's side. It returns when the worker has ended, or a stage has failed.
func (l *Launcher) serveStages(ctx context.Context, requests io.Reader, replies io.WriteCloser) {
	defer func() { _ = replies.Close() }()
	for request := make([]byte, 1); len(l.Target.Upgrade.Ahead) > 0; {
		if _, err := requests.Read(request); err != nil {
			return
		}
		if _, err := l.Target.Advance(ctx); err != nil || json.NewEncoder(replies).Encode(l.Target.Kubernetes) != nil {
			return
		}
	}
}
