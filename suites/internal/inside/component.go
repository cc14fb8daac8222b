package inside

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
)

// Component is one of Kubernetes's programs, as it runs on the control plane. It needs NodeAccess.
type Component string

// The components.
const (
	APIServer         Component = "kube-apiserver"
	ControllerManager Component = "kube-controller-manager"
	Scheduler         Component = "kube-scheduler"
	KubeletProgram    Component = "kubelet"
)

// Process is the running component's folder in the control plane's /proc.
func (c Component) Process(ctx context.Context) string {
	GinkgoHelper()
	// The kernel keeps 15 letters of a name.
	return "/proc/" + ControlPlane(ctx).Run(ctx, `pgrep --oldest --exact "$1"`, string(c[:min(len(c), 15)]))
}

// Says runs the component's own binary once more, with flags that have to make it end, and returns all that it prints.
func (c Component) Says(ctx context.Context, flags ...string) string {
	GinkgoHelper()
	return ControlPlane(ctx).Run(ctx, `"$@" 2>&1 || true`, append([]string{c.Process(ctx) + "/exe"}, flags...)...)
}
