//go:build linux

package service

import (
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/names"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// What a class can have the driver decline, as CSI lets a correct driver do.
const (
	blockMode       = "block"
	clones          = "clones"
	largerRestore   = "largerRestore"
	secondPublish   = "secondPublish"
	onlineExpansion = "onlineExpansion"
	inodes          = "inodes"
	// retriedExpansion is declined by refusing a secret with a code after which a kubelet gives up.
	retriedExpansion = "retriedExpansion"
	// zone is declined by making a volume that every node reaches, although the class is zonal.
	zone = "zone"
)

var declinable = []string{blockMode, clones, largerRestore, secondPublish, onlineExpansion, inodes, retriedExpansion, zone}

func parseDeclines(list string) ([]string, error) {
	declines := strings.Split(list, ",")
	for _, name := range declines {
		if !slices.Contains(declinable, name) {
			return nil, status.Errorf(codes.InvalidArgument, "the parameter %q has %q, and takes some of %q", names.ParameterDeclines, name, declinable)
		}
	}
	return declines, nil
}

// decline refuses something that is asked, if the volume's class says so.
func decline(volume *store.Volume, what string, asked bool, code codes.Code) error {
	if asked && slices.Contains(volume.Declines, what) {
		return status.Errorf(code, "this volume's class declines %s", what)
	}
	return nil
}

func declineCreation(volume *store.Volume, req *csi.CreateVolumeRequest) error {
	if err := decline(volume, blockMode, slices.ContainsFunc(req.GetVolumeCapabilities(), isBlock), codes.InvalidArgument); err != nil {
		return err
	}
	return decline(volume, clones, req.GetVolumeContentSource().GetVolume() != nil, codes.InvalidArgument)
}
