package install

import (
	"embed"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/claimcheck/claimcheck/driver"
)

//go:embed manifests/*.yaml
var embedded embed.FS

// snapshotCRD is the one by which a cluster is known to have them all.
const snapshotCRD = "volumesnapshots.snapshot.storage.k8s.io"

func supplement(name string, replace ...string) (Manifest, error) {
	text, err := embedded.ReadFile("manifests/" + name)
	if err != nil {
		return Manifest{}, err
	}
	return parse("claimcheck's "+name, []byte(strings.NewReplacer(replace...).Replace(string(text))))
}

// SnapshotCRDs are for a driver that brings none.
func SnapshotCRDs() (Manifest, error) {
	return parse("claimcheck's snapshot CRDs", driver.SnapshotCRDs())
}

// SnapshotController is for a driver that brings none. With groups, it waits for their CRDs.
func SnapshotController(image, node string, groups bool) (Manifest, error) {
	return supplement("snapshot-controller.yaml", "IMAGE", image, "NODE", node, "GROUPS", strconv.FormatBool(groups))
}

// Defines reports whether one of the objects has the kind and the name.
func (steps Steps) Defines(kind, name string) bool {
	return slices.ContainsFunc(steps.Objects(), func(object Object) bool { return object.GetKind() == kind && object.GetName() == name })
}

// MissingRoles are those of the standard sidecars that the steps bind to, and leave to the sidecars' own repositories to define.
func (steps Steps) MissingRoles() (Manifest, error) {
	standard, err := supplement("sidecar-roles.yaml")
	missing := Manifest{Path: standard.Path}
	for _, object := range steps.Objects() {
		var bound rbacv1.RoleRef
		switch binding := typed(object).(type) {
		case *rbacv1.ClusterRoleBinding:
			bound = binding.RoleRef
		case *rbacv1.RoleBinding:
			bound = binding.RoleRef
		}
		for _, role := range standard.Objects {
			if role.GetKind() == bound.Kind && role.GetName() == bound.Name && !steps.Defines(bound.Kind, bound.Name) {
				if role = role.DeepCopy(); bound.Kind == "Role" {
					role.SetNamespace(object.GetNamespace())
				}
				missing.Objects = append(missing.Objects, role)
			}
		}
	}
	return missing, err
}
