// Package rpc carries ONC RPC calls (RFC 5531) over TCP, as far as NFSv4 needs them.
package rpc

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
)

const (
	lastFragment = 1 << 31
	// maxRecordSize leaves room for headers around the largest READ or WRITE, which is 1 MiB.
	maxRecordSize = 4 << 20
)

// ReadRecord reads one message, joining its fragments.
func ReadRecord(r io.Reader) ([]byte, error) {
	var record []byte
	for {
		var header [4]byte
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return nil, err
		}
		marker := binary.BigEndian.Uint32(header[:])
		start, size := len(record), int(marker&^lastFragment)
		if size > maxRecordSize-start {
			return nil, fmt.Errorf("RPC record exceeds %d bytes", maxRecordSize)
		}
		record = append(record, make([]byte, size)...)
		if _, err := io.ReadFull(r, record[start:]); err != nil {
			return nil, err
		}
		if marker&lastFragment != 0 {
			return record, nil
		}
	}
}

// WriteRecord writes one message as a single fragment.
func WriteRecord(w io.Writer, record []byte) error {
	buffers := net.Buffers{binary.BigEndian.AppendUint32(nil, lastFragment|uint32(len(record))), record}
	_, err := buffers.WriteTo(w)
	return err
}
