package capability

import (
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
)

// Permission is one rule of the role.
type Permission struct {
	Group                   string
	Resources, Verbs, Names []string
}

// grant takes its resources and its verbs as words.
func grant(group, resources, verbs string, names ...string) Permission {
	return Permission{group, strings.Fields(resources), strings.Fields(verbs), names}
}

// everything is asked of a user, and is no part of the role.
var everything = grant("*", "*", "*")

func (p Permission) isEverything() bool { return p.Group == everything.Group }

// Basic is what every run does.
var Basic = []Permission{
	grant("", "namespaces persistentvolumes persistentvolumeclaims pods", "get list create patch delete"),
	grant("", "persistentvolumeclaims", "watch"),
	grant("", "pods/exec serviceaccounts", "create"),
	grant("", "pods/log", "get"),
	grant("", "secrets", "create update"),
	grant("", "events nodes", "list"),
	grant("apps", "statefulsets", "get list create delete"),
	grant("storage.k8s.io", "storageclasses", "list create delete"),
	grant("storage.k8s.io", "csidrivers csinodes volumeattachments", "list"),
}

// Accesses takes permissions apart, so that a cluster can be asked about each.
func Accesses(permissions []Permission) (accesses []authorizationv1.ResourceAttributes) {
	for _, p := range permissions {
		names := p.Names
		if len(names) == 0 {
			names = []string{""}
		}
		for _, resource := range p.Resources {
			resource, subresource, _ := strings.Cut(resource, "/")
			for _, verb := range p.Verbs {
				for _, name := range names {
					accesses = append(accesses, authorizationv1.ResourceAttributes{Group: p.Group, Resource: resource, Subresource: subresource, Verb: verb, Name: name})
				}
			}
		}
	}
	return accesses
}

func (c Capability) permissionRemedy() string {
	if slices.ContainsFunc(c.Permissions, Permission.isEverything) {
		return "the cluster's own kubeconfig, since whoever reaches the nodes can do anything"
	}
	return "permission to " + c.permissionWords() + ", which the role of `claimcheck rbac` has"
}

func (c Capability) permissionWords() string {
	var words []string
	for _, p := range c.Permissions {
		if p.isEverything() {
			return "do anything"
		}
		words = append(words, strings.Join(p.Verbs, ", ")+" "+strings.Join(p.Resources, ", "))
	}
	return strings.Join(words, " and ")
}
