package target

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/claimcheck/claimcheck/deploy"
	"github.com/claimcheck/claimcheck/internal/kube"
)

// neededAccess is what the shipped role grants, less what only some runs use.
func neededAccess(disruptive bool) ([]authorizationv1.ResourceAttributes, error) {
	var role rbacv1.ClusterRole
	if err := yaml.UnmarshalStrict([]byte(deploy.RBAC), &role); err != nil {
		return nil, err
	}
	var needed []authorizationv1.ResourceAttributes
	for _, rule := range role.Rules {
		group := rule.APIGroups[0]
		if len(rule.ResourceNames) > 0 || group == snapshotGroup || group == "coordination.k8s.io" && !disruptive {
			continue
		}
		for _, resource := range rule.Resources {
			resource, subresource, _ := strings.Cut(resource, "/")
			for _, verb := range rule.Verbs {
				needed = append(needed, authorizationv1.ResourceAttributes{Group: group, Resource: resource, Subresource: subresource, Verb: verb})
			}
		}
	}
	return needed, nil
}

// checkAccess asks the cluster whether the user may do all that a run does.
func checkAccess(ctx context.Context, client *kube.Client, disruptive bool) error {
	needed, err := neededAccess(disruptive)
	if err != nil {
		return err
	}
	denied := make([]string, len(needed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(10)
	for i, access := range needed {
		group.Go(func() error {
			review, err := client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx,
				&authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &access}}, metav1.CreateOptions{})
			if err == nil && !review.Status.Allowed {
				denied[i] = access.Verb + " " + strings.TrimSuffix(access.Resource+"/"+access.Subresource, "/")
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if denied = slices.DeleteFunc(denied, func(text string) bool { return text == "" }); len(denied) > 0 {
		return fmt.Errorf("this user lacks permissions in the cluster: %s.\n`claimcheck rbac` prints a role that has all that a run needs", strings.Join(denied, ", "))
	}
	return nil
}
