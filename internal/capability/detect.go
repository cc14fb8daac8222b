package capability

import "regexp"

var (
	notOffered = regexp.MustCompile(`(?i)code = (InvalidArgument|Unimplemented|OutOfRange)|not support|unsupported`)
	// notNow is CSI's code for a volume that is in use or has to be, and what the resizer says by itself.
	notNow = regexp.MustCompile(`code = FailedPrecondition|in-use`)
)

// when detects what is plain from the facts.
func when(holds func(Facts) bool) func(Facts) Finding {
	return func(f Facts) Finding { return Finding{Has: holds(f)} }
}

// always is for what takes no more than a permission.
func always(Facts) Finding { return Finding{Has: true} }

// with detects what comes with another capability.
func with(other Need) func(Facts) Finding {
	return func(f Facts) Finding { return Finding{Has: f.has(other)} }
}

// assume is a guess, except for the reference driver.
func (f Facts) assume(has bool, from string) Finding {
	if f.has(ReferenceDriver) {
		return Finding{Has: has, From: from}
	}
	return Finding{Has: has, Basis: Assumed, From: from}
}

// tried detects what any driver may have with no sign of it in the cluster.
func tried(f Facts) Finding {
	if f.has(ReferenceDriver) {
		return Finding{Has: true, From: "the kind of driver"}
	}
	return Finding{Has: true, Basis: Untried}
}

// triedIfCSI is for what another provisioner could not be seen to decline.
func triedIfCSI(f Facts) Finding {
	if !f.CSI {
		return Finding{From: "the kind of driver"}
	}
	return tried(f)
}

// unless is the remedy for what has to hold as well.
func unless(holds bool, remedy string) string {
	if holds {
		return ""
	}
	return remedy
}

func roomToGrow(f Facts) string {
	return unless(f.RoomToGrow, "room for a volume to grow; widen sizes"+inConfig)
}

// needsExpandSecret is false for the config's Secret where the specs can make the driver check one of their own.
func (f Facts) needsExpandSecret() bool {
	return f.ClassExpandSecret || f.ExpandSecret && !f.has(BackendCheck)
}

// statedIf takes a list in the driver config for a claim.
func statedIf(listed bool, otherwise Finding) Finding {
	if listed {
		return Finding{Has: true, Basis: Stated}
	}
	return otherwise
}
