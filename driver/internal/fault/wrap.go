//go:build linux

package fault

import (
	"log/slog"
	"os"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// Injection is a fault in one process. Its wrappers copy a request before they change it, so that
// the record of a call shows what was sent.
type Injection struct {
	// Name has passed Check.
	Name  string
	Store *store.Store
	Log   *slog.Logger
	// NodeName is empty in the controller.
	NodeName string
	// Zones maps each node's name to its zone.
	Zones map[string]string
}

// Controller returns the service itself unless the fault lies in the controller.
func (i Injection) Controller(inner csi.ControllerServer) csi.ControllerServer {
	switch i.Name {
	case "delete-noop":
		return deleteNoop{inner}
	case "detach-noop":
		return detachNoop{inner}
	case "create-not-idempotent":
		return createAgain{inner, i.Store}
	case "ignore-topology":
		return ownZone{inner, i.Zones}
	case "forget-on-restart":
		return forgetfulController{inner, memory{i.Store, time.Now()}}
	case "ignore-read-only":
		return attachWritable{inner}
	case "snapshot-delete-noop":
		return snapshotDeleteNoop{inner}
	case "restore-empty":
		return restoreEmpty{inner}
	case "clone-empty":
		return cloneEmpty{inner}
	case "restore-not-grown":
		return restoreNotGrown{noteSnapshots(inner)}
	case "delete-again-fails":
		return &deleteAgainFails{ControllerServer: inner, store: i.Store}
	case "create-races":
		return &createRaces{ControllerServer: inner}
	case "names-in-memory":
		return &namesInMemory{createAgain: createAgain{inner, i.Store}, made: map[string]*csi.CreateVolumeResponse{}}
	case "empty-promise":
		return emptyPromise{inner}
	case "delete-without-id":
		return deleteWithoutID{inner}
	case "small-filesystem":
		return halveVolumes(inner)
	case "reuse-dirty":
		return &reuseDirty{ControllerServer: inner, store: i.Store}
	case "snapshot-dies-with-source":
		return snapshotsGoWithSource{inner}
	case "snapshots-unlisted":
		return snapshotsUnlisted{inner}
	case "copy-truncated":
		return afterCreate(inner, i.truncateCopy)
	case "growth-spoils-snapshots":
		return i.copyNothingIf(inner, func(source *store.Volume, taken *store.Snapshot) bool {
			return taken != nil && source.CapacityBytes > taken.SizeBytes
		})
	case "copy-of-copy-empty":
		return i.copyNothingIf(inner, func(source *store.Volume, _ *store.Snapshot) bool { return source.Source != "" })
	case "clone-once":
		return cloneOnce(inner)
	case "modify-noop":
		return modifyNoop{inner}
	case "capacity-in-gib":
		return capacityInGiB{inner}
	case "topology-unreported":
		return afterCreate(inner, func(_ *csi.CreateVolumeRequest, made *csi.Volume) error {
			made.AccessibleTopology = nil
			return nil
		})
	case "topology-everywhere":
		return afterCreate(inner, i.claimEveryZone)
	case "create-race":
		return nameByClock(inner)
	case "snapshot-race":
		return snapshotRace{inner, &racingVariable{}}
	case "expand-shared-fails":
		return alwaysExpandOnNode{inner}
	case "snapshot-late":
		return snapshotLate{noteSnapshots(inner), i.Store}
	}
	return inner
}

// Node returns the service itself unless the fault lies in the node plugin.
func (i Injection) Node(inner csi.NodeServer) csi.NodeServer {
	switch i.Name {
	case "expand-noop":
		return expandNoop{inner}
	case "expand-skips-block":
		return expandSkipsBlock{inner, i.Store}
	case "expand-any-secret":
		return &anySecret{NodeServer: inner, store: i.Store, passphrases: map[string]string{}}
	case "secret-in-log":
		return secretInLog{inner, i.Log}
	case "secret-in-error":
		return secretInError{inner}
	case "format-on-stage":
		return formatAgain{inner, i.Store}
	case "forget-on-restart":
		return forgetfulNode{inner, memory{i.Store, time.Now()}}
	case "ignore-read-only":
		return ignoreReadOnly{inner}
	case "share-private":
		return publishInstead(inner, hasManyWriters, mountScratch)
	case "ignore-mount-options":
		return ignoreMountOptions{inner}
	case "no-target-dir":
		return noTargetDir{inner}
	case "unpublish-again-fails":
		return &unpublishAgainFails{NodeServer: inner}
	case "stage-resets-modes":
		return i.afterStage(inner, openToAll)
	case "stage-resets-root":
		return i.afterStage(inner, resetRoot)
	case "restore-loses-owners":
		return i.afterStage(inner, loseOwners)
	case "restore-loses-links":
		return i.afterStage(inner, loseLinks)
	case "restage-wipes":
		return i.afterStage(inner, wipeIfStaged)
	case "unpublish-wipes":
		return wipeOnUnpublish(inner)
	case "block-wiped-on-stage":
		return wipeBlockOnStage(inner)
	case "follow-links":
		return afterPublish(inner, followLinks)
	case "noexec":
		return beforeStage(inner, func(mount *csi.VolumeCapability_MountVolume) { mount.MountFlags = append(mount.MountFlags, "noexec") })
	case "ignore-fs-type":
		return beforeStage(inner, func(mount *csi.VolumeCapability_MountVolume) { mount.FsType = "" })
	case "leave-mount":
		return leaveMount(inner)
	case "unpublish-all":
		return i.unpublishAll(inner)
	case "publish-once":
		return publishInstead(inner, i.publishedElsewhere, func(target string) error { return os.MkdirAll(target, 0o755) })
	case "node-local-data":
		return publishInstead(inner, i.beganOnAnotherNode, mountScratch)
	case "read-only-everywhere":
		return afterPublish(inner, remountReadOnly)
	case "inline-shared":
		return shareInline(inner)
	case "hold-folders":
		return holdFolders(inner)
	case "mount-on-attach":
		return i.mountOnAttach(inner)
	case "mount-group-ignored":
		return ignoreMountGroup{inner}
	case "publish-race":
		return publishRace(inner)
	case "expand-shared-fails":
		return expandDevicesOnly{inner, i.Store}
	case "grown-copy-wiped":
		return i.afterStage(inner, i.wipeGrownCopy)
	case "trusts-its-record":
		return i.trustRecord(inner)
	case "limit-once":
		return &limitOnce{NodeServer: inner}
	case "stats-frozen":
		return &frozenStats{NodeServer: inner, first: map[string]*csi.NodeGetVolumeStatsResponse{}}
	}
	return inner
}

// Groups returns the service itself unless the fault lies in group snapshots.
func (i Injection) Groups(inner csi.GroupControllerServer) csi.GroupControllerServer {
	switch i.Name {
	case "group-one-by-one":
		return &oneByOne{GroupControllerServer: inner, parts: map[string][]string{}}
	case "group-drops-member":
		return dropMember{inner}
	}
	return inner
}

// stateOf is nil if the volume cannot be read. The service will then say why.
func stateOf(s *store.Store, volumeID string) *store.Volume {
	if id, err := store.ParseID(volumeID); err == nil {
		if volume, err := s.Get(id); err == nil {
			return volume
		}
	}
	return nil
}

// firstSuccess asks the record of calls, which the controller and all nodes share.
func firstSuccess(s *store.Store, volumeID, method string) (at time.Time, found bool, err error) {
	calls, err := s.Calls(volumeID)
	for _, call := range calls {
		if call.Method == method && call.Code == "OK" {
			return call.Time, true, nil
		}
	}
	return at, false, err
}
