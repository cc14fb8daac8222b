// Command acmecheck is claimcheck with a team's own specs in it:
//
//	CGO_ENABLED=0 go install ./acmecheck
//	acmecheck run --label-filter house-rule
package main

import (
	"github.com/claimcheck/claimcheck"

	_ "example.com/own-suite"
)

func main() { claimcheck.Main() }
