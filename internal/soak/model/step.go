// Package model is what a soak knows without a cluster: the steps of a history, what Kubernetes and CSI promise
// after each, how to choose the next, and how to cut a failing history down.
package model

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is what a step does.
type Kind string

// The operations. A volume is made together with its first pod, so that its class may bind late.
const (
	Create           Kind = "create"
	CreateSet        Kind = "create-set"
	Write            Kind = "write"
	Unmount          Kind = "unmount"
	Mount            Kind = "mount"
	Move             Kind = "move"
	Share            Kind = "share"
	RestartContainer Kind = "restart-container"
	Grow             Kind = "grow"
	TakeSnapshot     Kind = "snapshot"
	Restore          Kind = "restore"
	Clone            Kind = "clone"
	Rebind           Kind = "rebind"
	Scale            Kind = "scale"
	Delete           Kind = "delete"
	DeleteSnapshot   Kind = "delete-snapshot"
	// Read looks at a volume, in a new pod if it has none. A history ends with one for each volume.
	Read Kind = "read"
)

// The disturbances that every history meets, whichever of them asked for one.
const (
	RestartDriver            Kind = "restart-driver"
	RestartKubelet           Kind = "restart-kubelet"
	RestartControllerManager Kind = "restart-controller-manager"
)

// Operations and Restarts list those kinds.
var (
	Operations = []Kind{Create, CreateSet, Write, Unmount, Mount, Move, Share, RestartContainer, Grow, TakeSnapshot, Restore, Clone, Rebind, Scale, Delete, DeleteSnapshot}
	Restarts   = []Kind{RestartDriver, RestartKubelet, RestartControllerManager}
)

// Mode is how a volume is used.
type Mode string

// The modes. Shared is a filesystem that several nodes write to.
const (
	Filesystem Mode = "filesystem"
	Block      Mode = "block"
	Shared     Mode = "shared"
)

// Calls is what the tap does to the CSI calls of one step.
type Calls string

// Each call is repeated, or its first reply is lost.
const (
	Repeated Calls = "repeated"
	Lost     Calls = "lost"
)

// Step is one line of a history. Volumes and snapshots share one series of numbers.
type Step struct {
	Do Kind `yaml:"do"`
	// On is what the step works on, and New what it makes.
	On   int  `yaml:"on,omitempty"`
	New  int  `yaml:"new,omitempty"`
	Mode Mode `yaml:"mode,omitempty"`
	// Larger has a restore ask for more than the snapshot's size.
	Larger bool  `yaml:"larger,omitempty"`
	Calls  Calls `yaml:"calls,omitempty"`
}

var wording = map[Kind]string{
	Create:                   "Create volume NEW as MODE, and mount it in a pod",
	CreateSet:                "Create a StatefulSet, whose pod has volume NEW",
	Write:                    "Write to volume ON, and sync",
	Unmount:                  "Delete the oldest pod of volume ON",
	Mount:                    "Mount volume ON in a new pod",
	Move:                     "Move volume ON to a pod on the other node",
	Share:                    "Mount volume ON in a second pod",
	RestartContainer:         "Restart the container that uses volume ON",
	Grow:                     "Grow volume ON",
	TakeSnapshot:             "Take snapshot NEW of volume ON",
	Restore:                  "Restore snapshot ON as LARGERvolume NEW, and mount it",
	Clone:                    "Unmount volume ON, clone it as volume NEW, and mount the clone",
	Rebind:                   "Retain volume ON, delete its claim, and mount it through a new one",
	Scale:                    "Scale the StatefulSet of volume ON to zero, and back to one",
	Delete:                   "Delete volume ON, with its pods",
	DeleteSnapshot:           "Delete snapshot ON",
	Read:                     "Read volume ON, in a new pod if it has none",
	RestartDriver:            "Restart the driver's pods",
	RestartKubelet:           "Restart the worker's kubelet",
	RestartControllerManager: "Restart the controller manager",
}

// String is a whole sentence.
func (s Step) String() string {
	mode, larger := map[Mode]string{Filesystem: "a filesystem", Block: "a raw device", Shared: "a ReadWriteMany filesystem"}[s.Mode], ""
	if s.Larger {
		larger = "the larger "
	}
	text := strings.NewReplacer("ON", fmt.Sprint(s.On), "NEW", fmt.Sprint(s.New), "MODE", mode, "LARGER", larger).Replace(wording[s.Do])
	return text + map[Calls]string{Repeated: ", while each CSI call is repeated", Lost: ", while each CSI call's first reply is lost"}[s.Calls] + "."
}

// History is steps that are carried out one after the other, in a namespace of their own.
type History []Step

// With adds a step, and the restarts that began during it. They follow a step that has ended well, and come before one that they may have broken.
func (h History) With(step Step, restarts []Kind, failed bool) History {
	at := len(h)
	for _, restart := range restarts {
		h = append(h, Step{Do: restart})
	}
	switch {
	case isRestart(step) && len(h) > 0:
		// It is among the restarts, unless it was left out.
		return h
	case failed:
		return append(h, step)
	}
	return slices.Insert(h, at, step)
}

// String numbers the steps.
func (h History) String() string {
	var lines []string
	for i, step := range h {
		lines = append(lines, fmt.Sprintf("%2d. %s", i+1, step))
	}
	return strings.Join(lines, "\n")
}
