package cli

import (
	"cmp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// eachFlag visits every flag that a user can see, with the words of its command.
func eachFlag(cmd *cobra.Command, visit func(command string, flag *pflag.Flag)) {
	if cmd.Hidden {
		return
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { visit(strings.TrimPrefix(cmd.CommandPath(), "claimcheck"), flag) })
	for _, child := range cmd.Commands() {
		eachFlag(child, visit)
	}
}

func TestNoFlagTakesAnEmptyValue(t *testing.T) {
	eachFlag(newRootCommand(), func(command string, flag *pflag.Flag) {
		if status, printed := withoutEngine(t, command+" --"+flag.Name+"="); status != 2 || !strings.Contains(printed, "it is empty") {
			t.Errorf("%s --%s=: exit status %d and:\n%s", command, flag.Name, status, printed)
		}
	})
}

func TestARepeatedFlagAddsToAListOrIsRefused(t *testing.T) {
	eachFlag(newRootCommand(), func(command string, flag *pflag.Flag) {
		first, second := "0", "1"
		if flag.Value.Type() == "duration" {
			first, second = "1m", "2m"
		}
		valid := map[string]string{"timeout-scale": "2", "image-registry": "m.example", "image-pull-secret": "a/b"}[flag.Name]
		if choices := config.Choices(&pflag.Flag{Value: flag.Value.(*strictValue).Value}); choices != nil {
			valid = choices[0]
		}
		g := NewWithT(t)
		g.Expect(flag.Value.Set(cmp.Or(valid, first))).To(Succeed())
		if err := flag.Value.Set(second); err != nil {
			g.Expect(err).To(testkit.FailSaying("takes one value"))
		} else {
			g.Expect(flag.Value.String()).To(ContainSubstring("0,1"), "%s --%s", command, flag.Name)
		}
	})
}

func TestRepeatedVersionsAddUp(t *testing.T) {
	_, printed := withoutEngine(t, "matrix --dry-run --kubernetes 1.25 --kubernetes 1.29")
	NewWithT(t).Expect(printed).To(And(testkit.Say("Kubernetes 1.25", "Kubernetes 1.29"), Not(ContainSubstring("Kubernetes 1.17"))))
}

func TestAnEmptyVariableCannotChangeWhatIsTested(t *testing.T) {
	for name, want := range map[string]int{"CONTEXT": 2, "KUBECONFIG": 2, "SPEC": 2, "REQUIRE": 2, "LABEL_FILTER": 2, "INSTALL": 2, "KUBERNETES": 2, "PROCS": 0} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CLAIMCHECK_"+name, "")
			status, printed := withoutEngine(t, "run --dry-run")
			NewWithT(t).Expect(status).To(Equal(want), printed)
			NewWithT(t).Expect(strings.Contains(printed, name+" is set but empty")).To(Equal(want == 2), printed)
		})
	}
}
