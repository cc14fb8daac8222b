// Package claimcheck makes the claimcheck command out of any program, with that program's specs beside its own:
//
//	import (
//		"github.com/claimcheck/claimcheck"
//		_ "example.com/storage/specs"
//	)
//
//	func main() { claimcheck.Main() }
//
// Package fixtures is what the specs are written with.
package claimcheck

import (
	"os"

	"github.com/claimcheck/claimcheck/internal/cli"
)

// Main runs the command line, and exits with its status. Call it before anything else that main does:
// the program starts itself again for each spec, and inside nodes, pods and VMs.
func Main() { os.Exit(cli.Execute(os.Args[1:], os.Stdout, os.Stderr)) }
