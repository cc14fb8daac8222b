//go:build cluster && linux

package test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
)

func TestSoakCutsAFailureDownAndReplaysIt(t *testing.T) {
	g := NewWithT(t)
	leavesNothing(t)
	found := claimcheck(t, "soak", "--seed=1", "--procs=4", "--fault=clone-empty")
	g.Expect(found.specs(1)).To(have("soak/copies-true", results.Failed, " 3. Unmount volume"))
	history := filepath.Join(found.reportDir(), "evidence/v1.29/soak/copies-true/history.yaml")
	g.Expect(claimcheck(t, "soak", "--replay", history, "--fault=clone-empty").specs(1)).To(have("soak/copies-true", results.Failed, "files are missing"))
	g.Expect(claimcheck(t, "soak", "--replay", history).specs(0)).To(have("soak/copies-true", results.Passed, ""))
}
