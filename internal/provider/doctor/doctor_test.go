package doctor

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func finding(subject string, level Level, text string) OmegaMatcher {
	return And(HaveField("Subject", subject), HaveField("Level", level), HaveField("Text", ContainSubstring(text)))
}

func TestTheKernelIsJudgedByItsFeaturesAndModules(t *testing.T) {
	g := NewWithT(t)
	bare, err := parseSurvey("128\n8192\n1000\nnodev\tproc\n")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(bare.examine()).To(HaveEach(HaveField("Level", Not(Equal(OK)))))

	full, err := parseSurvey("1024\n524288\n50000000\n\txfs\n237 loop-control\nnfsv4\ndm_crypt\n")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(full.examine()).To(And(HaveEach(HaveField("Level", OK)), ContainElement(finding("disk", OK, "47 GiB"))))

	g.Expect(testkit.ErrorOf(parseSurvey("sh: not found"))).To(testkit.FailSaying("could not be examined"))
}

func TestEachShortcomingOfTheEngineHasItsFix(t *testing.T) {
	NewWithT(t).Expect(examineEngine(engine.Info{ServerVersion: "19.03.15", CgroupVersion: "2", SecurityOptions: []string{"name=rootless"}, NCPU: 1})).To(HaveExactElements(
		finding("engine", Warning, "20.10"), finding("rootless", Problem, "--vm"), finding("cgroup", OK, "v2"), finding("memory", Warning, "5 GiB")))
}

func TestAMachineWithJustTheMemoryThatIsAskedForHasEnough(t *testing.T) {
	for mebibytes, level := range map[int64]Level{4920: OK, 3900: Warning} {
		NewWithT(t).Expect(examineEngine(engine.Info{NCPU: 2, MemTotal: mebibytes << 20})).To(ContainElement(finding("memory", level, "GiB")))
	}
}

func TestOldVersionsOnCgroupV2NeedQEMU(t *testing.T) {
	g, path := NewWithT(t), t.TempDir()
	t.Setenv("PATH", path)
	examine := func() []Finding {
		return examineVersions(t.Context(), &images.Builder{Engine: engine.Info{CgroupVersion: "2", Architecture: runtime.GOARCH}}, config.FromPackages, true)
	}
	g.Expect(examine()).To(ContainElement(And(finding("Kubernetes", Warning, "1.17, 1.18: cannot run"), HaveField("Text", ContainSubstring("apt-get install qemu")))))

	for _, program := range []string{"qemu-system-x86_64", "qemu-system-aarch64", "mmdebstrap", "micromamba", "go"} {
		testkit.Write(t, path, program, "#!/bin/sh\n")
	}
	if runtime.GOOS == "linux" {
		g.Expect(examine()).To(ContainElement(finding("Kubernetes", OK, "1.17, 1.18: from packages, in a VM")))
	}
}

func TestNewVersionsOnCgroupV1NeedQEMU(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	mirror := httptest.NewServer(http.NotFoundHandler())
	defer mirror.Close()
	builder := &images.Builder{Registry: mirror.Listener.Addr().String(), Engine: engine.Info{CgroupVersion: "1", Architecture: runtime.GOARCH}}
	NewWithT(t).Expect(examineVersions(t.Context(), builder, config.AutoImages, true)).To(ContainElements(
		finding("Kubernetes", Warning, "1.37: cannot run: this version needs cgroup v2"), finding("Kubernetes", Problem, "404")))
}

func TestKVMIsAdvisedOnlyWhereThereIsOne(t *testing.T) {
	g, emulated := NewWithT(t), vm.QEMU{}.Emulated()
	g.Expect(describeVM(emulated, true)).To(ContainSubstring("join the group"))
	g.Expect(describeVM(emulated, false)).NotTo(ContainSubstring("KVM"))
}
