// Command claimcheck shows on real clusters how Kubernetes storage behaves.
package main

import "github.com/claimcheck/claimcheck"

func main() { claimcheck.Main() }
