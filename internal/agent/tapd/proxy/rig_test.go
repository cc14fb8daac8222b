package proxy_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/claimcheck/claimcheck/internal/agent/tapd/proxy"
	"github.com/claimcheck/claimcheck/internal/agent/tapd/record"
	"github.com/claimcheck/claimcheck/internal/tap"
)

const key = tap.Key("the cluster's key")

// rig is a driver, and a proxy in front of it. The driver also serves gRPC's health service, which the proxy does not know.
type rig struct {
	csi.UnimplementedNodeServer
	publish      func(context.Context, *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error)
	calls, kills atomic.Int32
	health       *health.Server

	dir            string
	node           proxy.Node
	direct, tapped *grpc.ClientConn
}

func (r *rig) NodePublishVolume(ctx context.Context, request *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	if r.calls.Add(1); r.publish != nil {
		return r.publish(ctx, request)
	}
	return &csi.NodePublishVolumeResponse{}, nil
}

type farSide struct {
	*grpc.ClientConn
	kills *atomic.Int32
}

func (farSide) Name() string { return "driver.example" }

func (farSide) AwaitNoticed(context.Context) {}

func (f farSide) Kill(context.Context) error {
	f.kills.Add(1)
	return nil
}

func newRig(t testing.TB) *rig {
	g := NewWithT(t)
	// A test's own folder may be too long a path for a socket.
	dir, err := os.MkdirTemp("", "tap")
	g.Expect(err).To(Succeed())
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	serve := func(server *grpc.Server, name string) *grpc.ClientConn {
		listener, err := net.Listen("unix", filepath.Join(dir, name))
		g.Expect(err).To(Succeed())
		go func() { _ = server.Serve(listener) }()
		conn, err := grpc.NewClient("unix:"+listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
		g.Expect(err).To(Succeed())
		t.Cleanup(func() {
			_ = conn.Close()
			server.Stop()
		})
		return conn
	}
	r, driver := &rig{dir: dir, health: health.NewServer(), node: proxy.Node{Name: "worker", Key: key, Rules: &proxy.Rules{}}}, grpc.NewServer()
	r.node.Record, err = record.Open(dir, record.Bound)
	g.Expect(err).To(Succeed())
	csi.RegisterNodeServer(driver, r)
	grpc_health_v1.RegisterHealthServer(driver, r.health)
	r.direct = serve(driver, "driver")
	r.tapped = serve(proxy.Proxy{Node: r.node, Driver: farSide{r.direct, &r.kills}}.Server(), "tap")
	return r
}

func (r *rig) call(ctx context.Context, volume string) error {
	_, err := csi.NewNodeClient(r.tapped).NodePublishVolume(ctx, &csi.NodePublishVolumeRequest{VolumeId: volume})
	return err
}

func (r *rig) recorded() []tap.Call {
	return r.node.Record.Find(tap.Query{Subjects: tap.Subjects{IDs: []string{"ours"}}}).Calls
}
