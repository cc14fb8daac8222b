// Package leftovers finds what killed runs have left, in the engine and in a cluster.
package leftovers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/provider/kind/cluster"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/presence"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
)

const inUse = "a live run is using it"

// Item is something of claimcheck's.
type Item struct {
	name  string
	holds []string
	// spared says why it stays, and is empty for a leftover.
	spared string
	remove func(context.Context) error
}

func (i Item) String() string {
	if i.spared != "" {
		return "left alone: " + i.name + ": " + i.spared
	}
	return strings.Join(append([]string{"leftover:   " + i.name}, i.holds...), "\n              ")
}

// InEngine finds clusters and the containers of image builds.
func InEngine(ctx context.Context, log progress.Log) ([]Item, error) {
	dir, dirErr := cache.Default()
	names, namesErr := cluster.Names(ctx)
	builds, buildsErr := images.AbandonedBuilds(ctx)
	if err := errors.Join(dirErr, namesErr, buildsErr); err != nil {
		return nil, err
	}
	var found []Item
	for _, name := range names {
		c := cluster.Cluster{Name: name, Cache: dir, Log: log}
		found = append(found, Item{name: "kind cluster " + name, remove: c.Down, spared: map[presence.State]string{
			presence.Alive:    inUse,
			presence.Unmarked: "it was kept, or is another user's; remove it with `claimcheck cluster down --name " + name + "`",
		}[c.Run()]})
	}
	for _, build := range builds {
		found = append(found, Item{name: "container " + string(build), remove: func(ctx context.Context) error {
			_, err := engine.Docker(ctx, "rm", "--force", "--volumes", string(build))
			return err
		}})
	}
	return found, nil
}

// InCluster finds the specs' namespaces, with their volumes and classes. A run on another machine counts as dead after that silence.
func InCluster(ctx context.Context, options config.ForTarget, silence time.Duration, log progress.Log) ([]Item, error) {
	client, err := target.Connect(ctx, options)
	if err != nil {
		return nil, err
	}
	spaces, err := space.Find(ctx, client)
	if err != nil {
		return nil, err
	}
	var found []Item
	for _, s := range spaces {
		removal := space.Removal{Space: s.Space, Wait: options.Scale.AtLeast(space.RemovalWait)}
		item := Item{name: "namespace " + s.Name, remove: func(ctx context.Context) error {
			defer log.Show("removing " + s.Name)()
			if err := s.Reclaim(ctx); err != nil {
				return err
			}
			if err := removal.Empty(ctx); err != nil {
				return err
			}
			return removal.Finish(ctx, true)
		}}
		switch {
		case s.State == presence.Alive:
			item.spared = inUse
		case s.State == presence.Unmarked && s.Silent < silence:
			item.spared = fmt.Sprintf("a run elsewhere was heard %s ago, and counts as dead after %s; --dead-after shortens that", s.Silent, silence)
		default:
			if item.holds, err = s.Inventory(ctx); err != nil {
				return nil, err
			}
		}
		found = append(found, item)
	}
	unproven, err := space.Unproven(ctx, client, spaces)
	for _, name := range unproven {
		found = append(found, Item{name: name, spared: "it looks like claimcheck's, and nothing proves that it is"})
	}
	return found, err
}

// Count is the number of items that Remove would remove.
func Count(items []Item) int {
	return len(slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return item.spared != "" }))
}

// Remove removes the leftovers among the items, side by side, since each mostly waits.
func Remove(ctx context.Context, items []Item) error {
	failures := make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		if item.spared == "" {
			group.Go(func() { failures[i] = item.remove(ctx) })
		}
	}
	group.Wait()
	return errors.Join(failures...)
}
