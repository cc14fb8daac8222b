package target

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/tap"
)

// tapSurvey is what the taps of all nodes say, about any driver.
type tapSurvey struct {
	sockets []tap.Socket
	err     error
}

// surveyTap leaves it to tapOn to say why there is nothing.
func (s survey) surveyTap(ctx context.Context, client *kube.Client) (found tapSurvey) {
	if s.description == nil || !s.description.Tap || slices.Contains(s.forbidden, capability.Tap) {
		return found
	}
	taps, err := tap.Connect(ctx, client, s.all.Names())
	if found.err = err; err == nil {
		found.sockets, found.err = taps.Sockets(ctx)
	}
	return found
}

// tapOn returns a driver's sockets if the tap sees all of its calls. Otherwise it says what is needed for that.
func (s survey) tapOn(driver string) (sockets []tap.Socket, needed string) {
	const unfitted = "the tap, which could not be fitted to this driver: "
	switch {
	case s.description == nil:
		return nil, "the tap, which is only in a cluster that claimcheck made; run without --kubeconfig"
	case !s.description.Tap:
		return nil, "the tap, which this cluster was made without; drop --no-tap"
	case slices.Contains(s.forbidden, capability.Tap):
		return nil, "the tap, and so the cluster's own kubeconfig"
	case s.tap.err != nil:
		return nil, "the tap, which could not be read: " + redact.Text(kube.OneLine(s.tap.err.Error()))
	}
	for _, pod := range s.podsOf(driver) {
		if why := pod.Annotations[tap.RefusalAnnotation]; why != "" {
			return nil, fmt.Sprintf("%sin its pod %s, %s", unfitted, pod.Name, why)
		}
	}
	silence := ""
	for _, socket := range s.tap.sockets {
		if socket.Driver == driver {
			sockets = append(sockets, socket)
		} else if socket.Problem != "" {
			silence = fmt.Sprintf("%s on %s does not say whose it is: %s", socket.Path, socket.Node, redact.Text(socket.Problem))
		}
	}
	nodes, _ := s.registration(driver)
	for _, node := range nodes {
		if !slices.ContainsFunc(sockets, func(socket tap.Socket) bool { return socket.ForKubelet && socket.Node == node }) {
			return nil, unfitted + cmp.Or(silence, "no container with --kubelet-registration-path registers it on "+node)
		}
	}
	if !slices.ContainsFunc(sockets, func(socket tap.Socket) bool { return socket.ForController }) {
		return nil, unfitted + cmp.Or(silence, "no sidecar that claimcheck knows calls its controller; name the containers in the pod's annotation "+tap.ClientsAnnotation)
	}
	return sockets, ""
}

func (t *Target) inferTap(s survey) {
	needed := ""
	if t.Sockets, needed = s.tapOn(t.Class.Provisioner); needed == "" {
		t.note("tap", fmt.Sprintf("on %d of the driver's sockets", len(t.Sockets)))
	} else if s.description != nil && s.description.Tap {
		t.note("tap", "going on without "+needed)
	}
}

// answers is nil without the tap. A node's capability counts if every node has it.
func (t *Target) answers() capability.Answers {
	if len(t.Sockets) == 0 {
		return nil
	}
	controller := tap.ControllerSocket(t.Sockets, t.Class.Provisioner, "")
	nodes := slices.DeleteFunc(slices.Clone(t.Sockets), func(socket tap.Socket) bool { return !socket.ForKubelet })
	var everywhere []string
	for _, socket := range nodes {
		for _, name := range socket.NodeService {
			if !slices.ContainsFunc(nodes, func(other tap.Socket) bool { return !slices.Contains(other.NodeService, name) }) {
				everywhere = append(everywhere, name)
			}
		}
	}
	return capability.NewAnswers(controller.Plugin, controller.Controller, everywhere)
}

// NodeSocket is zero if the driver is not on that node.
func (t Target) NodeSocket(node string) tap.Socket {
	if i := slices.IndexFunc(t.Sockets, func(socket tap.Socket) bool { return socket.ForKubelet && socket.Node == node }); i >= 0 {
		return t.Sockets[i]
	}
	return tap.Socket{}
}
