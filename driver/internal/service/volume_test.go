//go:build linux

package service_test

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

func capability(kind string, flags ...string) *csi.VolumeCapability {
	return &csi.VolumeCapability{
		AccessMode: &csi.VolumeCapability_AccessMode{Mode: csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER},
		AccessType: &csi.VolumeCapability_Mount{Mount: &csi.VolumeCapability_MountVolume{FsType: kind, MountFlags: flags}},
	}
}

// volume makes the calls of Kubernetes for one volume.
type volume struct {
	r          *rig
	id         string
	node       string
	capability *csi.VolumeCapability
}

func (r *rig) tryCreate(name string, size int64, parameters, secrets pairs) (*volume, error) {
	response, err := r.controller.CreateVolume(r.ctx, &csi.CreateVolumeRequest{
		Name: name, CapacityRange: &csi.CapacityRange{RequiredBytes: size}, Parameters: parameters, Secrets: secrets,
		VolumeCapabilities: []*csi.VolumeCapability{capability("")},
	})
	return &volume{r: r, id: response.GetVolume().GetVolumeId(), node: "a", capability: capability("", "discard")}, err
}

func (r *rig) create(size int64, parameters pairs) *volume {
	r.t.Helper()
	v, err := r.tryCreate(rand.Text(), size, parameters, goodSecret)
	r.Expect(err).NotTo(HaveOccurred())
	return v
}

func (v *volume) staging() string { return v.r.path(v.node + "-staging-" + v.id) }
func (v *volume) target() string  { return v.r.path(v.node + "-target-" + v.id) }

func (v *volume) storeID() store.ID {
	id, err := store.ParseID(v.id)
	v.r.Expect(err).NotTo(HaveOccurred())
	return id
}

func errorOf[T any](_ T, err error) error { return err }

func (v *volume) attach() error {
	return errorOf(v.r.controller.ControllerPublishVolume(v.r.ctx, &csi.ControllerPublishVolumeRequest{VolumeId: v.id, NodeId: v.node, VolumeCapability: v.capability}))
}

func (v *volume) detach() error {
	return errorOf(v.r.controller.ControllerUnpublishVolume(v.r.ctx, &csi.ControllerUnpublishVolumeRequest{VolumeId: v.id, NodeId: v.node}))
}

func (v *volume) delete() error {
	return errorOf(v.r.controller.DeleteVolume(v.r.ctx, &csi.DeleteVolumeRequest{VolumeId: v.id}))
}

func (v *volume) promise(size int64) error {
	return errorOf(v.r.controller.ControllerExpandVolume(v.r.ctx, &csi.ControllerExpandVolumeRequest{VolumeId: v.id, CapacityRange: &csi.CapacityRange{RequiredBytes: size}}))
}

func (v *volume) stage(secrets pairs) error {
	return errorOf(v.r.nodes[v.node].NodeStageVolume(v.r.ctx, &csi.NodeStageVolumeRequest{VolumeId: v.id, StagingTargetPath: v.staging(), VolumeCapability: v.capability, Secrets: secrets}))
}

func (v *volume) unstage() error {
	return errorOf(v.r.nodes[v.node].NodeUnstageVolume(v.r.ctx, &csi.NodeUnstageVolumeRequest{VolumeId: v.id, StagingTargetPath: v.staging()}))
}

func (v *volume) publish(target string, readOnly bool) error {
	return errorOf(v.r.nodes[v.node].NodePublishVolume(v.r.ctx, &csi.NodePublishVolumeRequest{VolumeId: v.id, StagingTargetPath: v.staging(), TargetPath: target, VolumeCapability: v.capability, Readonly: readOnly}))
}

func (v *volume) unpublish(target string) error {
	return errorOf(v.r.nodes[v.node].NodeUnpublishVolume(v.r.ctx, &csi.NodeUnpublishVolumeRequest{VolumeId: v.id, TargetPath: target}))
}

// expand sends as little as an old kubelet does.
func (v *volume) expand(path string, size int64, secrets pairs) error {
	return errorOf(v.r.nodes[v.node].NodeExpandVolume(v.r.ctx, &csi.NodeExpandVolumeRequest{VolumeId: v.id, VolumePath: path, CapacityRange: &csi.CapacityRange{RequiredBytes: size}, Secrets: secrets}))
}

// up and down make each call twice, since every call must be idempotent.
func (v *volume) up() *volume {
	v.r.t.Helper()
	v.twice(v.attach, func() error { return v.stage(goodSecret) }, func() error { return v.publish(v.target(), false) })
	return v
}

func (v *volume) down() {
	v.r.t.Helper()
	v.twice(func() error { return v.unpublish(v.target()) }, v.unstage, v.detach)
}

func (v *volume) twice(calls ...func() error) {
	v.r.t.Helper()
	for _, call := range calls {
		v.r.Expect(call()).To(Succeed())
		v.r.Expect(call()).To(Succeed())
	}
}

func (v *volume) write() []byte {
	data := []byte(rand.Text())
	v.r.Expect(writeSynced(v.dataFile(v.target()), data)).To(Succeed())
	return data
}

func (v *volume) read() ([]byte, error) { return readData(v.dataFile(v.target())) }

func (v *volume) size() int64 {
	if v.capability.GetBlock() != nil {
		return v.r.deviceBytes(v.target())
	}
	var stat unix.Statfs_t
	v.r.Expect(unix.Statfs(v.staging(), &stat)).To(Succeed())
	return int64(stat.Blocks) * stat.Bsize
}

func about(size int64) OmegaMatcher { return BeNumerically("~", size-8*mib, 8*mib) }

func blockCapability() *csi.VolumeCapability {
	block := capability("")
	block.AccessType = &csi.VolumeCapability_Block{Block: &csi.VolumeCapability_BlockVolume{}}
	return block
}

// kind is a way to make and use a volume.
type kind struct {
	name       string
	parameters pairs
	filesystem string
	block      bool
}

var (
	plainXFS       = kind{name: "xfs", filesystem: "xfs"}
	plainBlock     = kind{name: "block", block: true}
	encryptedBlock = kind{name: "encrypted block", parameters: encrypted, block: true}
	everyKind      = []kind{
		plainXFS, {name: "ext4", filesystem: "ext4"}, {name: "encrypted xfs", parameters: encrypted, filesystem: "xfs"},
		plainBlock, encryptedBlock,
	}
)

func (k kind) capability() *csi.VolumeCapability {
	if k.block {
		return blockCapability()
	}
	return capability(k.filesystem)
}

// forKinds runs a test once for each kind, on a rig of its own.
func forKinds(t *testing.T, kinds []kind, test func(*rig, kind)) {
	needLoopDevices(t)
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			r := startRig(t)
			if k.parameters["encrypted"] == "true" {
				r.startHelper()
			}
			test(r, k)
		})
	}
}

func (r *rig) tryKind(k kind, name string, size int64, source *csi.VolumeContentSource) (*volume, error) {
	response, err := r.controller.CreateVolume(r.ctx, &csi.CreateVolumeRequest{
		Name: name, CapacityRange: &csi.CapacityRange{RequiredBytes: size}, Parameters: k.parameters, Secrets: goodSecret,
		VolumeCapabilities: []*csi.VolumeCapability{k.capability()}, VolumeContentSource: source,
	})
	return &volume{r: r, id: response.GetVolume().GetVolumeId(), node: "a", capability: k.capability()}, err
}

func (r *rig) createKind(k kind, size int64, source *csi.VolumeContentSource) *volume {
	r.t.Helper()
	name := rand.Text()
	first, err := r.tryKind(k, name, size, source)
	r.Expect(err).NotTo(HaveOccurred())
	again, err := r.tryKind(k, name, size, source)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(again.id).To(Equal(first.id))
	return first
}

// reader is the same volume, as one of several nodes that read it.
func (v *volume) reader(node string) *volume {
	shared := &csi.VolumeCapability{
		AccessType: v.capability.GetAccessType(),
		AccessMode: &csi.VolumeCapability_AccessMode{Mode: csi.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY},
	}
	return &volume{r: v.r, id: v.id, node: node, capability: shared}
}

func (v *volume) stats(path string) ([]*csi.VolumeUsage, error) {
	response, err := v.r.nodes[v.node].NodeGetVolumeStats(v.r.ctx, &csi.NodeGetVolumeStatsRequest{VolumeId: v.id, VolumePath: path})
	return response.GetUsage(), err
}

func (v *volume) remove() {
	v.r.t.Helper()
	v.down()
	v.twice(v.delete)
}

// dataFile is where write and read keep their data under a publish path.
func (v *volume) dataFile(target string) string {
	if v.capability.GetBlock() != nil {
		return target
	}
	return filepath.Join(target, "data")
}

// writeSynced writes in place, as one must on a device.
func writeSynced(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

func readData(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data := make([]byte, len(rand.Text()))
	_, err = io.ReadFull(file, data)
	return data, errors.Join(err, file.Close())
}

func (r *rig) deviceBytes(path string) int64 {
	file, err := os.Open(path)
	r.Expect(err).NotTo(HaveOccurred())
	size, err := file.Seek(0, io.SeekEnd)
	r.Expect(errors.Join(err, file.Close())).To(Succeed())
	return size
}
