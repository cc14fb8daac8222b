package ops

import (
	"fmt"

	"github.com/claimcheck/claimcheck/internal/capability"
)

// Stopped says that something other than storage has ended an operation, so that it shows nothing.
type Stopped string

func (s Stopped) Error() string { return string(s) }

// Declined says that the driver has turned down something that nobody had claimed for it.
type Declined struct {
	Need capability.Need
	// Seen has the driver's words.
	Seen string
}

func (d Declined) Error() string { return fmt.Sprintf("the driver declines %s: %s", d.Need, d.Seen) }

// Unmet is a wait that has ended without what it was for.
type Unmet struct {
	// Promise says who promises what was awaited.
	Promise, Awaited, LastSeen string
	// Ending says whether the time ran out, or waiting had become hopeless.
	Ending string
	// Err is set if the last look failed.
	Err error
}

func (u Unmet) Error() string {
	return fmt.Sprintf("Awaited:   %s\nLast seen: %s\n%s", u.Awaited, u.LastSeen, u.Ending)
}

func (u Unmet) Unwrap() error { return u.Err }

// while adds to an error what was being done.
func while(err error, doing string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}
