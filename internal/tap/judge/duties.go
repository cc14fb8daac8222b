package judge

import (
	"slices"

	"github.com/claimcheck/claimcheck/internal/tap"
)

// Duty is a method that a driver MUST implement.
type Duty struct {
	FullMethod string
	// Because is the capability that demands it, or empty if every driver has to.
	Because string
}

// duties are by service, and then by capability.
var duties = map[string]map[string][]string{
	"Identity": {"": {"GetPluginInfo", "GetPluginCapabilities", "Probe"}},
	"Controller": {
		"":                         {"ControllerGetCapabilities", "ValidateVolumeCapabilities"},
		"CREATE_DELETE_VOLUME":     {"CreateVolume", "DeleteVolume"},
		"PUBLISH_UNPUBLISH_VOLUME": {"ControllerPublishVolume", "ControllerUnpublishVolume"},
		"LIST_VOLUMES":             {"ListVolumes"},
		"GET_CAPACITY":             {"GetCapacity"},
		"CREATE_DELETE_SNAPSHOT":   {"CreateSnapshot", "DeleteSnapshot"},
		"LIST_SNAPSHOTS":           {"ListSnapshots"},
		"GET_SNAPSHOT":             {"GetSnapshot"},
		"EXPAND_VOLUME":            {"ControllerExpandVolume"},
		"GET_VOLUME":               {"ControllerGetVolume"},
		"MODIFY_VOLUME":            {"ControllerModifyVolume"},
		"GET_VOLUME_HEALTH":        {"ControllerGetVolumeHealth"},
		"LIST_VOLUME_HEALTH":       {"ControllerListVolumeHealth"},
	},
	"GroupController": {"GROUP_CONTROLLER_SERVICE": {"GroupControllerGetCapabilities"}},
	"Node": {
		// CSI demands NodeGetInfo only of a driver that attaches, and the kubelet of every one.
		"":                     {"NodeGetCapabilities", "NodeGetInfo", "NodePublishVolume", "NodeUnpublishVolume"},
		"STAGE_UNSTAGE_VOLUME": {"NodeStageVolume", "NodeUnstageVolume"},
		"GET_VOLUME_STATS":     {"NodeGetVolumeStats"},
		"EXPAND_VOLUME":        {"NodeExpandVolume"},
		"GET_VOLUME_HEALTH":    {"NodeGetVolumeHealth"},
		"GET_STORAGE_HEALTH":   {"NodeGetStorageHealth"},
	},
}

// Duties lists what follows from all that a driver advertises on a socket.
func Duties(socket tap.Socket) (all []Duty) {
	add := func(service string, advertised []string) {
		for _, capability := range slices.Concat([]string{""}, advertised) {
			for _, method := range duties[service][capability] {
				all = append(all, Duty{"/csi.v1." + service + "/" + method, capability})
			}
		}
	}
	if add("Identity", nil); socket.ForController {
		add("Controller", socket.Controller)
		add("GroupController", socket.Plugin)
	}
	if socket.ForKubelet {
		add("Node", socket.NodeService)
	}
	return all
}
