package bench

import (
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyTheMeasuredProgramsMemoryCounts(t *testing.T) {
	g := NewWithT(t)
	child := exec.CommandContext(t.Context(), "sleep", "600")
	g.Expect(child.Start()).To(Succeed())
	t.Cleanup(func() { _ = child.Wait() })
	g.Eventually(memoryOfChild).WithArguments("sleep").Should(BeNumerically(">", 0))
	g.Expect(memoryOfChild("claimcheck")).To(BeZero())
}
