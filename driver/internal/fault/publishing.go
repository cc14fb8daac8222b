//go:build linux

package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/names"
)

// These faults mount too much, too little, or the wrong thing.

// ownFolder is the driver's on a node.
const ownFolder = "/var/lib/kubelet/plugins/" + names.Driver

// leaveMount makes a folder for each volume's keys, and never takes it down.
func leaveMount(inner csi.NodeServer) csi.NodeServer {
	return nodeHooks{NodeServer: inner, stage: func(ctx context.Context, req *csi.NodeStageVolumeRequest) error {
		if _, err := inner.NodeStageVolume(ctx, req); err != nil {
			return err
		}
		return mountScratch(filepath.Join(ownFolder, "keys", req.GetVolumeId()))
	}}
}

func mountScratch(path string) error {
	if err := os.MkdirAll(path, 0o750); err != nil || isMounted(path) {
		return err
	}
	return unix.Mount("scratch", path, "tmpfs", 0, "size=32m")
}

// targetsOf lists the places on this node at which a volume is published.
func (i Injection) targetsOf(volumeID string) []string {
	if volume := stateOf(i.Store, volumeID); volume != nil && volume.Stages[i.NodeName] != nil {
		return volume.Stages[i.NodeName].Targets
	}
	return nil
}

func (i Injection) unpublishAll(inner csi.NodeServer) csi.NodeServer {
	return nodeHooks{NodeServer: inner, unpublish: func(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) (err error) {
		for _, target := range i.targetsOf(req.GetVolumeId()) {
			err = errors.Join(err, filesystem.Unmount(target))
		}
		return errors.Join(err, unpublishAnything(inner)(ctx, req))
	}}
}

// publishInstead puts something else than a filesystem volume at its target, when it applies.
func publishInstead(inner csi.NodeServer, applies func(*csi.NodePublishVolumeRequest) bool, instead func(target string) error) csi.NodeServer {
	return nodeHooks{NodeServer: inner, unpublish: unpublishAnything(inner), publish: func(ctx context.Context, req *csi.NodePublishVolumeRequest) error {
		if req.GetVolumeCapability().GetMount() != nil && applies(req) {
			return instead(req.GetTargetPath())
		}
		return errorOf(inner.NodePublishVolume(ctx, req))
	}}
}

func hasManyWriters(req *csi.NodePublishVolumeRequest) bool {
	return req.GetVolumeCapability().GetAccessMode().GetMode() == csi.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER
}

func (i Injection) publishedElsewhere(req *csi.NodePublishVolumeRequest) bool {
	targets := i.targetsOf(req.GetVolumeId())
	return len(targets) > 0 && !slices.Contains(targets, req.GetTargetPath())
}

func (i Injection) beganOnAnotherNode(req *csi.NodePublishVolumeRequest) bool {
	calls, _ := i.Store.Calls(req.GetVolumeId())
	for _, call := range calls {
		if call.Method == "NodeStageVolume" {
			return call.Node != i.NodeName
		}
	}
	return false
}

// remountReadOnly forgets MS_BIND, and so changes the filesystem and not the mount.
func remountReadOnly(req *csi.NodePublishVolumeRequest) error {
	if !req.GetReadonly() || req.GetStagingTargetPath() == "" {
		return nil
	}
	return unix.Mount("", req.GetTargetPath(), "", unix.MS_REMOUNT|unix.MS_RDONLY, "")
}

// shareInline keeps an inline volume's folder by its pod.
func shareInline(inner csi.NodeServer) csi.NodeServer {
	var first sync.Map
	hooks := afterPublish(inner, func(req *csi.NodePublishVolumeRequest) error {
		if req.GetStagingTargetPath() != "" || req.GetReadonly() {
			return nil
		}
		if earlier, found := first.LoadOrStore(req.GetVolumeContext()["csi.storage.k8s.io/pod.uid"], req.GetTargetPath()); found && earlier != req.GetTargetPath() {
			return filesystem.Bind(fmt.Sprint(earlier), req.GetTargetPath(), false)
		}
		return nil
	})
	hooks.unpublish = unpublishAnything(inner)
	return hooks
}

// holdFolders measures a volume as it is published, and closes nothing until it is unpublished.
func holdFolders(inner csi.NodeServer) csi.NodeServer {
	var mutex sync.Mutex
	held := map[string][]*os.File{}
	hooks := afterPublish(inner, func(req *csi.NodePublishVolumeRequest) error {
		mutex.Lock()
		defer mutex.Unlock()
		return walk(req.GetTargetPath(), func(path string, kind fs.FileMode) error {
			if !kind.IsDir() {
				return nil
			}
			folder, err := os.Open(path)
			held[req.GetTargetPath()] = append(held[req.GetTargetPath()], folder)
			return err
		})
	})
	hooks.unpublish = func(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) error {
		mutex.Lock()
		defer mutex.Unlock()
		for _, folder := range held[req.GetTargetPath()] {
			_ = folder.Close()
		}
		delete(held, req.GetTargetPath())
		return errorOf(inner.NodeUnpublishVolume(ctx, req))
	}
	return hooks
}

// mountOnAttach stages each volume in the driver's own folder as soon as it is attached, until the kubelet asks for it.
func (i Injection) mountOnAttach(inner csi.NodeServer) csi.NodeServer {
	var mutex sync.Mutex
	asked := map[string]bool{}
	early := func(id string) string { return filepath.Join(ownFolder, "attached", id) }
	letGo := func(ctx context.Context, id string) error {
		return errorOf(inner.NodeUnstageVolume(ctx, &csi.NodeUnstageVolumeRequest{VolumeId: id, StagingTargetPath: early(id)}))
	}
	go func() {
		for range time.Tick(meddlingPause) {
			ids, _ := i.Store.IDs()
			mutex.Lock()
			for _, id := range ids {
				if volume := stateOf(i.Store, id.String()); volume == nil || !volume.IsAttachedTo(i.NodeName) {
					_ = letGo(context.Background(), id.String())
				} else if !asked[id.String()] {
					_, _ = inner.NodeStageVolume(context.Background(), &csi.NodeStageVolumeRequest{VolumeId: id.String(), StagingTargetPath: early(id.String()), VolumeCapability: plainMount})
				}
			}
			mutex.Unlock()
		}
	}()
	return nodeHooks{NodeServer: inner, stage: func(ctx context.Context, req *csi.NodeStageVolumeRequest) error {
		mutex.Lock()
		defer mutex.Unlock()
		asked[req.GetVolumeId()] = true
		return errors.Join(letGo(ctx, req.GetVolumeId()), errorOf(inner.NodeStageVolume(ctx, req)))
	}}
}

var plainMount = &csi.VolumeCapability{
	AccessType: &csi.VolumeCapability_Mount{Mount: &csi.VolumeCapability_MountVolume{}},
	AccessMode: &csi.VolumeCapability_AccessMode{Mode: csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER},
}

// ignoreMountGroup takes fsGroup off the kubelet's hands, and does nothing with it.
type ignoreMountGroup struct{ csi.NodeServer }

func (f ignoreMountGroup) NodeGetCapabilities(ctx context.Context, req *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	response, err := f.NodeServer.NodeGetCapabilities(ctx, req)
	return &csi.NodeGetCapabilitiesResponse{Capabilities: append(response.GetCapabilities(), &csi.NodeServiceCapability{
		Type: &csi.NodeServiceCapability_Rpc{Rpc: &csi.NodeServiceCapability_RPC{Type: csi.NodeServiceCapability_RPC_VOLUME_MOUNT_GROUP}}})}, err
}
