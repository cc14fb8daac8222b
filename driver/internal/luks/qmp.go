//go:build linux

package luks

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// The helper's pod may start after the node plugin's.
	dialTimeout    = 10 * time.Second
	sessionTimeout = time.Minute
)

// monitor is a session of the QEMU Machine Protocol.
type monitor struct {
	conn    net.Conn
	decoder *json.Decoder
}

// arguments has the fields of all the commands that the driver sends.
type arguments struct {
	ID         string     `json:"id,omitempty"`
	NodeName   string     `json:"node-name,omitempty"`
	QOMType    string     `json:"qom-type,omitempty"`
	Data       []byte     `json:"data,omitempty"`
	Format     string     `json:"format,omitempty"`
	Driver     string     `json:"driver,omitempty"`
	KeySecret  string     `json:"key-secret,omitempty"`
	File       *arguments `json:"file,omitempty"`
	Filename   string     `json:"filename,omitempty"`
	Type       string     `json:"type,omitempty"`
	Mountpoint string     `json:"mountpoint,omitempty"`
	Writable   bool       `json:"writable,omitempty"`
	ReadOnly   bool       `json:"read-only,omitempty"`
	Growable   bool       `json:"growable,omitempty"`
	Size       int64      `json:"size,omitempty"`
}

func dialMonitor(ctx context.Context, socket string) (*monitor, error) {
	var conn net.Conn
	var dialErr error
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, dialTimeout, true, func(context.Context) (bool, error) {
		conn, dialErr = net.Dial("unix", socket)
		return dialErr == nil, nil
	})
	if err != nil {
		return nil, fmt.Errorf("the node's crypt helper is not running: %w", dialErr)
	}
	m := &monitor{conn: conn, decoder: json.NewDecoder(conn)}
	if err = conn.SetDeadline(time.Now().Add(sessionTimeout)); err == nil {
		err = m.run("qmp_capabilities", arguments{})
	}
	if err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *monitor) close() { _ = m.conn.Close() }

func (m *monitor) run(command string, args arguments) error {
	_, err := m.ask(command, args)
	return err
}

// lists reports whether a query's answer has an entry for the block node.
func (m *monitor) lists(query, nodeName string) (bool, error) {
	answer, err := m.ask(query, arguments{})
	if err != nil {
		return false, err
	}
	var entries []struct {
		NodeName string `json:"node-name"`
	}
	if err := json.Unmarshal(answer, &entries); err != nil {
		return false, fmt.Errorf("qemu %s: %w", query, err)
	}
	for _, entry := range entries {
		if entry.NodeName == nodeName {
			return true, nil
		}
	}
	return false, nil
}

func (m *monitor) ask(command string, args arguments) (json.RawMessage, error) {
	request := struct {
		Execute   string    `json:"execute"`
		Arguments arguments `json:"arguments"`
	}{command, args}
	if err := json.NewEncoder(m.conn).Encode(request); err != nil {
		return nil, fmt.Errorf("qemu %s: %w", command, err)
	}
	// The greeting and events have neither field, and are passed over.
	for {
		var reply struct {
			Return json.RawMessage `json:"return"`
			Error  *struct {
				Description string `json:"desc"`
			} `json:"error"`
		}
		if err := m.decoder.Decode(&reply); err != nil {
			return nil, fmt.Errorf("qemu %s: %w", command, err)
		}
		if reply.Error != nil {
			return nil, fmt.Errorf("qemu %s: %s", command, reply.Error.Description)
		}
		if reply.Return != nil {
			return reply.Return, nil
		}
	}
}
