package tapd

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/claimcheck/claimcheck/internal/agent/tapd/fitting"
	"github.com/claimcheck/claimcheck/internal/agent/tapd/proxy"
	"github.com/claimcheck/claimcheck/internal/agent/tapd/record"
	"github.com/claimcheck/claimcheck/internal/tap"
)

type identity struct {
	csi.UnimplementedIdentityServer
	version string
}

func (i identity) GetPluginInfo(context.Context, *csi.GetPluginInfoRequest) (*csi.GetPluginInfoResponse, error) {
	return &csi.GetPluginInfoResponse{Name: "driver.example", VendorVersion: i.version}, nil
}

func TestATapFollowsItsDriverThroughARestartAndGoesWithItsPod(t *testing.T) {
	g, bundles := NewWithT(t), t.TempDir()
	g.SetDefaultEventuallyTimeout(time.Minute)
	path := filepath.Join(t.TempDir(), strings.Repeat("long", 30), "csi.sock")
	config := fmt.Sprintf(`{"process": {"env": [%q]}, "mounts": [{"destination": "/", "source": "/wrong"}, {"destination": "/csi", "source": %q}]}`,
		fitting.Variable+`={"sockets":["/csi/csi.sock"]}`, filepath.Dir(path))
	g.Expect(os.Mkdir(filepath.Dir(path), 0o755)).To(Succeed())
	g.Expect(os.Mkdir(filepath.Join(bundles, "sidecar"), 0o755)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(bundles, "sidecar", "config.json"), []byte(config), 0o644)).To(Succeed())
	calls, err := record.Open(t.TempDir(), record.Bound)
	g.Expect(err).To(Succeed())
	all := newSockets(proxy.Node{Record: calls, Rules: &proxy.Rules{}}, bundles)

	startDriver := func(version string) *grpc.Server {
		server := grpc.NewServer()
		csi.RegisterIdentityServer(server, identity{version: version})
		g.Expect(shortly(path, func(short string) error {
			_ = os.Remove(short)
			listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: short})
			if err == nil {
				listener.SetUnlinkOnClose(false)
				go func() { _ = server.Serve(listener) }()
			}
			return err
		})).To(Succeed())
		return server
	}
	connections := 0
	sidecar, err := grpc.NewClient("passthrough:///localhost", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			connections++
			return dial(ctx, path+tap.Suffix)
		}))
	g.Expect(err).To(Succeed())
	defer func() { _ = sidecar.Close() }()
	newCaller := func() error {
		conn, err := dial(t.Context(), path+tap.Suffix)
		if err != nil {
			return err
		}
		return conn.Close()
	}

	g.Expect(all.update()).To(HaveKey(path))
	for _, version := range []string{"first", "second"} {
		g.Eventually(newCaller).ShouldNot(Succeed(), "without the driver there should be no tap to connect to")
		driver := startDriver(version)
		g.Eventually(newCaller).Should(Succeed())
		g.Expect(csi.NewIdentityClient(sidecar).GetPluginInfo(t.Context(), &csi.GetPluginInfoRequest{})).To(HaveField("VendorVersion", version))
		g.Expect(all.update()[path].pid.Load()).To(BeEquivalentTo(os.Getpid()))
		driver.Stop()
	}
	g.Expect(connections).To(Equal(1))

	g.Expect(os.RemoveAll(filepath.Join(bundles, "sidecar"))).To(Succeed())
	g.Eventually(all.update).Should(BeEmpty())
}

func TestOnlyTheKeyAdmits(t *testing.T) {
	for _, c := range []struct {
		key, given string
		want       int
	}{{"right", "right", http.StatusOK}, {"right", "wrong", http.StatusForbidden}, {"", "", http.StatusForbidden}} {
		request, answer := httptest.NewRequest(http.MethodPost, "/"+tap.SocketsPath, strings.NewReader("{}")), httptest.NewRecorder()
		request.Header.Set(tap.KeyHeader, c.given)
		newSockets(proxy.Node{Key: tap.Key(c.key)}, t.TempDir()).api().ServeHTTP(answer, request)
		NewWithT(t).Expect(answer.Code).To(Equal(c.want))
	}
}
