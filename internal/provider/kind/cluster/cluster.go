// Package cluster creates and removes sealed kind clusters with a driver installed.
package cluster

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/install"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/presence"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// BootTimeout is the usual limit on creating a cluster.
const BootTimeout = 8 * time.Minute

// A node's host name is the cluster's name and a role, and has to fit in 63 characters.
var namePattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$`)

// Cluster names a cluster, which may or may not exist.
type Cluster struct {
	Name  string
	Cache cache.Dir
	Log   progress.Log
	// Stretch, if set, lengthens the limits on its removal.
	Stretch func(time.Duration) time.Duration
	// oneNode is known only while the cluster is created.
	oneNode bool
}

// Options says what a new cluster is made of.
type Options struct {
	Version versions.Version
	Profile versions.Profile
	Images  images.Set
	// CustomNode says that the node image is the user's own, and Open that the network has a way out.
	CustomNode, Open bool
	// Driver, if set, takes the place of the reference driver. Steps install it, and Load are images for it.
	Driver *install.Source
	Steps  install.Steps
	Load   []images.Image
	// Fault names a defect to seed in the reference driver.
	Fault string
	// Filesystem is that of the reference driver's class, if not its default.
	Filesystem string
	// StockTiming leaves the timers of Kubernetes and the sidecars at their defaults.
	StockTiming bool
	// NoTap leaves the driver's sockets as they are.
	NoTap bool
	// Timeout limits the whole creation.
	Timeout time.Duration
	// Executable is the claimcheck binary, which is run again to call kind.
	Executable string
}

// ErrExists means that the name is taken. Nothing has then been created, and nothing must be removed.
var ErrExists = errors.New("a cluster of this name exists")

// CheckName says whether name can be a cluster's.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%q cannot name a cluster; use up to 40 lower-case letters, digits and inner hyphens", name)
	}
	return nil
}

// Kubeconfig is where the cluster's kubeconfig is while it is up.
func (c Cluster) Kubeconfig() string { return filepath.Join(c.dir(), "kubeconfig") }

func (c Cluster) dir() string { return c.Cache.Path("clusters", c.Name) }

// mark is held by the process that is to remove the cluster again.
func (c Cluster) mark() string { return filepath.Join(c.dir(), "run.lock") }

// Keep lets the cluster outlive this process without counting as a leftover.
func (c Cluster) Keep() { presence.Unmark(c.mark()) }

// Ours reports whether this process has begun to create the cluster.
func (c Cluster) Ours() bool { return presence.Holds(c.mark()) }

// Run is the state of the run that is to remove the cluster. It is presence.Unmarked for one that is kept, or is another user's.
func (c Cluster) Run() presence.State { return presence.Of(c.mark()) }

func (c Cluster) container(role node.Role) engine.Container {
	return engine.Container(c.Name + "-" + string(role))
}

func (c Cluster) controlPlane() engine.Container { return c.container(node.ControlPlane) }

func (c Cluster) nodes() []engine.Container {
	if c.oneNode {
		return []engine.Container{c.controlPlane()}
	}
	return []engine.Container{c.controlPlane(), c.container(node.Worker)}
}
