package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const commandsIntroduction = `# Commands and flags

<!-- Written by "make docs". Change the flags in internal/cli and internal/config, not this page. -->

Each flag can also be given as a variable, so that 'CLAIMCHECK_REPORT_DIR' stands for '--report-dir'. The command line wins.
An empty flag is an error, and so is an empty variable that chooses what is tested. Repeating a flag adds to
its list, and is an error for a flag that takes one value. Progress goes to stderr, and results go to stdout.
`

// commandsPage is docs/commands.md. A flag that an earlier command has in the same form is only named.
func commandsPage(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(commandsIntroduction, "'", "`"))
	described := map[string]string{}
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		if cmd.HasParent() && !cmd.HasAvailableSubCommands() {
			describeCommand(&page, cmd, described)
		}
		// run comes first, since the others borrow its flags.
		for _, first := range []bool{true, false} {
			for _, child := range cmd.Commands() {
				if child.IsAvailableCommand() && child.Name() != "completion" && (child.Name() == "run") == first {
					describe(child)
				}
			}
		}
	}
	describe(root)
	return page.String()
}

func describeCommand(page *strings.Builder, cmd *cobra.Command, described map[string]string) {
	name := strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
	fmt.Fprintf(page, "\n## %s\n\n%s.\n", name, cmd.Short)
	var rows, lenders []string
	borrowed := map[string][]string{}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		// The default of --procs is the machine's own.
		if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) && flag.Name != "procs" {
			usage += " (default " + flag.DefValue + ")"
		}
		if flag.Value.Type() == "bool" {
			value = ""
		}
		row := fmt.Sprintf("| `%s` | %s |", strings.TrimSpace("--"+flag.Name+" "+strings.ToUpper(value)), strings.NewReplacer("|", `\|`, "*", `\*`).Replace(usage))
		switch lender := described[row]; {
		case flag.Name == "help":
		case lender == "":
			rows, described[row] = append(rows, row), name
		default:
			if borrowed[lender] == nil {
				lenders = append(lenders, lender)
			}
			borrowed[lender] = append(borrowed[lender], "`--"+flag.Name+"`")
		}
	})
	if len(rows) > 0 {
		fmt.Fprintf(page, "\n| Flag | Meaning |\n|---|---|\n%s\n", strings.Join(rows, "\n"))
	}
	for _, lender := range lenders {
		fmt.Fprintf(page, "\nIt takes these as [%s](#%s) does: %s.\n", lender, strings.ReplaceAll(lender, " ", "-"), strings.Join(borrowed[lender], ", "))
	}
}
