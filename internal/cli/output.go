package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
)

// outputFormat is the flag of a command that prints a document.
type outputFormat string

// addOutputFlag refuses an unknown format before the command does any work.
func addOutputFlag(cmd *cobra.Command) *outputFormat {
	format := cmd.Flags().StringP("output", "o", "text", "text, markdown or json")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !slices.Contains([]string{"text", "markdown", "json"}, *format) {
			return fmt.Errorf("unknown output format %q; choose text, markdown or json", *format)
		}
		return nil
	}
	return (*outputFormat)(format)
}

// document is its own form in JSON.
type document interface {
	String() string
	Markdown() string
}

func (f outputFormat) print(out io.Writer, d document) (err error) {
	switch f {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(d)
	case "markdown":
		_, err = io.WriteString(out, d.Markdown())
	default:
		_, err = io.WriteString(out, d.String())
	}
	return err
}
