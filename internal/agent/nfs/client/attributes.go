package client

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"syscall"
	"time"

	"github.com/buildbarn/go-xdr/pkg/protocols/nfsv4"
	xdr "github.com/buildbarn/go-xdr/pkg/runtime"
)

const (
	nobody       = 65534
	maxOwnerSize = 1024
)

// Attributes hold what was asked of the server about a file or its file system. The rest is zero.
type Attributes struct {
	Mode                        uint32 // type and permissions, as in st_mode
	FileID, Size, SpaceUsed     uint64
	Links, UID, GID             uint32
	Accessed, Modified, Changed time.Time
	Usage                       Usage

	lease time.Duration
}

// Usage says how full a file system is.
type Usage struct {
	BytesTotal, BytesFree, BytesAvailable uint64
	FilesTotal, FilesFree                 uint64
}

// IsDir reports whether the file is a directory.
func (a Attributes) IsDir() bool { return a.Mode&syscall.S_IFMT == syscall.S_IFDIR }

// Changes name the attributes to set. Nil leaves one as it is.
type Changes struct {
	Size               *uint64
	Permissions        *uint32
	UID, GID           *uint32
	Accessed, Modified *Timestamp
}

// Timestamp is a time to set. The zero value is the server's present, which needs only write permission.
type Timestamp struct{ At time.Time }

var fileTypes = map[nfsv4.NfsFtype4]uint32{
	nfsv4.NF4REG:  syscall.S_IFREG,
	nfsv4.NF4DIR:  syscall.S_IFDIR,
	nfsv4.NF4LNK:  syscall.S_IFLNK,
	nfsv4.NF4BLK:  syscall.S_IFBLK,
	nfsv4.NF4CHR:  syscall.S_IFCHR,
	nfsv4.NF4SOCK: syscall.S_IFSOCK,
	nfsv4.NF4FIFO: syscall.S_IFIFO,
}

var (
	getFileAttributes = getAttributes(
		nfsv4.FATTR4_TYPE, nfsv4.FATTR4_SIZE, nfsv4.FATTR4_FILEID, nfsv4.FATTR4_MODE, nfsv4.FATTR4_NUMLINKS,
		nfsv4.FATTR4_OWNER, nfsv4.FATTR4_OWNER_GROUP, nfsv4.FATTR4_SPACE_USED,
		nfsv4.FATTR4_TIME_ACCESS, nfsv4.FATTR4_TIME_METADATA, nfsv4.FATTR4_TIME_MODIFY)
	getUsage = getAttributes(
		nfsv4.FATTR4_FILES_FREE, nfsv4.FATTR4_FILES_TOTAL,
		nfsv4.FATTR4_SPACE_AVAIL, nfsv4.FATTR4_SPACE_FREE, nfsv4.FATTR4_SPACE_TOTAL)
)

func getAttributes(numbers ...int) operation {
	return &nfsv4.NfsArgop4_OP_GETATTR{Opgetattr: nfsv4.Getattr4args{AttrRequest: bitmap(numbers...)}}
}

func bitmap(numbers ...int) nfsv4.Bitmap4 {
	words := make(nfsv4.Bitmap4, 2)
	for _, number := range numbers {
		words[number/32] |= 1 << (number % 32)
	}
	return words
}

func decodeAttributes(encoded nfsv4.Fattr4) (Attributes, error) {
	var a Attributes
	r := bytes.NewReader(encoded.AttrVals)
	for number := range 32 * len(encoded.Attrmask) {
		if encoded.Attrmask[number/32]&(1<<(number%32)) == 0 {
			continue
		}
		if err := a.decode(number, r); err != nil {
			return Attributes{}, fmt.Errorf("attribute %d: %w", number, err)
		}
	}
	return a, nil
}

func (a *Attributes) decode(number int, r io.Reader) (err error) {
	var word uint32
	switch number {
	case nfsv4.FATTR4_TYPE:
		word, _, err = xdr.ReadUnsignedInt(r)
		a.Mode |= fileTypes[nfsv4.NfsFtype4(word)]
	case nfsv4.FATTR4_MODE:
		word, _, err = xdr.ReadUnsignedInt(r)
		a.Mode |= word & 0o7777
	case nfsv4.FATTR4_LEASE_TIME:
		word, _, err = xdr.ReadUnsignedInt(r)
		a.lease = time.Duration(word) * time.Second
	case nfsv4.FATTR4_NUMLINKS:
		a.Links, _, err = xdr.ReadUnsignedInt(r)
	case nfsv4.FATTR4_SIZE:
		a.Size, _, err = xdr.ReadUnsignedHyper(r)
	case nfsv4.FATTR4_FILEID:
		a.FileID, _, err = xdr.ReadUnsignedHyper(r)
	case nfsv4.FATTR4_SPACE_USED:
		a.SpaceUsed, _, err = xdr.ReadUnsignedHyper(r)
	case nfsv4.FATTR4_FILES_FREE:
		a.Usage.FilesFree, _, err = xdr.ReadUnsignedHyper(r)
	case nfsv4.FATTR4_FILES_TOTAL:
		a.Usage.FilesTotal, _, err = xdr.ReadUnsignedHyper(r)
	case nfsv4.FATTR4_SPACE_AVAIL:
		a.Usage.BytesAvailable, _, err = xdr.ReadUnsignedHyper(r)
	case nfsv4.FATTR4_SPACE_FREE:
		a.Usage.BytesFree, _, err = xdr.ReadUnsignedHyper(r)
	case nfsv4.FATTR4_SPACE_TOTAL:
		a.Usage.BytesTotal, _, err = xdr.ReadUnsignedHyper(r)
	case nfsv4.FATTR4_OWNER:
		a.UID, err = readOwner(r)
	case nfsv4.FATTR4_OWNER_GROUP:
		a.GID, err = readOwner(r)
	case nfsv4.FATTR4_TIME_ACCESS:
		a.Accessed, err = readTime(r)
	case nfsv4.FATTR4_TIME_METADATA:
		a.Changed, err = readTime(r)
	case nfsv4.FATTR4_TIME_MODIFY:
		a.Modified, err = readTime(r)
	default:
		err = syscall.EPROTO // It was not asked for, and its length is unknown.
	}
	return err
}

func readOwner(r io.Reader) (uint32, error) {
	name, _, err := xdr.ReadUTF8String(r, maxOwnerSize)
	if id, notNumeric := strconv.ParseUint(name, 10, 32); notNumeric == nil {
		return uint32(id), err
	}
	return nobody, err
}

func readTime(r io.Reader) (time.Time, error) {
	var t nfsv4.Nfstime4
	_, err := t.ReadFrom(r)
	return time.Unix(t.Seconds, int64(t.Nseconds)), err
}

// encode writes the values in the order of their attribute numbers, as the protocol requires.
// Writing to a bytes.Buffer cannot fail.
func (c Changes) encode() nfsv4.Fattr4 {
	var numbers []int
	var values bytes.Buffer
	if c.Size != nil {
		numbers = append(numbers, nfsv4.FATTR4_SIZE)
		values.Write(binary.BigEndian.AppendUint64(nil, *c.Size))
	}
	if c.Permissions != nil {
		numbers = append(numbers, nfsv4.FATTR4_MODE)
		values.Write(binary.BigEndian.AppendUint32(nil, *c.Permissions&0o7777))
	}
	if c.UID != nil {
		numbers = append(numbers, nfsv4.FATTR4_OWNER)
		_, _ = xdr.WriteUTF8String(&values, maxOwnerSize, fmt.Sprint(*c.UID))
	}
	if c.GID != nil {
		numbers = append(numbers, nfsv4.FATTR4_OWNER_GROUP)
		_, _ = xdr.WriteUTF8String(&values, maxOwnerSize, fmt.Sprint(*c.GID))
	}
	if c.Accessed != nil {
		numbers = append(numbers, nfsv4.FATTR4_TIME_ACCESS_SET)
		_, _ = c.Accessed.message().WriteTo(&values)
	}
	if c.Modified != nil {
		numbers = append(numbers, nfsv4.FATTR4_TIME_MODIFY_SET)
		_, _ = c.Modified.message().WriteTo(&values)
	}
	return nfsv4.Fattr4{Attrmask: bitmap(numbers...), AttrVals: values.Bytes()}
}

func (t Timestamp) message() nfsv4.Settime4 {
	if t.At.IsZero() {
		return &nfsv4.Settime4_default{SetIt: nfsv4.SET_TO_SERVER_TIME4}
	}
	return &nfsv4.Settime4_SET_TO_CLIENT_TIME4{Time: nfsv4.Nfstime4{Seconds: t.At.Unix(), Nseconds: uint32(t.At.Nanosecond())}}
}
