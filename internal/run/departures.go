package run

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/target"
)

// departures sees the specs' deleted namespaces go, while the next specs run.
type departures struct {
	limit   time.Duration
	connect func() (*kube.Client, error)
	// fail is told of a namespace that stays.
	fail    func(problem string)
	waiting sync.WaitGroup
	left    atomic.Bool
}

func newDepartures(cluster target.Target, fail func(string)) *departures {
	return &departures{limit: cluster.Scale.AtLeast(space.RemovalWait), fail: fail,
		connect: sync.OnceValues(func() (*kube.Client, error) { return kube.Connect(cluster.Kubeconfig, cluster.Context) })}
}

// follow takes no interrupt, as a spec's own clean-up takes none.
func (d *departures) follow(ctx context.Context, specID string, namespaces []space.Identity) {
	for _, namespace := range namespaces {
		d.waiting.Go(func() {
			client, err := d.connect()
			if err == nil {
				err = space.Removal{Space: namespace.In(client), Wait: d.limit}.Finish(context.WithoutCancel(ctx), true)
			}
			if err != nil {
				d.left.Store(true)
				d.fail(leftoversPrefix(specID) + err.Error())
			}
		})
	}
}

// await reports whether all have gone.
func (d *departures) await() bool {
	d.waiting.Wait()
	return !d.left.Load()
}
