// Package buildinfo says which claimcheck is running.
package buildinfo

import (
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
)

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
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if dependency.Path == Module && dependency.Replace == nil {
				return dependency.Version
			}
		}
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

// OtherMain is the import path of the main package, if that is in another module and so may have specs of its own.
func OtherMain() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path != Module {
		return info.Path
	}
	return ""
}

// Program is the command that has this binary's specs.
func Program() string {
	switch main := OtherMain(); main {
	case "":
		return "claimcheck"
	case "command-line-arguments":
		return filepath.Base(os.Args[0])
	default:
		return path.Base(main)
	}
}
