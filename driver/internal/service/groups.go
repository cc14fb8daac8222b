//go:build linux

package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// Groups is the group controller service.
type Groups struct {
	csi.UnimplementedGroupControllerServer
	controller *Controller
}

// NewGroups returns the group controller service.
func NewGroups(s *store.Store) *Groups { return &Groups{controller: NewController(s)} }

func (*Groups) GroupControllerGetCapabilities(context.Context, *csi.GroupControllerGetCapabilitiesRequest) (*csi.GroupControllerGetCapabilitiesResponse, error) {
	return &csi.GroupControllerGetCapabilitiesResponse{Capabilities: []*csi.GroupControllerServiceCapability{{Type: &csi.GroupControllerServiceCapability_Rpc{
		Rpc: &csi.GroupControllerServiceCapability_RPC{Type: csi.GroupControllerServiceCapability_RPC_CREATE_DELETE_GET_VOLUME_GROUP_SNAPSHOT}}}}}, nil
}

// CreateVolumeGroupSnapshot returns once the copies are whole.
func (g *Groups) CreateVolumeGroupSnapshot(ctx context.Context, req *csi.CreateVolumeGroupSnapshotRequest) (*csi.CreateVolumeGroupSnapshotResponse, error) {
	// In one order, so that two groups cannot wait for each other's volumes.
	sources := slices.Compact(slices.Sorted(slices.Values(req.GetSourceVolumeIds())))
	if err := cmp.Or(required("name", req.GetName()), required("source_volume_ids", cmp.Or(sources...)), noSnapshotParameters(req.GetParameters())); err != nil {
		return nil, err
	}
	id, response := g.controller.store.GroupIDFor(req.GetName()), &csi.CreateVolumeGroupSnapshotResponse{}
	err := g.with(ctx, id, func(members []*store.Snapshot) (err error) {
		if slices.ContainsFunc(members, func(member *store.Snapshot) bool { return !slices.Contains(sources, member.SourceID) }) {
			return status.Errorf(codes.AlreadyExists, "the group snapshot %q exists, of other volumes", req.GetName())
		}
		if len(members) < len(sources) {
			members, err = g.take(ctx, id, sources, nil)
		}
		response.GroupSnapshot = describeGroup(id, members)
		return err
	})
	return answer(response, err)
}

// take locks one volume after the other, and copies them once it has them all.
func (g *Groups) take(ctx context.Context, id string, unlocked []string, locked []*store.Volume) (members []*store.Snapshot, err error) {
	if len(unlocked) == 0 {
		return g.controller.store.TakeGroup(id, locked)
	}
	err = g.controller.withSource(ctx, unlocked[0], func(source *store.Volume) (err error) {
		members, err = g.take(ctx, id, unlocked[1:], append(locked, source))
		return err
	})
	return members, err
}

func (g *Groups) GetVolumeGroupSnapshot(ctx context.Context, req *csi.GetVolumeGroupSnapshotRequest) (*csi.GetVolumeGroupSnapshotResponse, error) {
	id, response := req.GetGroupSnapshotId(), &csi.GetVolumeGroupSnapshotResponse{}
	err := g.with(ctx, id, func(members []*store.Snapshot) error {
		if len(members) == 0 {
			return status.Errorf(codes.NotFound, "no such group snapshot: %q", id)
		}
		response.GroupSnapshot = describeGroup(id, members)
		return nil
	})
	return answer(response, err)
}

func (g *Groups) DeleteVolumeGroupSnapshot(ctx context.Context, req *csi.DeleteVolumeGroupSnapshotRequest) (*csi.DeleteVolumeGroupSnapshotResponse, error) {
	return answer(&csi.DeleteVolumeGroupSnapshotResponse{}, g.with(ctx, req.GetGroupSnapshotId(), g.controller.store.RemoveSnapshots))
}

// with runs use on a group's snapshots, under its lock.
func (g *Groups) with(ctx context.Context, id string, use func([]*store.Snapshot) error) error {
	if err := required("group_snapshot_id", id); err != nil {
		return err
	}
	unlock, err := g.controller.store.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	members, err := g.controller.store.Group(id)
	if err != nil {
		return err
	}
	return use(members)
}

func describeGroup(id string, members []*store.Snapshot) *csi.VolumeGroupSnapshot {
	group := &csi.VolumeGroupSnapshot{GroupSnapshotId: id, ReadyToUse: true}
	for _, member := range slices.SortedFunc(slices.Values(members), func(a, b *store.Snapshot) int { return cmp.Compare(a.SourceID, b.SourceID) }) {
		group.Snapshots = append(group.Snapshots, describeSnapshot(member))
		group.CreationTime = group.Snapshots[0].GetCreationTime()
	}
	return group
}
