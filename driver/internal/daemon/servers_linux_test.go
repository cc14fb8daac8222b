package daemon

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/driver/internal/inspection"
	"github.com/claimcheck/claimcheck/driver/internal/inspection/inspectiontest"
	"github.com/claimcheck/claimcheck/driver/internal/names"
	"github.com/claimcheck/claimcheck/driver/internal/server"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

var writer = &csi.VolumeCapability{
	AccessMode: &csi.VolumeCapability_AccessMode{Mode: csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER},
	AccessType: &csi.VolumeCapability_Mount{Mount: &csi.VolumeCapability_MountVolume{}},
}

// rig is a controller and the node "worker", under all of the driver's names. It mounts nothing.
type rig struct {
	*WithT
	ctx         context.Context
	connections map[string]*grpc.ClientConn
	inspect     *inspect.Client
}

func newRig(t *testing.T) rig {
	r := rig{WithT: NewWithT(t), ctx: t.Context(), connections: map[string]*grpc.ClientConn{}}
	// The test's own directory may be too long for a socket.
	sockets, err := os.MkdirTemp("", "csi")
	r.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { r.Expect(os.RemoveAll(sockets)).To(Succeed()) })
	options := Options{
		Socket: filepath.Join(sockets, "csi.sock"), Node: "worker",
		Zones: map[string]string{"worker": "a", "other": "b"}, VolumeLimit: 1, StandIns: true,
	}
	s, err := store.Open(r.ctx, t.TempDir())
	r.Expect(err).NotTo(HaveOccurred())
	log := slog.New(slog.DiscardHandler)
	servers, err := controllerServers(options, s, log)
	r.Expect(err).NotTo(HaveOccurred())
	nodes, err := nodeServers(options, s, nil, log)
	r.Expect(err).NotTo(HaveOccurred())
	for i := range servers {
		servers[i].Node = nodes[i].Node
		connection, err := server.Dial(options.socketOf(servers[i].Driver))
		r.Expect(err).NotTo(HaveOccurred())
		t.Cleanup(func() { r.Expect(connection.Close()).To(Succeed()) })
		r.connections[servers[i].Driver] = connection
	}
	listening, err := listen(options, servers)
	r.Expect(err).NotTo(HaveOccurred())
	stopped := make(chan error)
	go func() { stopped <- listening.serve(r.ctx) }()
	t.Cleanup(func() { r.Expect(<-stopped).To(Succeed()) })

	r.inspect = inspectiontest.Client(t, inspection.Handler(s, inspectiontest.Key))
	return r
}

func (r rig) controller(driver string) csi.ControllerClient {
	return csi.NewControllerClient(r.connections[driver])
}

func (r rig) create(driver string, request *csi.CreateVolumeRequest) *csi.Volume {
	request.VolumeCapabilities = []*csi.VolumeCapability{writer}
	response, err := r.controller(driver).CreateVolume(r.ctx, request)
	r.Expect(err).NotTo(HaveOccurred())
	return response.GetVolume()
}

func TestADelayWithholdsOneAnswer(t *testing.T) {
	r := newRig(t)
	r.Expect(r.inspect.Delay(r.ctx, "slow", "CreateVolumes", time.Hour)).To(MatchError(ContainSubstring("no method")))
	r.Expect(r.inspect.Delay(r.ctx, "slow", "CreateVolume", 0)).To(MatchError(ContainSubstring("positive")))
	r.Expect(r.inspect.Delay(r.ctx, "slow", "CreateVolume", time.Hour)).To(Succeed())

	impatient, giveUp := context.WithCancel(r.ctx)
	defer giveUp()
	answer := make(chan error, 1)
	go func() {
		_, err := r.controller(names.DriverGCE).CreateVolume(impatient, &csi.CreateVolumeRequest{Name: "slow", VolumeCapabilities: []*csi.VolumeCapability{writer}})
		answer <- err
	}()
	r.Eventually(r.inspect.Volumes, "30s").WithArguments(r.ctx).Should(ConsistOf(HaveField("BackingBytes", BeNumerically(">", 0))), "the work comes first")
	handle := r.create(names.DriverGCE, &csi.CreateVolumeRequest{Name: "slow", Parameters: map[string]string{"type": "pd-standard"}}).GetVolumeId()
	giveUp()
	r.Expect(status.Code(<-answer)).To(Equal(codes.Canceled))
	r.Eventually(r.inspect.Calls, "30s").WithArguments(r.ctx, handle).Should(HaveExactElements(HaveField("Code", "OK"), HaveField("Code", "Canceled")))

	const delay = 200 * time.Millisecond
	r.Expect(r.inspect.Delay(r.ctx, strings.Replace(handle, "claimcheck", "UNSPECIFIED", 1), "ControllerUnpublishVolume", delay)).To(Succeed())
	r.Expect(r.controller(names.DriverGCE).ControllerUnpublishVolume(r.ctx, &csi.ControllerUnpublishVolumeRequest{VolumeId: handle})).NotTo(BeNil())
	r.Expect(r.inspect.Calls(r.ctx, handle)).To(ContainElement(And(
		HaveField("Method", "ControllerUnpublishVolume"), HaveField("Code", "OK"), HaveField("Took", BeNumerically(">=", delay)))))
}

func TestANodeMustHaveAZoneIfOthersDo(t *testing.T) {
	options := Options{Node: "worker", Zones: map[string]string{"other": "a"}}
	NewWithT(t).Expect(nodeServers(options, nil, nil, nil)).Error().To(MatchError(ContainSubstring("no zone")))
}
