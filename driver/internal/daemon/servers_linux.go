package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/driver/internal/alias"
	"github.com/claimcheck/claimcheck/driver/internal/fault"
	"github.com/claimcheck/claimcheck/driver/internal/luks"
	"github.com/claimcheck/claimcheck/driver/internal/names"
	"github.com/claimcheck/claimcheck/driver/internal/server"
	"github.com/claimcheck/claimcheck/driver/internal/service"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// controllerServers returns a server for each of the driver's names.
func controllerServers(options Options, s *store.Store, log *slog.Logger) ([]server.Server, error) {
	if err := fault.Check(options.Fault); err != nil {
		return nil, err
	}
	servers := options.servers(s, log)
	limited, unlimited := service.NewController(s), service.NewController(s)
	limited.Zones, unlimited.Zones, limited.VolumeLimit = options.Zones, options.Zones, options.VolumeLimit
	injection := options.injection(s, log)
	servers[0].Controller = injection.Controller(limited)
	servers[0].Groups = injection.Groups(service.NewGroups(s))
	for i, other := range options.aliases() {
		servers[i+1].Controller = other.Controller(injection.Controller(unlimited))
	}
	return servers, nil
}

// nodeServers returns a server for each of the driver's names.
func nodeServers(options Options, s *store.Store, crypt luks.Backend, log *slog.Logger) ([]server.Server, error) {
	if err := fault.Check(options.Fault); err != nil {
		return nil, err
	}
	if len(options.Zones) > 0 && options.Zones[options.Node] == "" {
		return nil, fmt.Errorf("--zones gives no zone for the node %q", options.Node)
	}
	node, err := service.NewNode(options.Node, s, crypt)
	if err != nil {
		return nil, err
	}
	node.Zone, node.VolumeLimit = options.Zones[options.Node], options.VolumeLimit
	servers := options.servers(s, log)
	servers[0].Node = options.injection(s, log).Node(node)
	for i, other := range options.aliases() {
		servers[i+1].Node = other.Node(servers[0].Node)
	}
	return servers, nil
}

// servers have only an identity yet. The reference name is first, and the aliases follow in order.
func (o Options) servers(s *store.Store, log *slog.Logger) []server.Server {
	identity := service.NewIdentity()
	identity.Topology = len(o.Zones) > 0
	servers := []server.Server{{Driver: names.Driver, Identity: identity, NodeName: o.Node, Store: s, Log: log}}
	for _, other := range o.aliases() {
		servers = append(servers, server.Server{
			Driver: other.Name, Identity: other.Identity(identity), NodeName: o.Node, Store: s, Log: log.With("driver", other.Name),
		})
	}
	return servers
}

func (o Options) injection(s *store.Store, log *slog.Logger) fault.Injection {
	return fault.Injection{Name: o.Fault, Store: s, Log: log, NodeName: o.Node, Zones: o.Zones}
}

func (o Options) aliases() []alias.Alias {
	if !o.StandIns {
		return nil
	}
	return alias.All()
}

func (o Options) socketOf(driver string) string {
	if driver == names.Driver {
		return o.Socket
	}
	return filepath.Join(filepath.Dir(o.Socket), driver+".sock")
}

type endpoint struct {
	server   server.Server
	listener net.Listener
}

type endpoints []endpoint

func listen(options Options, servers []server.Server) (endpoints, error) {
	var all endpoints
	for _, served := range servers {
		listener, err := server.Listen(options.socketOf(served.Driver))
		if err != nil {
			return nil, err
		}
		all = append(all, endpoint{served, listener})
	}
	return all, nil
}

func (all endpoints) serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, one := range all {
		group.Go(func() error { return one.server.Serve(ctx, one.listener) })
	}
	return group.Wait()
}
