package nfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const (
	daemonVariable = "CLAIMCHECK_NFS_DAEMON"
	daemonLog      = "/var/log/claimcheck-nfs/mounts.log"
	reportFD       = 3 // the first of exec.Cmd's ExtraFiles
	successReport  = "mounted"
)

func isDaemon() bool { return os.Getenv(daemonVariable) != "" }

// startDaemon runs this same command again, detached, and waits for its report. The daemon shares
// no output with this process, because the kubelet reads that until it is closed.
func startDaemon(ctx context.Context) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = reports.Close() }()

	daemon := exec.Command(executable, os.Args[1:]...)
	daemon.Env = append(os.Environ(), daemonVariable+"=1")
	daemon.ExtraFiles = []*os.File{reporter}
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if log, err := openDaemonLog(); err == nil { // A mount is worth more than its log.
		defer func() { _ = log.Close() }()
		daemon.Stderr = log
	}
	err = daemon.Start()
	_ = reporter.Close()
	if err != nil {
		return err
	}

	stop := context.AfterFunc(ctx, func() { _ = daemon.Process.Kill() })
	report, err := io.ReadAll(reports)
	stop()
	switch {
	case err != nil:
		return err
	case string(report) == successReport:
		return daemon.Process.Release()
	case len(report) == 0:
		return fmt.Errorf("the daemon ended without a report, see %s: %w", daemonLog, daemon.Wait())
	default:
		_ = daemon.Wait() // The report says more than the exit status.
		return errors.New(string(report))
	}
}

func openDaemonLog() (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(daemonLog), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(daemonLog, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}

// reportToParent ignores failures: a parent that has gone needs no report.
func reportToParent(outcome error) {
	report := successReport
	if outcome != nil {
		report = outcome.Error()
	}
	pipe := os.NewFile(reportFD, "report")
	_, _ = pipe.WriteString(report)
	_ = pipe.Close()
}
