package target

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/claimcheck/claimcheck/deploy"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
)

type access = authorizationv1.ResourceAttributes

const fromRole = ", which the role of `claimcheck rbac` has"

// optionalAccess is what only some specs use. Without it they are unsupported, and the others run.
var optionalAccess = map[catalog.Need]struct {
	sample access
	remedy string
}{
	catalog.Snapshots:      {access{Group: snapshotGroup, Resource: "volumesnapshotclasses", Verb: "create"}, "permission to make snapshots and their classes" + fromRole},
	catalog.KubeletMetrics: {access{Resource: "nodes", Subresource: "proxy", Verb: "get"}, "permission to get nodes/proxy" + fromRole},
	catalog.SetScaling:     {access{Group: "apps", Resource: "statefulsets", Verb: "patch"}, "permission to patch StatefulSets" + fromRole},
	catalog.ClusterRoles: {access{Group: rbacv1.GroupName, Resource: "clusterroles", Name: "system:csi-external-attacher", Verb: "get"},
		"permission to get three cluster roles" + fromRole},
	catalog.NodeAccess: {access{Group: "*", Resource: "*", Verb: "*"}, "the cluster's own kubeconfig, since whoever reaches the nodes can do anything"},
}

// speedingAccess only ends waits sooner.
var speedingAccess = []access{{Resource: "persistentvolumes", Verb: "watch"}, {Resource: "pods", Verb: "watch"}}

// neededAccess is what the shipped role grants, less what only some runs use.
func neededAccess(disruptive bool) ([]access, error) {
	var role rbacv1.ClusterRole
	if err := yaml.UnmarshalStrict([]byte(deploy.RBAC), &role); err != nil {
		return nil, err
	}
	var needed []access
	for _, rule := range role.Rules {
		group := rule.APIGroups[0]
		if len(rule.ResourceNames) > 0 || group == snapshotGroup || group == "coordination.k8s.io" && !disruptive {
			continue
		}
		for _, resource := range rule.Resources {
			resource, subresource, _ := strings.Cut(resource, "/")
			for _, verb := range rule.Verbs {
				needed = append(needed, access{Group: group, Resource: resource, Subresource: subresource, Verb: verb})
			}
		}
	}
	for _, optional := range optionalAccess {
		needed = slices.DeleteFunc(needed, func(a access) bool { return a == optional.sample })
	}
	return slices.DeleteFunc(needed, func(a access) bool { return slices.Contains(speedingAccess, a) }), nil
}

// refused asks the cluster which of these the user may not do.
func refused(ctx context.Context, client *kube.Client, wanted []access) ([]access, error) {
	denied := make([]access, len(wanted))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(10)
	for i, asked := range wanted {
		group.Go(func() error {
			review, err := client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx,
				&authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &asked}}, metav1.CreateOptions{})
			if err == nil && !review.Status.Allowed {
				denied[i] = asked
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(denied, func(a access) bool { return a == access{} }), err
}

// checkAccess says what the user lacks of all that every run does.
func checkAccess(ctx context.Context, client *kube.Client, disruptive bool) error {
	needed, err := neededAccess(disruptive)
	if err != nil {
		return err
	}
	denied, err := refused(ctx, client, needed)
	if err != nil || len(denied) == 0 {
		return err
	}
	var lacking []string
	for _, a := range denied {
		lacking = append(lacking, a.Verb+" "+strings.TrimSuffix(a.Resource+"/"+a.Subresource, "/"))
	}
	return fmt.Errorf("this user lacks permissions in the cluster: %s.\n`claimcheck rbac` prints a role that has all that a run needs", strings.Join(lacking, ", "))
}

func deniedNeeds(ctx context.Context, client *kube.Client) ([]catalog.Need, error) {
	var samples []access
	for _, optional := range optionalAccess {
		samples = append(samples, optional.sample)
	}
	denied, err := refused(ctx, client, samples)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(optionalAccess)), func(need catalog.Need) bool {
		return !slices.Contains(denied, optionalAccess[need].sample)
	}), err
}
