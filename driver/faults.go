package driver

import "github.com/claimcheck/claimcheck/driver/internal/fault"

// Fault is a deliberate defect that the driver can be installed with.
type Fault struct {
	// Name is the value for Install.Fault.
	Name string
	// Does completes the sentence "The driver…".
	Does string
}

// Faults returns every fault.
func Faults() []Fault {
	var faults []Fault
	for _, known := range fault.All() {
		faults = append(faults, Fault(known))
	}
	return faults
}
