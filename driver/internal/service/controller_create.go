//go:build linux

package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// CreateVolume makes a volume that is empty, or a copy of a snapshot or of another volume.
func (c *Controller) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	wanted, err := c.describe(req)
	if err != nil {
		return nil, err
	}
	volume, err := c.findOrCreate(ctx, wanted, req)
	if err != nil {
		return answer[csi.CreateVolumeResponse](nil, err)
	}
	created := &csi.Volume{VolumeId: volume.ID.String(), CapacityBytes: volume.CapacityBytes, ContentSource: req.GetVolumeContentSource()}
	if volume.Zone != "" {
		created.AccessibleTopology = []*csi.Topology{topologyOf(volume.Zone)}
	}
	return &csi.CreateVolumeResponse{Volume: created}, nil
}

// describe turns a request into the volume that it asks for.
func (c *Controller) describe(req *csi.CreateVolumeRequest) (*store.Volume, error) {
	if err := cmp.Or(required("name", req.GetName()), supported(req.GetVolumeCapabilities()...)); err != nil {
		return nil, err
	}
	options, err := optionsOf(req)
	if err != nil {
		return nil, err
	}
	capacity, err := capacityFor(req.GetCapacityRange(), options.sizeStep)
	if err != nil {
		return nil, err
	}
	if asked := req.GetCapacityRange().GetRequiredBytes(); asked < options.minSize {
		return nil, status.Errorf(codes.OutOfRange, "%d bytes is less than the smallest volume, of %d", asked, options.minSize)
	}
	volume := &store.Volume{
		ID: c.store.IDFor(req.GetName()), Name: req.GetName(), CapacityBytes: capacity, Encrypted: options.encrypted,
		SizeStep: options.sizeStep, Folder: !options.quota, NoAttach: !options.attach, Declines: options.declines,
	}
	if err := declineCreation(volume, req); err != nil {
		return nil, err
	}
	if source := req.GetVolumeContentSource(); source != nil {
		volume.Source = cmp.Or(source.GetSnapshot().GetSnapshotId(), source.GetVolume().GetVolumeId())
		if err := cmp.Or(required("the ID of volume_content_source", volume.Source), copyable(volume)); err != nil {
			return nil, err
		}
	}
	if options.zonal && !slices.Contains(volume.Declines, zone) {
		if volume.Zone, err = c.pickZone(req.GetAccessibilityRequirements()); err != nil {
			return nil, err
		}
	}
	if options.backendCheck {
		username, password, err := credentialsFrom(req.GetSecrets())
		if err != nil {
			return nil, err
		}
		volume.Login = store.NewLogin(username, password)
	}
	return volume, suits(volume, req.GetVolumeCapabilities()...)
}

func (c *Controller) findOrCreate(ctx context.Context, wanted *store.Volume, req *csi.CreateVolumeRequest) (*store.Volume, error) {
	unlock, err := c.store.Lock(ctx, wanted.ID.String())
	if err != nil {
		return nil, err
	}
	defer unlock()

	existing, err := c.store.Get(wanted.ID)
	if errors.Is(err, store.ErrNotFound) {
		if err := c.create(ctx, wanted, req); err != nil {
			// The caller learns no ID, so it would never delete what was made.
			return nil, cmp.Or(c.store.Remove(wanted.ID), err)
		}
		return wanted, nil
	}
	if err != nil {
		return nil, err
	}
	if !within(existing.CapacityBytes, req.GetCapacityRange()) || !reachable(existing.Zone, req.GetAccessibilityRequirements()) || !sameKind(existing, wanted) {
		return nil, status.Errorf(codes.AlreadyExists, "the volume %q exists with another size, zone or source, or other parameters", wanted.Name)
	}
	if existing.Login != nil {
		if err := logIn(existing.Login, req.GetSecrets()); err != nil {
			return nil, err
		}
	}
	// The first attempt may have been cut short.
	return existing, c.store.SizeImage(existing)
}

func sameKind(a, b *store.Volume) bool {
	return a.Encrypted == b.Encrypted && a.Folder == b.Folder && a.NoAttach == b.NoAttach && a.Source == b.Source &&
		(a.Login == nil) == (b.Login == nil) && (a.Zone == "") == (b.Zone == "")
}

func (c *Controller) create(ctx context.Context, volume *store.Volume, req *csi.CreateVolumeRequest) error {
	// A copy that was cut short has left an image without state.
	if err := c.store.Remove(volume.ID); err != nil {
		return err
	}
	if source := req.GetVolumeContentSource(); source != nil {
		if err := c.withOrigin(ctx, source, func(origin store.Origin) error { return c.fill(volume, origin, req) }); err != nil {
			return err
		}
	}
	if err := c.store.Put(volume); err != nil {
		return err
	}
	return c.store.SizeImage(volume)
}

// withOrigin runs use under the lock of the snapshot or volume.
func (c *Controller) withOrigin(ctx context.Context, source *csi.VolumeContentSource, use func(store.Origin) error) error {
	if source.GetSnapshot() == nil {
		return c.withSource(ctx, source.GetVolume().GetVolumeId(), func(volume *store.Volume) error {
			return use(c.store.VolumeOrigin(volume))
		})
	}
	id := source.GetSnapshot().GetSnapshotId()
	// As in withSource.
	if _, err := c.store.Snapshot(id); err != nil {
		return err
	}
	unlock, err := c.store.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	snapshot, err := c.store.Snapshot(id)
	if err != nil {
		return err
	}
	return use(c.store.SnapshotOrigin(snapshot))
}

// withSource runs use under the lock of a volume that is to be copied.
func (c *Controller) withSource(ctx context.Context, volumeID string, use func(*store.Volume) error) error {
	id, err := store.ParseID(volumeID)
	if err != nil {
		return err
	}
	// The caller holds the lock of something that does not exist yet. By waiting only for what does
	// exist, no two copies can wait for each other, and none for itself.
	if _, err := c.store.Get(id); err != nil {
		return err
	}
	return c.store.With(ctx, volumeID, func(volume *store.Volume) error {
		if err := copyable(volume); err != nil {
			return err
		}
		return use(volume)
	})
}

func (c *Controller) fill(volume *store.Volume, origin store.Origin, req *csi.CreateVolumeRequest) error {
	if origin.Encrypted != volume.Encrypted {
		return status.Errorf(codes.InvalidArgument, "the source has encrypted=%t, and so must its copy", origin.Encrypted)
	}
	volume.Filesystem = origin.Filesystem
	if err := suits(volume, req.GetVolumeCapabilities()...); err != nil {
		return recode(codes.InvalidArgument, err)
	}
	if wanted := req.GetCapacityRange(); wanted.GetRequiredBytes() == 0 && within(origin.SizeBytes, wanted) {
		volume.CapacityBytes = origin.SizeBytes
	}
	if volume.CapacityBytes < origin.SizeBytes {
		return status.Errorf(codes.OutOfRange, "%d bytes is less than the source, of %d", volume.CapacityBytes, origin.SizeBytes)
	}
	if err := decline(volume, largerRestore, volume.CapacityBytes > origin.SizeBytes, codes.OutOfRange); err != nil {
		return err
	}
	return c.store.Fill(volume, origin)
}

func copyable(volume *store.Volume) error {
	if volume.Folder {
		return status.Error(codes.InvalidArgument, "a volume with no quota is a folder, and takes no part in snapshots or clones")
	}
	return nil
}
