// Package node describes a cluster's nodes, and reaches those that are containers in this machine's engine.
package node

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/versions"
)

// Role is what a node is for.
type Role string

// The roles.
const (
	ControlPlane Role = "control-plane"
	Worker       Role = "worker"
)

// Node is one node as it was when it was read. During an upgrade, nodes differ in their versions.
type Node struct {
	Name string
	Role Role
	// Version is the kubelet's minor version. It is zero for one that is too old for the version table.
	Version versions.Version
	// Release is its exact version.
	Release string
	// Usable says that it takes the specs' pods.
	Usable bool
}

// Of reads the role from the labels with which kubeadm, old or new, marks a control plane.
func Of(object corev1.Node, usable bool) Node {
	n := Node{Name: object.Name, Role: Worker, Usable: usable, Release: object.Status.NodeInfo.KubeletVersion}
	for _, label := range []string{"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"} {
		if _, has := object.Labels[label]; has {
			n.Role = ControlPlane
		}
	}
	n.Version, _ = versions.OfRelease(object.Status.NodeInfo.KubeletVersion)
	return n
}

func (n Node) String() string { return n.Name }

// List is the nodes of a cluster, in no particular order.
type List []Node

func (l List) where(holds func(Node) bool) List {
	return slices.DeleteFunc(slices.Clone(l), func(n Node) bool { return !holds(n) })
}

// Usable are those that take the specs' pods.
func (l List) Usable() List { return l.where(func(n Node) bool { return n.Usable }) }

// With are those that have the role.
func (l List) With(role Role) List { return l.where(func(n Node) bool { return n.Role == role }) }

// Named are those that have one of the names.
func (l List) Named(names ...string) List {
	return l.where(func(n Node) bool { return slices.Contains(names, n.Name) })
}

// Names are sorted.
func (l List) Names() (names []string) {
	for _, n := range l {
		names = append(names, n.Name)
	}
	slices.Sort(names)
	return names
}
