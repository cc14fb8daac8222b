//go:build linux

package fault

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/driver/internal/luks"
	"github.com/claimcheck/claimcheck/driver/internal/release"
	"github.com/claimcheck/claimcheck/driver/internal/server"
	"github.com/claimcheck/claimcheck/driver/internal/service"
	"github.com/claimcheck/claimcheck/driver/internal/store"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

const (
	small = 64 << 20
	large = 256 << 20
)

func TestMain(m *testing.M) { testkit.RunWithOwnMounts(m) }

type pairs = map[string]string

var (
	zones       = pairs{"a": "zone-a", "b": "zone-b"}
	goodSecret  = pairs{"username": "user", "password": rand.Text()}
	wrongSecret = pairs{"username": "user", "password": rand.Text()}
)

// rig is the real services of a controller and two nodes, with one fault or none.
type rig struct {
	*WithT
	t          *testing.T
	ctx        context.Context
	fault, dir string
	store      *store.Store
	log        *gbytes.Buffer
	helper     *exec.Cmd
	controller csi.ControllerClient
	nodes      map[string]csi.NodeClient
	volumes    []*volume
}

func newRig(t *testing.T, fault string) *rig {
	// Not t.TempDir, whose long names overflow a socket's path.
	dir, err := os.MkdirTemp("", "fault-")
	r := &rig{WithT: NewWithT(t), t: t, ctx: t.Context(), fault: fault, dir: dir, log: gbytes.NewBuffer(), nodes: map[string]csi.NodeClient{}}
	r.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		err := release.Run(context.Background(), r.path("store"))
		if r.helper != nil {
			_ = r.helper.Process.Kill()
			_ = r.helper.Wait()
		}
		r.Expect(err).NotTo(HaveOccurred())
		r.Expect(os.RemoveAll(dir)).To(Succeed())
	})
	for _, name := range []string{"store", "crypt"} {
		r.Expect(os.Mkdir(r.path(name), 0o700)).To(Succeed())
	}
	r.store, err = store.Open(r.ctx, r.path("store"))
	r.Expect(err).NotTo(HaveOccurred())
	r.restart()
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) restart() {
	for name, zone := range zones {
		node, err := service.NewNode(name, r.store, luks.NewUserspace(r.path("crypt")))
		r.Expect(err).NotTo(HaveOccurred())
		controller := service.NewController(r.store)
		node.Zone, controller.Zones = zone, zones
		injection := Injection{Name: r.fault, Store: r.store, Log: slog.New(slog.NewTextHandler(r.log, nil)), Zones: zones}
		services := server.Server{
			Identity: service.NewIdentity(), Controller: injection.Controller(controller), Node: injection.Node(node),
			NodeName: name, Store: r.store, Log: injection.Log,
		}
		listener, err := server.Listen(r.path(name + ".sock"))
		r.Expect(err).NotTo(HaveOccurred())
		connection, err := server.Dial(r.path(name + ".sock"))
		r.Expect(err).NotTo(HaveOccurred())
		stopped := make(chan error)
		go func() { stopped <- services.Serve(r.ctx, listener) }()
		r.t.Cleanup(func() {
			r.Expect(connection.Close()).To(Succeed())
			r.Expect(<-stopped).To(Succeed())
		})
		r.controller, r.nodes[name] = csi.NewControllerClient(connection), csi.NewNodeClient(connection)
	}
}

func (r *rig) need(device string, programs ...string) {
	file, err := os.OpenFile(device, os.O_RDWR, 0)
	if err != nil || os.Geteuid() != 0 {
		r.t.Skipf("needs root and %s: %v", device, err)
	}
	r.Expect(file.Close()).To(Succeed())
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			r.t.Skipf("needs %s", program)
		}
	}
}

func (r *rig) startCryptHelper() {
	r.need("/dev/fuse", "cryptsetup", "qemu-storage-daemon")
	command := luks.HelperCommand(r.path("crypt"))
	helper := exec.Command(command[0], command[1:]...)
	helper.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	r.Expect(helper.Start()).To(Succeed())
	r.helper = helper
}

// volume makes the calls of Kubernetes for one volume.
type volume struct {
	*rig
	created    *csi.Volume
	id, node   string
	capability *csi.VolumeCapability
	readOnly   bool
}

type option func(*csi.CreateVolumeRequest)

func parameter(name string) option {
	return func(req *csi.CreateVolumeRequest) { req.Parameters[name] = "true" }
}

func sized(bytes int64) option {
	return func(req *csi.CreateVolumeRequest) { req.CapacityRange.RequiredBytes = bytes }
}

func raw(req *csi.CreateVolumeRequest) {
	req.VolumeCapabilities[0].AccessType = &csi.VolumeCapability_Block{Block: &csi.VolumeCapability_BlockVolume{}}
}

func mountFlag(flag string) option {
	return func(req *csi.CreateVolumeRequest) { req.VolumeCapabilities[0].GetMount().MountFlags = []string{flag} }
}

func (r *rig) create(options ...option) *volume {
	capability := &csi.VolumeCapability{
		AccessMode: &csi.VolumeCapability_AccessMode{Mode: csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER},
		AccessType: &csi.VolumeCapability_Mount{Mount: &csi.VolumeCapability_MountVolume{}},
	}
	request := &csi.CreateVolumeRequest{
		Name: rand.Text(), CapacityRange: &csi.CapacityRange{RequiredBytes: small}, Parameters: pairs{}, Secrets: goodSecret,
		VolumeCapabilities: []*csi.VolumeCapability{capability},
	}
	for _, apply := range options {
		apply(request)
	}
	response, err := r.controller.CreateVolume(r.ctx, request)
	r.Expect(err).NotTo(HaveOccurred())
	created := response.GetVolume()
	r.Expect(created.GetContentSource().String()).To(Equal(request.GetVolumeContentSource().String()))
	r.Expect(created.GetCapacityBytes()).To(Equal(request.GetCapacityRange().GetRequiredBytes()))
	v := &volume{rig: r, created: created, id: created.GetVolumeId(), node: "a", capability: capability}
	r.volumes = append(r.volumes, v)
	return v
}

func (v *volume) staging() string { return v.path(v.node + "-staging-" + v.id) }
func (v *volume) target() string  { return v.path(v.node + "-target-" + v.id) }

func (v *volume) attach() error {
	_, err := v.controller.ControllerPublishVolume(v.ctx, &csi.ControllerPublishVolumeRequest{VolumeId: v.id, NodeId: v.node, VolumeCapability: v.capability, Readonly: v.readOnly})
	return err
}

func (v *volume) mount() error {
	v.need("/dev/loop-control", "mkfs.xfs", "xfs_growfs")
	v.Expect(os.MkdirAll(v.staging(), 0o700)).To(Succeed())
	_, err := v.nodes[v.node].NodeStageVolume(v.ctx, &csi.NodeStageVolumeRequest{
		VolumeId: v.id, StagingTargetPath: v.staging(), VolumeCapability: v.capability, Secrets: goodSecret,
	})
	if err == nil {
		_, err = v.nodes[v.node].NodePublishVolume(v.ctx, &csi.NodePublishVolumeRequest{
			VolumeId: v.id, StagingTargetPath: v.staging(), TargetPath: v.target(), VolumeCapability: v.capability, Readonly: v.readOnly,
		})
	}
	return err
}

func (v *volume) up() *volume {
	v.Expect(v.attach()).To(Succeed())
	v.Expect(v.mount()).To(Succeed())
	return v
}

func (v *volume) down() *volume {
	v.Expect(v.nodes[v.node].NodeUnpublishVolume(v.ctx, &csi.NodeUnpublishVolumeRequest{VolumeId: v.id, TargetPath: v.target()})).NotTo(BeNil())
	v.Expect(v.nodes[v.node].NodeUnstageVolume(v.ctx, &csi.NodeUnstageVolumeRequest{VolumeId: v.id, StagingTargetPath: v.staging()})).NotTo(BeNil())
	v.Expect(v.controller.ControllerUnpublishVolume(v.ctx, &csi.ControllerUnpublishVolumeRequest{VolumeId: v.id, NodeId: v.node})).NotTo(BeNil())
	return v
}

func (v *volume) delete() {
	v.Expect(v.controller.DeleteVolume(v.ctx, &csi.DeleteVolumeRequest{VolumeId: v.id})).NotTo(BeNil())
}

func (v *volume) expand(secrets pairs) error {
	size := &csi.CapacityRange{RequiredBytes: large}
	v.Expect(v.controller.ControllerExpandVolume(v.ctx, &csi.ControllerExpandVolumeRequest{VolumeId: v.id, CapacityRange: size})).NotTo(BeNil())
	response, err := v.nodes[v.node].NodeExpandVolume(v.ctx, &csi.NodeExpandVolumeRequest{VolumeId: v.id, VolumePath: v.target(), CapacityRange: size, Secrets: secrets})
	if err == nil {
		v.Expect(response.GetCapacityBytes()).To(BeEquivalentTo(large))
	}
	return err
}

func (v *volume) stats() unix.Statfs_t {
	var stat unix.Statfs_t
	v.Expect(unix.Statfs(v.target(), &stat)).To(Succeed())
	return stat
}

// isSmall measures what a pod would see.
func (v *volume) isSmall() bool {
	if v.capability.GetBlock() == nil {
		stat := v.stats()
		return int64(stat.Blocks)*stat.Bsize <= small
	}
	device, err := os.Open(v.target())
	v.Expect(err).NotTo(HaveOccurred())
	defer func() { v.Expect(device.Close()).To(Succeed()) }()
	size, err := device.Seek(0, io.SeekEnd)
	v.Expect(err).NotTo(HaveOccurred())
	return size <= small
}

func (v *volume) write(name string) *volume {
	v.Expect(os.WriteFile(filepath.Join(v.target(), name), make([]byte, 1<<20), 0o600)).To(Succeed())
	return v
}

func (v *volume) has(name string) bool {
	entries, err := os.ReadDir(v.target())
	v.Expect(err).NotTo(HaveOccurred())
	for _, entry := range entries {
		if entry.Name() == name {
			return true
		}
	}
	return false
}

// snapshot returns the snapshot's ID, and the option that restores it.
func (v *volume) snapshot() (string, option) {
	response, err := v.controller.CreateSnapshot(v.ctx, &csi.CreateSnapshotRequest{Name: rand.Text(), SourceVolumeId: v.id})
	v.Expect(err).NotTo(HaveOccurred())
	id := response.GetSnapshot().GetSnapshotId()
	return id, func(req *csi.CreateVolumeRequest) {
		req.VolumeContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Snapshot{Snapshot: &csi.VolumeContentSource_SnapshotSource{SnapshotId: id}}}
	}
}

func (v *volume) cloned(req *csi.CreateVolumeRequest) {
	req.VolumeContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Volume{Volume: &csi.VolumeContentSource_VolumeSource{VolumeId: v.id}}}
}
