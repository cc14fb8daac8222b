package target

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
)

type access = authorizationv1.ResourceAttributes

// ErrPermissions is about those that every run needs.
var ErrPermissions = errors.New("this user lacks permissions in the cluster")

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
func checkAccess(ctx context.Context, client *kube.Client) error {
	denied, err := refused(ctx, client, capability.Accesses(capability.Basic))
	if err != nil || len(denied) == 0 {
		return err
	}
	var lacking []string
	for _, a := range denied {
		lacking = append(lacking, a.Verb+" "+path.Join(a.Resource, a.Subresource))
	}
	return fmt.Errorf("%w: %s.\n`claimcheck rbac` prints a role that has all that a run needs", ErrPermissions, strings.Join(lacking, ", "))
}

// forbidden lists the capabilities for which the user lacks a permission.
func forbidden(ctx context.Context, client *kube.Client) (needs []capability.Need, err error) {
	for _, row := range capability.All() {
		denied, err := refused(ctx, client, capability.Accesses(row.Permissions))
		if err != nil {
			return nil, err
		} else if len(denied) > 0 {
			needs = append(needs, row.Key)
		}
	}
	return needs, nil
}
