package standin

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

const (
	// Recorder is the one word that follows claimcheck's path in the #! line of a recording program. It needs no shell, which a control-plane image lacks.
	Recorder = "record-call"
	// CallsSuffix, after the program's path, names the file that has a line for each call.
	CallsSuffix = ".calls"
)

// RecorderCommand records its arguments and then fails, so that the caller goes no further.
func RecorderCommand() *cobra.Command {
	return &cobra.Command{Use: Recorder + " PROGRAM [ARGUMENT]...", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			calls, err := os.OpenFile(args[0]+CallsSuffix, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			if err != nil {
				return err
			}
			_, err = calls.WriteString(strings.Join(args[1:], " ") + "\n")
			return errors.Join(errors.New("this program only records its calls"), err, calls.Close())
		}}
}
