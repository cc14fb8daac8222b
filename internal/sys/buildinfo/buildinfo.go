// Package buildinfo says which claimcheck is running.
package buildinfo

import "runtime/debug"

// Module is claimcheck's module path.
const Module = "github.com/claimcheck/claimcheck"

// version is set by the Makefile.
var version string

// Version is the release or commit that this binary was built from, or "devel".
func Version() string {
	if version != "" {
		return version
	}
	if installed := ModuleVersion(); installed != "" {
		return installed
	}
	return "devel"
}

// ModuleVersion is the version that `go install` fetched, and empty for a build from a checkout.
func ModuleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == Module && info.Main.Sum != "" {
		return info.Main.Version
	}
	return ""
}
