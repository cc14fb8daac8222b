// Package api holds the specs on the gates, roles, API versions and validation that changed.
package api

import (
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("api/removed-cluster-roles", "The built-in roles of the external provisioner and attacher do not exist",
	ChangedIn117.Needs(capability.ClusterRoles).SeePull(84282), func(ctx SpecContext, t *Target) {
		roles := inside.API(ctx).RbacV1().ClusterRoles()
		By("reading a built-in role that was kept, and the two that were removed")
		Expect(roles.Get(ctx, "system:persistent-volume-provisioner", metav1.GetOptions{})).To(HaveField("Rules", Not(BeEmpty())))
		for _, name := range []string{"system:csi-external-provisioner", "system:csi-external-attacher"} {
			_, err := roles.Get(ctx, name, metav1.GetOptions{})
			Expect(apierrors.IsNotFound(err)).To(BeTrue(), "the role %s should not exist; reading it gave the error: %v", name, err)
		}
		t.Observe("neither role exists")
	})

const csiNodeV1beta1 = Feature(versions.CSINodeV1beta1)

var _ = Spec("api/csinode-versions", "CSINode is served as v1, and as v1beta1 beside it",
	ChangedIn117.Follows(csiNodeV1beta1).SeePull(83474), func(ctx SpecContext, t *Target) {
		api := inside.API(ctx).StorageV1beta1().CSINodes()
		By("listing CSINodes in both versions")
		ofANode := ContainElement(HaveField("ObjectMeta.Name", t.Nodes()[0]))
		Expect(inside.API(ctx).StorageV1().CSINodes().List(ctx, metav1.ListOptions{})).To(HaveField("Items", ofANode))
		beta, err := api.List(ctx, metav1.ListOptions{})
		if !t.Has(csiNodeV1beta1) {
			Expect(err).To(MatchError(apierrors.IsNotFound, "NotFound"), "v1beta1 should no longer be served")
			t.Observe("CSINode is served as v1 alone")
			return
		}
		Expect(beta, err).To(HaveField("Items", ofANode))
		t.Observe("CSINode is served as v1 and as v1beta1")
	})

var _ = Spec("api/negative-claim-size", "A negative size is refused with one message",
	ChangedIn117.SeePull(82759), func(ctx SpecContext, t *Target) {
		By("asking for a claim of -1Gi")
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "negative"}, Spec: Now(ctx, t.IdleClaim(ctx).Get).Spec}
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("-1Gi")
		_, err := inside.API(ctx).CoreV1().PersistentVolumeClaims(t.Namespace()).Create(ctx, claim, inside.DryRun)

		var refusal *apierrors.StatusError
		Expect(errors.As(err, &refusal) && apierrors.IsInvalid(err)).To(BeTrue(), "the claim should be invalid; creating it gave the error: %v", err)
		Expect(refusal.Status().Details.Causes).To(ConsistOf(HaveField("Message", HaveSuffix("must be greater than zero"))))
		t.Observe("a negative size is refused only for not being greater than zero")
	})
