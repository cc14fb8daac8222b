package tap

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	// The descriptors by which a call is decoded.
	_ "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// OK is the Code of a call that succeeded.
const OK = "OK"

// Call is one call to a driver. It holds no secret's value.
type Call struct {
	Began time.Time
	// Took includes any time for which the tap held the reply.
	Took time.Duration
	// FullMethod is as in /csi.v1.Node/NodeStageVolume.
	FullMethod string
	// Node served the call.
	Driver, Node string
	// Name is the one that a creation asks for. Volume and Snapshot are IDs, from the request or else from the reply.
	Name, Volume, Snapshot string `json:",omitempty"`
	// Path is the target path, or failing that the volume's or the staging path.
	Path string `json:",omitempty"`
	// Secrets maps each key of the call's secret to the Digest of its value.
	Secrets map[string]string `json:",omitempty"`
	// Request and Reply are protobuf's JSON. They are absent for a stream, an unknown method, or a message that is too large to keep.
	Request, Reply json.RawMessage `json:",omitempty"`
	// Code is gRPC's name for the driver's answer, whatever the caller was told. It is empty until the call has returned.
	Code, Message string `json:",omitempty"`
	// Details counts the details of the status.
	Details int `json:",omitempty"`
	// Action is what a rule did. Copy marks the second call that Repeat or Twin sent, which has the first one's Pair.
	Action Action `json:",omitempty"`
	Copy   bool   `json:",omitempty"`
	Pair   string `json:",omitempty"`
}

// Method is the bare name, such as NodeStageVolume.
func (c Call) Method() string { return path.Base(c.FullMethod) }

// Subject is the volume's ID, or what stands for it in a call that has none.
func (c Call) Subject() string { return cmp.Or(c.Volume, c.Snapshot, c.Name) }

// step is what a call and its retries have in common.
type step struct{ method, subject, path, node string }

func (c Call) step() step { return step{c.FullMethod, cmp.Or(c.Name, c.Subject()), c.Path, c.Node} }

// SecretKeys are sorted.
func (c Call) SecretKeys() []string { return slices.Sorted(maps.Keys(c.Secrets)) }

// Periodic reports whether the call is one that comes by the clock, and is no step in a volume's life.
func (c Call) Periodic() bool {
	return strings.Contains(c.Method(), "Get") || strings.Contains(c.Method(), "List")
}

// Outcome has gRPC's own words for an error, which the masking of secrets knows.
func (c Call) Outcome() string {
	switch c.Code {
	case "":
		return fmt.Sprintf("no reply after %s", c.Took.Round(time.Millisecond))
	case OK:
		return OK
	}
	return fmt.Sprintf("rpc error: code = %s desc = %s", c.Code, strings.Join(strings.Fields(c.Message), " "))
}

// Disturbance says in a few words what the tap did to the call. It is empty if that was nothing.
func (c Call) Disturbance() string {
	switch {
	case c.Action == Repeat && c.Copy:
		return "sent again"
	case c.Action == Twin && c.Copy:
		return "twin"
	case c.Action == Repeat:
		return ""
	}
	return string(c.Action)
}

// Messages decodes the request and the reply. Either is nil if the record does not have it.
func (c Call) Messages() (request, reply proto.Message) {
	decode := func(text json.RawMessage, into proto.Message) proto.Message {
		if into == nil || len(text) == 0 || (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(text, into) != nil {
			return nil
		}
		return into
	}
	request, reply = NewMessages(c.FullMethod)
	return decode(c.Request, request), decode(c.Reply, reply)
}

// NewMessages returns an empty request and reply for a method of CSI. They are nil for a stream, and for any other method.
func NewMessages(fullMethod string) (request, reply proto.Message) {
	name := protoreflect.FullName(strings.ReplaceAll(strings.TrimPrefix(fullMethod, "/"), "/", "."))
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(name)
	method, known := found.(protoreflect.MethodDescriptor)
	if !known || method.ParentFile().Package() != "csi.v1" || method.IsStreamingClient() || method.IsStreamingServer() {
		return nil, nil
	}
	in, inErr := protoregistry.GlobalTypes.FindMessageByName(method.Input().FullName())
	out, outErr := protoregistry.GlobalTypes.FindMessageByName(method.Output().FullName())
	if inErr != nil || outErr != nil {
		return nil, nil
	}
	return in.New().Interface(), out.New().Interface()
}

// Subjects choose calls. With none, no call is chosen.
type Subjects struct {
	// IDs are those of volumes and snapshots.
	IDs []string
	// Words are looked for in a creation's name, which has its claim's UID, and in paths, which have a pod's.
	Words []string
}

// Include reports whether the call is about one of them.
func (s Subjects) Include(call Call) bool {
	return slices.ContainsFunc(s.IDs, func(id string) bool { return id != "" && (sameVolume(id, call.Volume) || id == call.Snapshot) }) ||
		slices.ContainsFunc(s.Words, func(word string) bool {
			return word != "" && (strings.Contains(call.Name, word) || strings.Contains(call.Path, word))
		})
}

// sameVolume allows for CSI migration, in which Kubernetes makes up a GCE disk's handle from the disk's name.
func sameVolume(a, b string) bool {
	const gce = "projects/"
	return a == b || strings.HasPrefix(a, gce) && strings.HasPrefix(b, gce) && strings.Contains(a, "/disks/") && path.Base(a) == path.Base(b)
}

// Query asks for the calls about its subjects that began at Since or later.
type Query struct {
	Subjects
	Since time.Time
}

// Page answers a Query.
type Page struct {
	Calls []Call
	// CompleteSince is zero until the record has reached its bound. Calls from before then may be missing.
	CompleteSince time.Time
}
