package calls

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/ginkgo/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/tap"
	"github.com/claimcheck/claimcheck/internal/tap/judge"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("calls/contract", "The replies keep the CSI spec's MUSTs, and each advertised capability is implemented",
	tapped.Slow().RestsOn("CSI calls a driver compliant only if it meets every MUST, REQUIRED and SHALL."),
	func(ctx SpecContext, t *Target) {
		l := newLife(ctx, t, "")
		controller, node := inside.ControllerSocket(ctx, l.node), inside.Cluster(ctx).NodeSocket(l.node)
		t.Record("Advertised by the plugin", strings.Join(controller.Plugin, ", "))
		t.Record("Advertised by the controller service", strings.Join(controller.Controller, ", "))
		t.Record("Advertised by the node service", strings.Join(node.NodeService, ", "))
		// The kubelet may not ask within so short a life. The reply is judged with the rest of the record.
		if slices.Contains(node.NodeService, csi.NodeServiceCapability_RPC_GET_VOLUME_STATS.String()) {
			l.inUse = func(published tap.Call) {
				_, _ = ask(ctx, l.client, node, csi.Node_NodeGetVolumeStats_FullMethodName,
					&csi.NodeGetVolumeStatsRequest{VolumeId: published.Volume, VolumePath: published.Path, StagingTargetPath: published.Inspected().StagingPath})
			}
		}
		calls := l.live(ctx)

		By("judging the replies, and calling what the life has not")
		var breaches []string
		for _, breach := range judge.Replies(calls, controller.Plugin) {
			breaches = append(breaches, breach.Text)
		}
		for _, socket := range slices.CompactFunc([]tap.Socket{controller, node}, func(a, b tap.Socket) bool { return a.Node == b.Node && a.Path == b.Path }) {
			for _, duty := range judge.Duties(socket) {
				if len(succeeded(calls, path.Base(duty.FullMethod))) == 0 {
					breaches = append(breaches, neglect(ctx, l.client, socket, duty)...)
				}
			}
		}
		failFor(slices.Compact(breaches))
		t.Observe("the replies keep CSI's MUSTs, and all that is advertised is implemented")
	})

// neglect makes a call with an empty request, which names nothing that could be changed. Any refusal but Unimplemented shows that the method is there.
func neglect(ctx SpecContext, client *tap.Client, socket tap.Socket, duty judge.Duty) (breaches []string) {
	GinkgoHelper()
	call := fmt.Sprintf("%s on %s", path.Base(duty.FullMethod), socket.Node)
	request, _ := tap.NewMessages(duty.FullMethod)
	reply, err := ask(ctx, client, socket, duty.FullMethod, request)
	if status.Code(err) == codes.Unimplemented {
		return []string{fmt.Sprintf("%s MUST be implemented by a driver with %s: %v", call, cmp.Or(duty.Because, "that service"), err)}
	} else if err != nil {
		return nil
	}
	for _, fault := range judge.Reply(request, reply, socket.Plugin) {
		breaches = append(breaches, call+": "+fault)
	}
	return breaches
}

// ask returns only errors that are the driver's.
func ask(ctx SpecContext, client *tap.Client, socket tap.Socket, method string, request proto.Message) (proto.Message, error) {
	GinkgoHelper()
	_, reply := tap.NewMessages(method)
	err := client.Dial(socket).Invoke(ctx, method, request, reply)
	if errors.Is(err, tap.ErrSilent) {
		inside.MustReachTap(err)
	}
	return reply, err
}
