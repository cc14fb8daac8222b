package tapd

import (
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/claimcheck/claimcheck/internal/agent/tapd/fitting"
	"github.com/claimcheck/claimcheck/internal/agent/tapd/proxy"
)

// sockets are those that the node's containers wait for.
type sockets struct {
	node    proxy.Node
	bundles string

	mu sync.Mutex
	// wishes are by the container's ID, and open by the driver's path.
	wishes map[string]fitting.Wish
	open   map[string]*socket
}

func newSockets(node proxy.Node, bundles string) *sockets {
	return &sockets{node: node, bundles: bundles, open: map[string]*socket{}}
}

// update opens what a new container waits for, closes what has neither a caller nor a driver left, and returns the rest.
func (all *sockets) update() map[string]*socket {
	all.mu.Lock()
	defer all.mu.Unlock()
	// The folder comes with the first container.
	containers, _ := os.ReadDir(all.bundles)
	wishes, wanted := map[string]fitting.Wish{}, []string(nil)
	for _, container := range containers {
		wish, read := all.wishes[container.Name()]
		if !read {
			var err error
			if wish, err = wishOf(filepath.Join(all.bundles, container.Name())); err != nil {
				// It is being written, or removed.
				continue
			}
		}
		wishes[container.Name()], wanted = wish, append(wanted, wish.Sockets...)
		for _, path := range wish.Sockets {
			all.grant(path, wish.Registrar)
		}
	}
	all.wishes = wishes
	for path, s := range all.open {
		if !slices.Contains(wanted, path) && !s.connected() {
			s.stop()
			delete(all.open, path)
		}
	}
	return maps.Clone(all.open)
}

func (all *sockets) grant(path string, forKubelet bool) {
	if all.open[path] == nil {
		s, err := openSocket(path, all.node)
		if err != nil {
			slog.Error("opening", "socket", path, "error", err)
			return
		}
		all.open[path] = s
	}
	if forKubelet {
		all.open[path].forKubelet.Store(true)
	} else {
		all.open[path].forController.Store(true)
	}
}
