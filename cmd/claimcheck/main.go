// Command claimcheck shows on real clusters how Kubernetes storage behaves.
package main

import (
	"os"

	"github.com/claimcheck/claimcheck/internal/cli"
)

func main() { os.Exit(cli.Execute(os.Args[1:], os.Stdout, os.Stderr)) }
