// Package daemon puts the driver's parts together into its processes.
package daemon

// Options holds the flags of all the driver's commands.
type Options struct {
	Store          string
	Socket         string
	Node           string
	InspectAddress string
	// AttachAddresses let the tap come between the attacher and the driver.
	AttachAddresses []string
	// Zones maps each node's name to its zone.
	Zones       map[string]string
	VolumeLimit int
	StandIns    bool
	Fault       string
}
