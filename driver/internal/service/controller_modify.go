//go:build linux

package service

import (
	"cmp"
	"context"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/names"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// ControllerModifyVolume changes the step to which the volume's later sizes are rounded up.
func (c *Controller) ControllerModifyVolume(ctx context.Context, req *csi.ControllerModifyVolumeRequest) (*csi.ControllerModifyVolumeResponse, error) {
	step, err := mutableStep(req.GetMutableParameters())
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), err); err != nil {
		return nil, err
	}
	return answer(&csi.ControllerModifyVolumeResponse{}, c.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		volume.SizeStep = cmp.Or(step, volume.SizeStep)
		return c.store.Put(volume)
	}))
}

// mutableStep reads the one parameter that can change. It is zero if that is not given.
func mutableStep(given map[string]string) (int64, error) {
	for key := range given {
		if key != names.ParameterSizeStep && !strings.HasPrefix(key, kubernetesPrefix) {
			return 0, status.Errorf(codes.InvalidArgument, "unknown mutable parameter %q: there is only %q", key, names.ParameterSizeStep)
		}
	}
	parsed, err := parseParameters(given)
	return parsed.sizeStep, err
}
