//go:build linux

package service

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// An inline volume is a folder that a publish makes and its unpublish removes. The kubelet makes up
// its ID, which is its name in the store.

func isInline(req *csi.NodePublishVolumeRequest) bool {
	return req.GetVolumeContext()[kubernetesPrefix+"ephemeral"] == "true"
}

// storedID gives the store's ID for an inline volume's, and any other as it is.
func (n *Node) storedID(volumeID string) (id string, inline bool) {
	if volume, err := n.store.Get(n.store.IDFor(volumeID)); err == nil && volume.Inline {
		return volume.ID.String(), true
	}
	return volumeID, false
}

func (n *Node) publishInline(ctx context.Context, req *csi.NodePublishVolumeRequest) error {
	for key := range req.GetVolumeContext() {
		if !strings.HasPrefix(key, kubernetesPrefix) {
			return status.Errorf(codes.InvalidArgument, "unknown attribute %q: inline volumes have none", key)
		}
	}
	id, target := n.store.IDFor(req.GetVolumeId()), req.GetTargetPath()
	unlock, err := n.store.Lock(ctx, id.String())
	if err != nil {
		return err
	}
	defer unlock()
	volume, err := n.store.Get(id)
	if errors.Is(err, store.ErrNotFound) {
		volume, err = &store.Volume{ID: id, Name: req.GetVolumeId(), Folder: true, NoAttach: true, Inline: true}, nil
	}
	if err != nil {
		return err
	}
	if !volume.Inline {
		return status.Errorf(codes.AlreadyExists, "%q is the name of a persistent volume", volume.Name)
	}
	if mounted, err := n.mountOf(volume, target); err != nil || mounted != nil {
		return err
	}
	stage := &store.Stage{Path: target, ReadOnly: req.GetReadonly()}
	volume.Stages = map[string]*store.Stage{n.name: stage}
	// Open to all, as an emptyDir is, since old kubelets apply no fsGroup to it.
	if err = errors.Join(n.store.Put(volume), n.store.SizeImage(volume), os.Chmod(n.store.ImagePath(id), 0o777)); err == nil {
		err = n.bindFolder(volume, stage)
	}
	if err != nil {
		// The kubelet sends no NodeUnpublishVolume after a final error.
		return errors.Join(err, n.store.Remove(id))
	}
	return nil
}

func (n *Node) unpublishInline(ctx context.Context, id, target string) error {
	return n.store.With(ctx, id, func(volume *store.Volume) error {
		if stage := volume.Stages[n.name]; stage == nil || stage.Path != target {
			return nil
		}
		if err := filesystem.Unmount(target); err != nil {
			return err
		}
		if err := removeFile(target); err != nil {
			return err
		}
		return n.store.Remove(volume.ID)
	})
}
