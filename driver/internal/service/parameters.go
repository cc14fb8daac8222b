//go:build linux

package service

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

// kubernetesPrefix starts the parameters that the sidecars add.
const kubernetesPrefix = "csi.storage.k8s.io/"

type parameters struct {
	encrypted, backendCheck, zonal bool
	// The rest lets the driver stand in for plainer ones.
	attach, quota     bool
	minSize, sizeStep int64
	declines          []string
}

func parseParameters(given map[string]string) (parameters, error) {
	parsed := parameters{attach: true, quota: true}
	flags := map[string]*bool{
		names.ParameterEncrypted: &parsed.encrypted, names.ParameterBackendCheck: &parsed.backendCheck,
		names.ParameterAttach: &parsed.attach, names.ParameterQuota: &parsed.quota, names.ParameterZonal: &parsed.zonal,
	}
	sizes := map[string]*int64{names.ParameterMinSize: &parsed.minSize, names.ParameterSizeStep: &parsed.sizeStep}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		flag, size, value := flags[key], sizes[key], given[key]
		switch {
		case strings.HasPrefix(key, kubernetesPrefix):
		case key == names.ParameterDeclines:
			var err error
			if parsed.declines, err = parseDeclines(value); err != nil {
				return parsed, err
			}
		case size != nil:
			quantity, err := resource.ParseQuantity(value)
			if err != nil || quantity.Sign() <= 0 || quantity.CmpInt64(maxCapacity) > 0 || quantity.Value()%capacityStep != 0 {
				return parsed, status.Errorf(codes.InvalidArgument, "the parameter %q must be a whole number of MiB, such as 4Gi, and is %q", key, value)
			}
			*size = quantity.Value()
		case flag == nil:
			return parsed, status.Errorf(codes.InvalidArgument, "unknown parameter %q: there are %q, %q and %q",
				key, slices.Sorted(maps.Keys(flags)), slices.Sorted(maps.Keys(sizes)), names.ParameterDeclines)
		case value != "true" && value != "false":
			return parsed, status.Errorf(codes.InvalidArgument, `the parameter %q must be "true" or "false", and is %q`, key, value)
		default:
			*flag = value == "true"
		}
	}
	if !parsed.quota && (parsed.encrypted || parsed.backendCheck) {
		return parsed, status.Error(codes.InvalidArgument, "a volume with no quota is a folder, and can be neither encrypted nor checked")
	}
	return parsed, nil
}

// optionsOf reads a new volume's parameters. The mutable ones win.
func optionsOf(req *csi.CreateVolumeRequest) (parameters, error) {
	options, err := parseParameters(req.GetParameters())
	step, stepErr := mutableStep(req.GetMutableParameters())
	options.sizeStep = cmp.Or(step, options.sizeStep)
	// Only a folder can have writers on several nodes, so they get one unless the class asks for a device.
	if req.GetParameters()[names.ParameterQuota] == "" && !options.encrypted && !options.backendCheck && slices.ContainsFunc(req.GetVolumeCapabilities(), hasManyWriters) {
		options.quota = false
	}
	return options, cmp.Or(err, stepErr)
}
