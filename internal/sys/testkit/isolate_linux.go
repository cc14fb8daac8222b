package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
)

const isolatedVariable = "CLAIMCHECK_TEST_ISOLATED"

// Isolated reports whether RunIsolated started this process.
func Isolated() bool { return os.Getenv(isolatedVariable) != "" }

// RunIsolated runs the test binary again in new namespaces, and exits as it does. It returns only
// if the namespaces cannot be made.
func RunIsolated(namespaces *syscall.SysProcAttr) error {
	// A Pdeathsig comes when the thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env = append(os.Environ(), isolatedVariable+"=1")
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = namespaces
	if err := tests.Start(); err != nil {
		return fmt.Errorf("making namespaces: %w", err)
	}
	_ = tests.Wait() // The exit code is passed on.
	os.Exit(tests.ProcessState.ExitCode())
	return nil
}

// RunWithOwnMounts runs the tests in a mount namespace of their own, and exits with their code.
// Any namespace that is made on the host meanwhile, as by another package's tests, would otherwise
// get a copy of their mounts, and keep a device in use after its unmount.
func RunWithOwnMounts(m *testing.M) {
	// Only root can mount.
	if !Isolated() && os.Geteuid() == 0 {
		err := RunIsolated(&syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL})
		// As in an unprivileged container, where the tests that mount are skipped.
		fmt.Fprintln(os.Stderr, "running in the host's mount namespace:", err)
	}
	os.Exit(m.Run())
}
