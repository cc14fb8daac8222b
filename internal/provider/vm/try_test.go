package vm

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestKVMCountsOnlyIfAKernelStartsOnIt(t *testing.T) {
	g := NewWithT(t)
	running := func(script string) QEMU {
		return QEMU{arch: "amd64", accelerator: "kvm", path: testkit.Write(t, t.TempDir(), "qemu", "#!/bin/sh\n"+script)}
	}
	g.Expect(running("echo 'Kernel panic - not syncing: VFS: Unable to mount root fs on unknown-block(0,0)'").Try(t.Context(), "")).To(Succeed())
	g.Expect(running("echo 'failed to initialize kvm' >&2; exit 1").Try(t.Context(), "")).To(testkit.FailSaying("failed to initialize kvm"))

	soon, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	silent := running("exec sleep 3600")
	g.Expect(silent.Try(soon, "")).To(testkit.FailSaying("console stayed empty"))
	g.Expect(silent.Emulated().Try(t.Context(), "")).To(Succeed())
}
