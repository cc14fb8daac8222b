package capability

import (
	"fmt"
	"slices"
	"strings"
)

const roleHeading = `# All that ~claimcheck run --kubeconfig~ and ~claimcheck clean~ need. Bind it to whoever runs them:
#
#   kubectl create clusterrolebinding claimcheck --clusterrole claimcheck --serviceaccount NAMESPACE:NAME
#
# Specs make namespaces with random names, so no narrower scope is possible. Creating pods and
# volumes anywhere is as strong as cluster-admin: guard the account accordingly.
# A Secret that is named in expandSecret or --image-pull-secret needs a Role that may get it.
# So do those that the class or the driver's pods name, if the evidence is to have the driver's log.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: claimcheck
rules:
`

// Role is the ClusterRole with all that a run in a user's cluster takes.
func Role() string {
	var role strings.Builder
	role.WriteString(strings.ReplaceAll(roleHeading, "~", "`"))
	section := func(comment string, permissions ...Permission) {
		fmt.Fprintf(&role, "  # %s\n", comment)
		for _, p := range permissions {
			fmt.Fprintf(&role, "  - apiGroups: [%q]\n    resources: [%s]\n", p.Group, strings.Join(p.Resources, ", "))
			if len(p.Names) > 0 {
				fmt.Fprintf(&role, "    resourceNames: [\"%s\"]\n", strings.Join(p.Names, `", "`))
			}
			fmt.Fprintf(&role, "    verbs: [%s]\n", strings.Join(p.Verbs, ", "))
		}
	}
	section("Every run needs these.", Basic...)
	for _, c := range All() {
		if len(c.Permissions) > 0 && !slices.ContainsFunc(c.Permissions, Permission.isEverything) {
			section(fmt.Sprintf("For the specs that need %s, which are otherwise unsupported.", c.Key), c.Permissions...)
		}
	}
	section("Without this one, waits take a little longer.", grant("", "persistentvolumes pods", "watch"))
	section("Before 1.35, for a proxy in front of the API server that passes only WebSockets.", grant("", "pods/exec", "get"))
	section("In a cluster from `claimcheck cluster up`: its description, and the reference driver's record with its key.",
		grant("", "configmaps", "get", "claimcheck"), grant("", "secrets", "get", "claimcheck-inspection"),
		grant("", "services/proxy", "get create", "claimcheck-controller:inspect"))
	return role.String()
}
