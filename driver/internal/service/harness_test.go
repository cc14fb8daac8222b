//go:build linux

package service_test

import (
	"context"
	"crypto/rand"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/device"
	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/luks"
	"github.com/claimcheck/claimcheck/driver/internal/release"
	"github.com/claimcheck/claimcheck/driver/internal/server"
	"github.com/claimcheck/claimcheck/driver/internal/service"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

const (
	mib = 1 << 20
	gib = 1 << 30
)

type pairs = map[string]string

var (
	goodSecret  = pairs{"username": "user-" + rand.Text(), "password": "pass\n" + rand.Text()}
	wrongSecret = pairs{"username": goodSecret["username"], "password": "other-" + rand.Text()}
	encrypted   = pairs{"encrypted": "true"}
	checked     = pairs{"backendCheck": "true"}
)

// rig is a controller and two nodes on one store, each behind a real socket.
type rig struct {
	*WithT
	t          *testing.T
	ctx        context.Context
	dir        string
	store      *store.Store
	log        *gbytes.Buffer
	helper     *exec.Cmd
	controller csi.ControllerClient
	groups     csi.GroupControllerClient
	nodes      map[string]csi.NodeClient
	// These two take effect in serve.
	zones pairs
	limit int
}

func newRig(t *testing.T) *rig {
	// Not t.TempDir, whose long names overflow a socket's path.
	dir, err := os.MkdirTemp("", "driver-")
	r := &rig{WithT: NewWithT(t), t: t, ctx: t.Context(), dir: dir, log: gbytes.NewBuffer(), nodes: map[string]csi.NodeClient{}}
	r.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(r.cleanUp)
	r.SetDefaultEventuallyTimeout(10 * time.Second)
	for _, name := range []string{"store", "crypt"} {
		r.Expect(os.Mkdir(r.path(name), 0o700)).To(Succeed())
	}
	return r
}

func startRig(t *testing.T) *rig { return newRig(t).start() }

func (r *rig) start() *rig {
	var err error
	r.store, err = store.Open(r.ctx, r.path("store"))
	r.Expect(err).NotTo(HaveOccurred())
	r.serve("a")
	r.serve("b")
	return r
}

// serve starts a node, or replaces it with one that remembers nothing.
func (r *rig) serve(name string) {
	node, err := service.NewNode(name, r.store, luks.NewUserspace(r.path("crypt")))
	r.Expect(err).NotTo(HaveOccurred())
	identity, controller := service.NewIdentity(), service.NewController(r.store)
	identity.Topology, controller.Zones, node.Zone = len(r.zones) > 0, r.zones, r.zones[name]
	controller.VolumeLimit, node.VolumeLimit = r.limit, r.limit
	listener, err := server.Listen(r.path(name + ".sock"))
	r.Expect(err).NotTo(HaveOccurred())
	services := server.Server{
		Identity: identity, Controller: controller, Groups: service.NewGroups(r.store), Node: node, NodeName: name,
		Store: r.store, Log: slog.New(slog.NewTextHandler(r.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	stopped := make(chan error)
	go func() { stopped <- services.Serve(r.ctx, listener) }()
	conn, err := server.Dial(r.path(name + ".sock"))
	r.Expect(err).NotTo(HaveOccurred())
	r.t.Cleanup(func() {
		r.Expect(conn.Close()).To(Succeed())
		r.Expect(<-stopped).To(Succeed())
	})
	r.controller, r.groups, r.nodes[name] = csi.NewControllerClient(conn), csi.NewGroupControllerClient(conn), csi.NewNodeClient(conn)
}

func (r *rig) startHelper() {
	needPrograms(r.t, "cryptsetup", "qemu-storage-daemon")
	if _, err := os.Stat("/dev/fuse"); err != nil {
		r.t.Skipf("needs FUSE: %v", err)
	}
	command := luks.HelperCommand(r.path("crypt"))
	r.helper = exec.Command(command[0], command[1:]...)
	r.helper.Stderr = r.log
	r.helper.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	r.Expect(r.helper.Start()).To(Succeed())
}

func (r *rig) killHelper() {
	if r.helper != nil {
		_ = r.helper.Process.Kill()
		_ = r.helper.Wait()
		r.helper = nil
	}
}

func (r *rig) cleanUp() {
	if r.t.Failed() {
		r.t.Logf("the driver's log:\n%s", r.log.Contents())
	}
	err := release.Run(context.Background(), r.path("store"))
	r.killHelper()
	for _, path := range r.mounts() {
		r.Expect(filesystem.Abandon(path)).To(Succeed())
	}
	r.Expect(os.RemoveAll(r.dir)).To(Succeed())
	r.Expect(err).NotTo(HaveOccurred())
}

func needLoopDevices(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root, to attach loop devices and mount them")
	}
	control, err := os.OpenFile("/dev/loop-control", os.O_RDWR, 0)
	if err != nil {
		t.Skipf("needs loop devices: %v", err)
	}
	_ = control.Close()
	needPrograms(t, "mkfs.xfs", "xfs_growfs", "mkfs.ext4")
}

func needPrograms(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
	}
}

func (r *rig) path(elements ...string) string {
	return filepath.Join(append([]string{r.dir}, elements...)...)
}

func (r *rig) mounts() (paths []string) {
	mounts, err := filesystem.Mounts()
	r.Expect(err).NotTo(HaveOccurred())
	for _, mounted := range mounts {
		if strings.HasPrefix(mounted.Path, r.dir+"/") {
			paths = append(paths, mounted.Path)
		}
	}
	return paths
}

// backingFile is empty for a free loop device.
func backingFile(name string) string {
	path, _ := device.Attribute(name, "loop/backing_file")
	return path
}

func (r *rig) loops() (found []string) {
	names, err := device.Names("loop")
	r.Expect(err).NotTo(HaveOccurred())
	for _, name := range names {
		if strings.Contains(backingFile(name), r.store.TagPrefix()) {
			found = append(found, name)
		}
	}
	// Views and the kubelet's devices lie on top of those.
	for _, name := range names {
		if file := backingFile(name); !slices.Contains(found, name) && (slices.Contains(found, filepath.Base(file)) || strings.HasPrefix(file, r.dir+"/")) {
			found = append(found, name)
		}
	}
	return found
}

func (r *rig) expectNothingLeft() {
	r.t.Helper()
	r.Expect(r.mounts()).To(BeEmpty())
	r.Expect(r.loops()).To(BeEmpty())
	for _, pattern := range []string{"store/volumes/*", "store/images/*", "store/snapshots/*", "store/tmp/*", "crypt/claimcheck-*"} {
		r.Expect(filepath.Glob(r.path(pattern))).To(BeEmpty())
	}
}

func (r *rig) expectNoSecretsWritten() {
	r.t.Helper()
	written := string(r.log.Contents())
	r.Expect(written).To(ContainSubstring("NodeExpandVolume"))
	r.Expect(filepath.WalkDir(r.path("store"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) == ".img" {
			return err
		}
		data, err := os.ReadFile(path)
		written += string(data)
		return err
	})).To(Succeed())
	for _, value := range []string{goodSecret["username"], goodSecret["password"], wrongSecret["password"]} {
		// The random end of each, which no quoting changes.
		r.Expect(written).NotTo(ContainSubstring(value[len(value)-20:]))
	}
}

func failWith(code codes.Code, phrase string) OmegaMatcher {
	return And(WithTransform(status.Code, Equal(code)), MatchError(ContainSubstring(phrase)))
}
