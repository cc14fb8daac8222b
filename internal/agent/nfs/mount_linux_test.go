package nfs

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestServerAndMountAgreeOnTheVersion(t *testing.T) {
	s := startServer(t)
	wantSeen := func(want ...string) {
		t.Helper()
		if diff := cmp.Diff(want, VersionsSeen(readFile(t, s.logFile))); diff != "" {
			t.Errorf("versions seen (-want +got):\n%s", diff)
		}
	}
	wantSeen()
	wantOptions(t, s.mount(t, "hard,nfsvers=4.1"), "rw", "hard", "vers=4.1")
	wantSeen("4.1")
	wantOptions(t, s.mount(t, "soft"), "soft", "vers=4.2")
	wantSeen("4.1", "4.2")
}

func TestGenericFlagsAreEnforced(t *testing.T) {
	dir := startServer(t).mount(t, "ro,noexec,nosuid,noatime")
	wantOptions(t, dir, "ro", "noexec", "nosuid", "noatime")
	if err := os.WriteFile(dir+"/f", nil, 0o644); !errors.Is(err, syscall.EROFS) {
		t.Errorf("writing gave %v", err)
	}
}

func TestFailedMountsSayWhyAndLeaveNothing(t *testing.T) {
	s := startServer(t)
	dir := t.TempDir()
	for _, c := range []struct{ path, dir, options, want string }{
		{ExportPath + "/missing", dir, "", "NFS4ERR_NOENT"},
		{ExportPath, dir + "/missing", "", "no such file"},
		{ExportPath, dir, "vers=3", "version 3 is not supported"},
		{ExportPath, dir, "bogus", "unknown"},
		{ExportPath, dir, "port=1,retry=0", "connection refused"},
	} {
		output, err := claimcheck("mount", "127.0.0.1:"+c.path, c.dir, "-o", fmt.Sprintf("port=%d,%s", s.port, c.options)).CombinedOutput()
		if err == nil || !strings.Contains(string(output), c.want) {
			t.Errorf("%+v: got %v, %s", c, err, output)
		}
	}
	must(t, claimcheck("mount", "127.0.0.1:"+ExportPath, dir, "-sfnv", "-o", "bogus").Run())
	wantUnmounted(t, dir)
}

func TestDaemonExitsWithItsMount(t *testing.T) {
	s := startServer(t)
	live, plain, forced := s.mount(t, ""), s.mount(t, ""), s.mount(t, "")
	if !daemonRuns(live) {
		t.Fatal("found no daemon")
	}
	shell(t, "/", nil, "umount "+live, "")
	wantUnmounted(t, live)

	s.stop(t)
	shell(t, "/", nil, fmt.Sprintf("stat %[1]s >/dev/null; umount %[1]s; umount -f %s", plain, forced), "")
	wantUnmounted(t, plain)
	wantUnmounted(t, forced)
}

func wantOptions(t *testing.T, dir string, want ...string) {
	t.Helper()
	options, err := MountOptions(readFile(t, "/proc/mounts"), dir)
	must(t, err)
	for _, option := range want {
		if !slices.Contains(options, option) {
			t.Errorf("%q is not among %q", option, options)
		}
	}
}

func wantUnmounted(t *testing.T, dir string) {
	t.Helper()
	if options, err := MountOptions(readFile(t, "/proc/mounts"), dir); err == nil {
		t.Errorf("%s is still mounted with %q", dir, options)
	}
	awaitDaemonExit(t, dir)
}
