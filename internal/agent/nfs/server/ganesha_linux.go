package server

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"text/template"
)

//go:embed ganesha.conf.tmpl
var configTemplate string

type config struct {
	Dir, ExportPath, StateDir, Identity string
	Port                                int
}

// runGanesha returns an error whenever Ganesha ends. It kills Ganesha when the context ends, since
// an orderly shutdown takes seconds and there is no state to save.
func runGanesha(ctx context.Context, dir string, port int, log io.Writer) error {
	if err := ensureMountTable(); err != nil {
		return err
	}
	stateDir, err := os.MkdirTemp("", "ganesha")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(stateDir) }()
	configFile := filepath.Join(stateDir, "ganesha.conf")
	settings := config{Dir: dir, ExportPath: ExportPath, StateDir: stateDir, Identity: rand.Text(), Port: port}
	if err := settings.writeTo(configFile); err != nil {
		return err
	}

	// Clients notice a restart by the epoch. The default, the time in seconds, hides a quick one.
	epoch := fmt.Sprint(mathrand.Int32())
	ganesha := exec.CommandContext(ctx, "ganesha.nfsd", "-F", "-E", epoch, "-N", "NIV_WARN", "-L", "STDOUT",
		"-f", configFile, "-p", filepath.Join(stateDir, "pid"))
	// A bus that does not exist keeps Ganesha from claiming its name on the host's.
	ganesha.Env = append(os.Environ(), "DBUS_SYSTEM_BUS_ADDRESS=unix:path="+filepath.Join(stateDir, "no-bus"))
	output, err := ganesha.StdoutPipe()
	if err != nil {
		return err
	}
	ganesha.Stderr = ganesha.Stdout
	ganesha.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := ganesha.Start(); err != nil {
		return err
	}
	relayLog(output, log)
	if err := ganesha.Wait(); err != nil {
		return fmt.Errorf("ganesha.nfsd: %w", err)
	}
	return errors.New("ganesha.nfsd exited")
}

// relayLog passes on whole lines, so that they cannot tear ours, and drops the dozens in which
// Ganesha announces its log levels.
func relayLog(from io.Reader, to io.Writer) {
	for lines := bufio.NewScanner(from); lines.Scan(); {
		if !strings.Contains(lines.Text(), ":LOG :NULL") {
			_, _ = fmt.Fprintln(to, lines.Text())
		}
	}
}

func (c config) writeTo(file string) error {
	if strings.ContainsAny(c.Dir+c.StateDir, "\"\\\n") {
		return fmt.Errorf("ganesha's configuration cannot quote %q or %q", c.Dir, c.StateDir)
	}
	var text bytes.Buffer
	if err := template.Must(template.New("ganesha.conf").Parse(configTemplate)).Execute(&text, c); err != nil {
		return err
	}
	return os.WriteFile(file, text.Bytes(), 0o600)
}

// ensureMountTable supplies /etc/mtab, where Ganesha looks for file systems. Containers often lack it.
func ensureMountTable() error {
	if _, err := os.Lstat("/etc/mtab"); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Symlink("/proc/self/mounts", "/etc/mtab")
}
