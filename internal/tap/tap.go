// Package tap is what specs know of the tap, a proxy on each node between a CSI driver and its callers:
// the calls that it records, the rules by which it disturbs them, and a client. The proxy itself is in agent/tapd.
package tap

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

const (
	// Port is where each node's tap answers the client, and AdmissionPort where it answers the node's own API server.
	Port, AdmissionPort = 19281, 19282

	// Suffix turns the path of a driver's socket into that of the tap's, beside it.
	Suffix = ".tap"

	// ClientsAnnotation on a pod names containers, beside the usual sidecars, that call the driver at their --csi-address.
	ClientsAnnotation = "claimcheck.io/tap-containers"
	// RefusalAnnotation says why a pod with sidecars was left as it is.
	RefusalAnnotation = "claimcheck.io/not-tapped-because"

	// KeySecret is in the reference driver's namespace, and has the cluster's Key as KeyField.
	KeySecret, KeyField = "claimcheck-tap", "key"
	// KeyHeader carries the key in each request.
	KeyHeader = "X-Claimcheck-Key"
)

// The paths that a tap serves. Each takes and returns JSON.
const (
	SocketsPath = "sockets"
	CallsPath   = "calls"
	RulePath    = "rule"
	LiftPath    = "lift"
	AskPath     = "ask"
	SanityPath  = "sanity"
)

// Key is new in each cluster. It admits a client, and keys the digests, so that a record gives no means to guess a value.
type Key string

// Digest is what a Call holds in place of a secret's value.
func (k Key) Digest(value string) string {
	mac := hmac.New(sha256.New, []byte(k))
	mac.Write([]byte(value))
	return "hmac-sha256:" + hex.EncodeToString(mac.Sum(nil))
}

// Socket is one of a driver's sockets that the tap sits on.
type Socket struct {
	Node string
	// Path is the driver's own, on the node.
	Path string
	// ForController says that a controller's sidecar calls it, and ForKubelet that the kubelet does.
	ForController, ForKubelet bool
	// Problem says why the driver has not answered. The rest is then empty.
	Problem string
	Driver  string
	// Plugin, Controller and NodeService are the capabilities that the driver advertises here, by CSI's names.
	Plugin, Controller, NodeService []string
}

// ControllerSocket is the driver's on that node if there is one, as with a driver that has a controller on each. It is zero if there is none at all.
func ControllerSocket(sockets []Socket, driver, node string) (found Socket) {
	for _, socket := range sockets {
		if socket.Driver == driver && socket.ForController && (found.Path == "" || socket.Node == node) {
			found = socket
		}
	}
	return found
}

// Question is one call that a spec makes itself, in protobuf's encoding.
type Question struct {
	Socket, FullMethod string
	Request            []byte
}

// Answer is the driver's reply to a Question, or its gRPC status.
type Answer struct {
	Reply   []byte
	Code    uint32
	Message string
}
