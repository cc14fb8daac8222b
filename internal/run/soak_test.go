package run

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/soak"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/target"
)

func TestASoakSaysWhatItsCleanUpHadToForce(t *testing.T) {
	const forced = "The clean-up deleted a VolumeAttachment."
	outcome := soak.Outcome{Held: map[soak.Check]int{soak.OperationsEnd: 1}, Forced: []string{forced}}
	result := checkResult(catalog.Spec{ID: string(soak.OperationsEnd)}, outcome, soak.Options{}, &target.Target{})
	NewWithT(t).Expect(result).To(And(HaveField("Outcome", results.Passed), HaveField("Reason", forced)))
}
