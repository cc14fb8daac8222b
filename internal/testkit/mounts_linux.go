package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
)

const ownMountsVariable = "CLAIMCHECK_TEST_OWN_MOUNTS"

// RunWithOwnMounts runs the tests in a mount namespace of their own, and returns their exit code.
// Any namespace that is made on the host meanwhile, as by another package's tests, would otherwise
// get a copy of their mounts, and keep a device in use after its unmount.
func RunWithOwnMounts(m *testing.M) int {
	// Only root can mount.
	if os.Getenv(ownMountsVariable) != "" || os.Geteuid() != 0 {
		return m.Run()
	}
	// Pdeathsig comes when the thread ends.
	runtime.LockOSThread()
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env = append(os.Environ(), ownMountsVariable+"=1")
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if err := tests.Start(); err != nil {
		// As in an unprivileged container, where the tests that mount are skipped.
		fmt.Fprintln(os.Stderr, "running in the host's mount namespace:", err)
		return m.Run()
	}
	_ = tests.Wait() // The exit code is passed on.
	return tests.ProcessState.ExitCode()
}
