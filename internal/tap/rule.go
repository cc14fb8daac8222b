package tap

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
)

// Action is what a rule does to a call. Its text is what a report shows.
type Action string

// The actions. Those that act on a reply leave an error alone, and wait for a success.
const (
	// Repeat sends a call again once it has succeeded. The caller gets the first reply.
	Repeat Action = "repeated"
	// Twin sends a call twice at once. The caller gets a success if there is one.
	Twin Action = "sent with a twin"
	// Delay holds the reply for the rule's Wait, or until the caller gives up.
	Delay Action = "reply delayed"
	// LoseReply is Delay, after which the caller is told that its deadline has passed.
	LoseReply Action = "reply lost"
	// Kill kills the driver's container once it has answered, and tells the caller that the connection broke.
	Kill Action = "driver killed"
	// Refuse answers with the rule's Code. The driver is not called.
	Refuse Action = "refused by the tap"
)

// Idempotent lists the methods that change something and that, by the CSI spec, MUST be idempotent.
var Idempotent = []string{
	"CreateVolume", "ControllerPublishVolume", "NodeStageVolume", "NodePublishVolume", "ControllerExpandVolume", "NodeExpandVolume",
	"ControllerModifyVolume", "CreateSnapshot", "DeleteSnapshot", "CreateVolumeGroupSnapshot", "DeleteVolumeGroupSnapshot",
	"NodeUnpublishVolume", "NodeUnstageVolume", "ControllerUnpublishVolume", "DeleteVolume",
}

// Rule disturbs the calls about its subjects. Of several that match, the oldest acts.
type Rule struct {
	// Owner is the name by which it is lifted.
	Owner string
	Subjects
	// Methods are bare names.
	Methods []string
	Action  Action
	// Always has it act on every call. Otherwise it acts once for each method, on each node.
	Always bool
	Wait   time.Duration
	Code   codes.Code
}

// Check refuses a rule that could never act, since a spec would then show nothing.
func (r Rule) Check() error {
	switch {
	case r.Owner == "" || len(r.Methods) == 0 || len(r.IDs)+len(r.Words) == 0:
		return errors.New("a rule needs an owner, a method and a subject")
	case !slices.Contains([]Action{Repeat, Twin, Delay, LoseReply, Kill, Refuse}, r.Action):
		return fmt.Errorf("%q is no action", r.Action)
	case r.Action == Delay && r.Wait <= 0:
		return errors.New("a delay needs a positive duration")
	case r.Action == Refuse && r.Code == codes.OK:
		return errors.New("a refusal needs the code of an error")
	}
	for _, method := range r.Methods {
		if !slices.ContainsFunc([]string{"Controller", "Node", "GroupController"}, func(service string) bool {
			request, _ := NewMessages("/csi.v1." + service + "/" + method)
			return request != nil
		}) {
			return fmt.Errorf("%q is no method of CSI's controller or node services", method)
		}
	}
	return nil
}
