//go:build linux

package fault

import (
	"log/slog"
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
		return sharePrivate{inner}
	case "ignore-mount-options":
		return ignoreMountOptions{inner}
	case "no-target-dir":
		return noTargetDir{inner}
	case "unpublish-again-fails":
		return &unpublishAgainFails{NodeServer: inner}
	case "stats-frozen":
		return &frozenStats{NodeServer: inner, first: map[string]*csi.NodeGetVolumeStatsResponse{}}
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
