package rpc

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/buildbarn/go-xdr/pkg/protocols/nfsv4"
	"github.com/buildbarn/go-xdr/pkg/protocols/rpcv2"
	xdr "github.com/buildbarn/go-xdr/pkg/runtime"
)

const (
	rpcVersion        = 2
	nfsVersion        = 4
	compoundProcedure = 1
	maxAuthSysGroups  = 16
)

// Credentials say on whose behalf a call is made. The zero value is root.
type Credentials struct {
	UID, GID uint32
	Groups   []uint32
}

func encodeCall(xid uint32, who Credentials, args *nfsv4.Compound4args) ([]byte, error) {
	var auth, call bytes.Buffer
	parameters := rpcv2.AuthsysParms{
		Machinename: "claimcheck",
		Uid:         who.UID,
		Gid:         who.GID,
		Gids:        who.Groups[:min(len(who.Groups), maxAuthSysGroups)],
	}
	if _, err := parameters.WriteTo(&auth); err != nil {
		return nil, err
	}
	header := rpcv2.RpcMsg{Xid: xid, Body: &rpcv2.RpcMsgBody_CALL{Cbody: rpcv2.CallBody{
		Rpcvers: rpcVersion,
		Prog:    nfsv4.NFS4_PROGRAM_PROGRAM_NUMBER,
		Vers:    nfsVersion,
		Proc:    compoundProcedure,
		Cred:    rpcv2.OpaqueAuth{Flavor: rpcv2.AUTH_SYS, Body: auth.Bytes()},
	}}}
	if _, err := header.WriteTo(&call); err != nil {
		return nil, err
	}
	if _, err := args.WriteTo(&call); err != nil {
		return nil, err
	}
	return call.Bytes(), nil
}

func decodeReply(xid uint32, record []byte) (*nfsv4.Compound4res, error) {
	r := bytes.NewReader(record)
	var header rpcv2.RpcMsg
	if _, err := header.ReadFrom(r); err != nil {
		return nil, err
	}
	reply, ok := header.Body.(*rpcv2.RpcMsgBody_REPLY)
	if !ok || header.Xid != xid {
		return nil, errors.New("the server's message does not answer the call")
	}
	accepted, ok := reply.Rbody.(*rpcv2.ReplyBody_MSG_ACCEPTED)
	if !ok {
		return nil, errors.New("the server denied the call")
	}
	if status := accepted.Areply.ReplyData.GetStat(); status != rpcv2.SUCCESS {
		return nil, fmt.Errorf("the server refused the call: %s", rpcv2.AcceptStat_name[status])
	}
	var result nfsv4.Compound4res
	if _, err := result.ReadFrom(r); err != nil {
		return nil, err
	}
	return &result, nil
}

// MinorVersion returns the minor version of an NFSv4 COMPOUND call, and false for any other record.
// It stops before the operations, so it also understands calls that use ones unknown to this client.
func MinorVersion(record []byte) (uint32, bool) {
	r := bytes.NewReader(record)
	var header rpcv2.RpcMsg
	if _, err := header.ReadFrom(r); err != nil {
		return 0, false
	}
	call, ok := header.Body.(*rpcv2.RpcMsgBody_CALL)
	if !ok || call.Cbody.Prog != nfsv4.NFS4_PROGRAM_PROGRAM_NUMBER ||
		call.Cbody.Vers != nfsVersion || call.Cbody.Proc != compoundProcedure {
		return 0, false
	}
	if _, _, err := xdr.ReadVariableLengthOpaque(r, math.MaxUint16); err != nil { // the tag
		return 0, false
	}
	minor, _, err := xdr.ReadUnsignedInt(r)
	return minor, err == nil
}
