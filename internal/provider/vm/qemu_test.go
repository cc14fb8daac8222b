package vm

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestAVMHasNoNetworkAndLeavesItsRootDiskAlone(t *testing.T) {
	for arch := range platforms {
		line := strings.Join(QEMU{arch: arch, accelerator: emulator}.arguments(config.CgroupV1, "/a,b"), " ")
		NewWithT(t).Expect(line).To(testkit.Say("-nodefaults", "-nic none", "unified_cgroup_hierarchy=false", "file=/a,,b/root,snapshot=on"))
	}
}

func TestAMissingQEMUSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	NewWithT(t).Expect(testkit.ErrorOf(Find("arm64", true))).To(testkit.FailSaying("apt-get install qemu-system-arm"))
}
