package capability

import (
	"fmt"
	"strings"
)

const (
	pageStart = `# Capabilities

<!-- Written by "make docs" from internal/capability/table.go. Change that, not this page. -->

A capability is something that a spec needs of the cluster or its driver. Without it, the spec is
~unsupported~, and says what would let it run.

## What a driver config can claim

These are the keys under ~capabilities~ in a [driver config](driver-config.md). What is claimed has to work.
What is left out is detected, or tried. If the driver declines what was only tried, the spec is ~unsupported~.

| Key | Means | If left out | In a test-driver file |
|---|---|---|---|
`
	pageDetected = `
## What is only detected

| Key | Means |
|---|---|
`
	pagePermissions = `
## Permissions

These take more than every run does. The role of ~claimcheck rbac~ has all but those of ~nodeAccess~ and ~tap~.

| Key | The user has to be able to |
|---|---|
`
)

// Page is the table in Markdown.
func Page() string {
	claimed, detected, permitted := pageStart, pageDetected, pagePermissions
	for _, c := range All() {
		if c.Unclaimed == "" {
			detected += fmt.Sprintf("| ~%s~ | %s |\n", c.Key, c.Means)
		} else {
			claimed += fmt.Sprintf("| ~%s~ | %s | %s | %s |\n", c.Key, c.Means, c.Unclaimed+c.orAdvertised(), strings.TrimPrefix("~"+c.Upstream+"~", "~~"))
		}
		if len(c.Permissions) > 0 {
			permitted += fmt.Sprintf("| ~%s~ | %s |\n", c.Key, c.permissionWords())
		}
	}
	return strings.ReplaceAll(claimed+detected+permitted, "~", "`")
}
