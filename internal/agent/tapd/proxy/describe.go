package proxy

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/tap"
)

// largestKept limits one message in the record. A list of all volumes can be larger.
const largestKept = 64 << 10

// tokensKey is where the kubelet puts a pod's tokens, in a field that CSI does not mark as secret.
const tokensKey = "csi.storage.k8s.io/serviceAccount.tokens"

// description is a call on its way into the record. It knows the call's secret values, so as to mask them wherever a driver repeats them.
type description struct {
	tap.Call
	mask func(string) string
}

func describeRequest(call tap.Call, encoded []byte, key tap.Key) description {
	request, _ := tap.NewMessages(call.FullMethod)
	if request == nil || proto.Unmarshal(encoded, request) != nil {
		return description{call, redact.Text}
	}
	var values []string
	message := request.ProtoReflect()
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if secret, _ := proto.GetExtension(field.Options(), csi.E_CsiSecret).(bool); !secret {
			return true
		}
		if field.IsMap() {
			call.Secrets = map[string]string{}
			value.Map().Range(func(name protoreflect.MapKey, value protoreflect.Value) bool {
				call.Secrets[name.String()], values = key.Digest(value.String()), append(values, value.String())
				return true
			})
		}
		message.Clear(field)
		return true
	})
	text := func(name protoreflect.Name) string {
		if field := message.Descriptor().Fields().ByName(name); field != nil {
			return message.Get(field).String()
		}
		return ""
	}
	call.Name, call.Volume, call.Snapshot = text("name"), cmp.Or(text("volume_id"), text("source_volume_id")), cmp.Or(text("snapshot_id"), text("group_snapshot_id"))
	call.Path = cmp.Or(text("target_path"), text("volume_path"), text("staging_target_path"))
	if publish, ok := request.(*csi.NodePublishVolumeRequest); ok {
		values = append(values, publish.GetVolumeContext()[tokensKey])
	}
	known := redact.Only(values...)
	d := description{call, func(text string) string { return redact.Text(known(text)) }}
	d.Request = d.render(request)
	return d
}

func (d description) withReply(encoded []byte, err error) description {
	outcome := status.Convert(err)
	d.Code, d.Message, d.Details = outcome.Code().String(), d.mask(outcome.Message()), len(outcome.Proto().GetDetails())
	d.Message = strings.ToValidUTF8(d.Message[:min(len(d.Message), largestKept)], "")
	_, reply := tap.NewMessages(d.FullMethod)
	if outcome.Code() != codes.OK || reply == nil || proto.Unmarshal(encoded, reply) != nil {
		return d
	}
	switch reply := reply.(type) {
	case *csi.CreateVolumeResponse:
		d.Volume = reply.GetVolume().GetVolumeId()
	case *csi.CreateSnapshotResponse:
		d.Snapshot = reply.GetSnapshot().GetSnapshotId()
	case *csi.CreateVolumeGroupSnapshotResponse:
		d.Snapshot = reply.GetGroupSnapshot().GetGroupSnapshotId()
	}
	if len(encoded) <= largestKept {
		d.Reply = d.render(reply)
	}
	return d
}

// render leaves out the fields that it does not know, since any of them could be a secret.
func (d description) render(message proto.Message) json.RawMessage {
	d.maskSettings(message.ProtoReflect())
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
	if err != nil || len(text) > largestKept {
		return nil
	}
	return text
}

// maskSettings masks parameters, contexts and mount flags. IDs, paths and topologies stay whole, since calls are found and judged by them.
func (d description) maskSettings(message protoreflect.Message) {
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.IsMap() && field.MapValue().Kind() == protoreflect.StringKind && field.Name() != "segments":
			value.Map().Range(func(name protoreflect.MapKey, setting protoreflect.Value) bool {
				masked := redact.Mask
				if !redact.IsCredential(name.String(), setting.String()) {
					masked = d.mask(setting.String())
				}
				value.Map().Set(name, protoreflect.ValueOfString(masked))
				return true
			})
		case field.Name() == "mount_flags":
			for i := range value.List().Len() {
				value.List().Set(i, protoreflect.ValueOfString(d.mask(value.List().Get(i).String())))
			}
		case field.IsMap() || field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				d.maskSettings(value.List().Get(i).Message())
			}
		default:
			d.maskSettings(value.Message())
		}
		return true
	})
}
