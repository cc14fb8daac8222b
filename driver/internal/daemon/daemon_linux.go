package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/claimcheck/claimcheck/driver/internal/annotator"
	"github.com/claimcheck/claimcheck/driver/internal/attacher"
	"github.com/claimcheck/claimcheck/driver/internal/inspection"
	"github.com/claimcheck/claimcheck/driver/internal/luks"
	"github.com/claimcheck/claimcheck/driver/internal/release"
	"github.com/claimcheck/claimcheck/driver/internal/server"
	"github.com/claimcheck/claimcheck/driver/internal/store"
	"github.com/claimcheck/claimcheck/driver/internal/wire"
)

const releaseTimeout = 30 * time.Second

// Controller runs the controller service, the attacher, the annotator and the inspection endpoint.
func Controller(ctx context.Context, options Options) error {
	config, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	config.QPS, config.Burst = 200, 400
	cluster, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	s, err := store.Open(ctx, options.Store)
	if err != nil {
		return err
	}
	log := newLog()
	servers, err := controllerServers(options, s, log)
	if err != nil {
		return err
	}
	listening, err := listen(options, servers)
	if err != nil {
		return err
	}
	// The attacher calls over the sockets like any sidecar, so that its calls are recorded.
	drivers := attacher.Drivers{}
	for i, served := range servers {
		address := options.socketOf(served.Driver)
		if i < len(options.AttachAddresses) {
			address = options.AttachAddresses[i]
		}
		self, err := server.Dial(address)
		if err != nil {
			return err
		}
		defer func() { _ = self.Close() }()
		drivers[served.Driver] = csi.NewControllerClient(self)
	}

	log.Info("serving the controller", "socket", options.Socket, "devices", s.TagPrefix()+"*", "fault", options.Fault)
	key := os.Getenv(wire.KeyVariable)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return listening.serve(ctx) })
	group.Go(func() error { return attacher.Run(ctx, cluster, drivers, log.With("part", "attacher")) })
	group.Go(func() error { return annotator.Run(ctx, cluster, s, log.With("part", "annotator")) })
	group.Go(func() error { return options.injection(s, log).Meddle(ctx, cluster, servers[0].Controller) })
	group.Go(func() error { return serveHTTP(ctx, options.InspectAddress, inspection.Handler(s, key)) })
	return group.Wait()
}

// Node runs the node service.
func Node(ctx context.Context, options Options) error {
	if options.Node == "" {
		return errors.New("--node must name this node")
	}
	s, err := store.Open(ctx, options.Store)
	if err != nil {
		return err
	}
	crypt, log := luks.Detect(luks.HelperDir), newLog()
	servers, err := nodeServers(options, s, crypt, log)
	if err != nil {
		return err
	}
	listening, err := listen(options, servers)
	if err != nil {
		return err
	}
	log.Info("serving the node", "node", options.Node, "socket", options.Socket, "encryption", crypt.Name(), "fault", options.Fault)
	return listening.serve(ctx)
}

// CryptHelper replaces this process with the daemon of the userspace encryption backend.
func CryptHelper(context.Context, Options) error {
	command := luks.HelperCommand(luks.HelperDir)
	program, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	// qemu can crash when Release cuts off an export, and a core file would hold its keys.
	if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}); err != nil {
		return err
	}
	return syscall.Exec(program, command, os.Environ())
}

// Release gives back this node's mounts and devices.
func Release(ctx context.Context, options Options) error {
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	return release.Run(ctx, options.Store)
}

// EncryptionBackend names the backend that the node service would use.
func EncryptionBackend() (string, error) { return luks.Detect(luks.HelperDir).Name(), nil }

func serveHTTP(ctx context.Context, address string, handler http.Handler) error {
	httpServer := &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = httpServer.Close() })()
	if err := httpServer.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func newLog() *slog.Logger { return slog.New(slog.NewTextHandler(os.Stderr, nil)) }
