package run

import (
	"context"
	"sync"
)

// convoy keeps the specs of an upgrade together. A stage is carried out once each has either asked for it or ended.
type convoy struct {
	// next carries out the next stage, and returns the API server's version.
	next func() (string, error)

	mu      sync.Mutex
	members int
	halt    *halt
}

// halt is where members wait for one stage.
type halt struct {
	waiting int
	done    chan struct{}
	release string
	err     error
}

func newConvoy(members int, next func() (string, error)) *convoy {
	return &convoy{next: next, members: members, halt: &halt{done: make(chan struct{})}}
}

// proceed is a member's target.Upgrade.Proceed.
func (c *convoy) proceed(ctx context.Context) (string, error) {
	c.mu.Lock()
	here := c.halt
	here.waiting++
	c.goIfAllWait()
	c.mu.Unlock()
	select {
	case <-here.done:
		return here.release, here.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// leave is called once a member has cleaned up, which a stage would disturb.
func (c *convoy) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members--
	c.goIfAllWait()
}

func (c *convoy) goIfAllWait() {
	if here := c.halt; c.members > 0 && here.waiting == c.members {
		here.release, here.err = c.next()
		c.halt = &halt{done: make(chan struct{})}
		close(here.done)
	}
}
