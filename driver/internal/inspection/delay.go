//go:build linux

package inspection

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"

	"github.com/claimcheck/claimcheck/driver/internal/wire"
)

const maxDelayRequest = 1 << 10

// delay refuses what could never take effect, since a spec would then wait for it in vain.
func (b backend) delay(r *http.Request, key string) (done struct{}, err error) {
	var request wire.DelayRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return done, err
	}
	methods := slices.Concat(csi.Controller_ServiceDesc.Methods, csi.Node_ServiceDesc.Methods)
	if !slices.ContainsFunc(methods, func(method grpc.MethodDesc) bool { return method.MethodName == request.Method }) {
		return done, fmt.Errorf("%q is no method of CSI's controller or node service", request.Method)
	}
	if key == "" || request.Duration <= 0 {
		return done, fmt.Errorf("a delay needs a volume and a positive duration, and has %q and %s", key, request.Duration)
	}
	return done, b.store.PutDelay(key, request.Method, request.Duration)
}
