package config

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func parseLine(t *testing.T, args ...string) (Settings, error) {
	t.Helper()
	s := Defaults()
	NewWithT(t).Expect(s.flags().Parse(args)).To(Succeed())
	err := s.Complete()
	return s, err
}

func TestTheRerunArgumentsGiveTheSameSettingsFromAnyFolder(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(filepath.Dir(testkit.Write(t, t.TempDir(), "driver.yaml", "storageClass: fast")))
	first, err := parseLine(t, "--driver-config=driver.yaml", "--timeout-scale=1.5", "--stock-timing", "--install=a", "--install=b", "--set=x=1,y=2",
		"--image-pull-secret=ns/login", "--image-registry=m.example/hub", "--images=packages", "--vm=none", "--keep", "--procs=1", "--spec=a/b")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(first.Scale).To(Equal(Scale(3)))
	t.Chdir(t.TempDir())
	first.ForRun, first.Keep = Defaults().ForRun, false
	g.Expect(parseLine(t, first.Args()...)).To(Equal(first))
	g.Expect(Defaults().Args()).To(BeEmpty())
}

func TestAnUpstreamFilesTimeoutsApplyAndTheFlagReplacesItsClass(t *testing.T) {
	g := NewWithT(t)
	file := "--driver-config=" + testkit.Write(t, t.TempDir(), "driver.yaml", "{DriverInfo: {Name: a}, Timeouts: {PodStart: 12m}, StorageClass: {FromFile: absent.yaml}}")
	g.Expect(testkit.ErrorOf(parseLine(t, file))).To(testkit.FailSaying("absent.yaml", "--storage-class"))
	g.Expect(parseLine(t, file, "--storage-class=fast")).To(HaveField("Scale", Scale(6)))
}

func TestASuiteReadsTheVariablesAsTheCommandDoes(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("CLAIMCHECK_TIMEOUT_SCALE", "2")
	t.Setenv("CLAIMCHECK_EVIDENCE_DIR", "kept")
	g.Expect(FromEnvironment()).To(And(HaveField("Scale", Scale(2)), HaveField("EvidenceDir", "kept")))
	t.Setenv("CLAIMCHECK_CONTEXT", "")
	g.Expect(testkit.ErrorOf(FromEnvironment())).To(testkit.FailSaying("CLAIMCHECK_CONTEXT is set but empty"))
}
