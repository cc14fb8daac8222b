package faults

import (
	"cmp"
	"context"
	"errors"

	admissionv1beta1 "k8s.io/api/admissionregistration/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

const faultPolicy, probePolicy = "claimcheck-fault", "claimcheck-probe"

type mutation struct {
	Group      string                           `json:"group"`
	Resource   string                           `json:"resource"`
	Operations []admissionv1beta1.OperationType `json:"operations"`
	When       string                           `json:"when"`
	Patch      string                           `json:"patch"`
}

// probe comes and goes after a fault's policy. The API server reads them in order, so it shows when that one has.
var probe = mutation{Resource: "configmaps", When: `object.metadata.name == "` + probePolicy + `"`, Patch: `[JSONPatch{op: "add", path: "/immutable", value: true}]`}

// allowMutations restarts the API server with the policies' API, which is off by default. It kills the old one, which would take its time.
// The controller manager follows, since it would take the heartbeats that it has missed for dead nodes.
func allowMutations(ctx context.Context, client *kube.Client) error {
	ctx, cancel := poll.Within(ctx, seedTimeout)
	defer cancel()
	const switchOn = `sed -i '/- --runtime-config=/d; s|^\( *- \)kube-apiserver$|&\n\1--runtime-config=admissionregistration.k8s.io/v1beta1=true\n\1--feature-gates=MutatingAdmissionPolicy=true|' \
	/etc/kubernetes/manifests/kube-apiserver.yaml
pkill --signal KILL --exact kube-apiserver
until kubectl get --raw=/readyz && kubectl get mutatingadmissionpolicies; do sleep 1; done
pkill --signal KILL --exact kube-controller
kubectl delete configmap kube-root-ca.crt`
	if err := (clusterFault{ControlPlane: true}).onNodes(switchOn)(ctx, client); err != nil {
		return err
	}
	return poll.Until(ctx, "the new controller manager to make the ConfigMap again", func() error {
		_, err := client.CoreV1().ConfigMaps(metav1.NamespaceDefault).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
		return errors.Join(err, checkNodes(ctx, client))
	})
}

func (m mutation) create(ctx context.Context, client *kube.Client, name string) error {
	rule := admissionv1beta1.RuleWithOperations{Operations: m.Operations,
		Rule: admissionv1beta1.Rule{APIGroups: []string{m.Group}, APIVersions: []string{"v1"}, Resources: []string{m.Resource}}}
	if len(rule.Operations) == 0 {
		rule.Operations = append(rule.Operations, admissionv1beta1.Create)
	}
	api, meta := client.AdmissionregistrationV1beta1(), metav1.ObjectMeta{Name: name}
	_, policyErr := api.MutatingAdmissionPolicies().Create(ctx, &admissionv1beta1.MutatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1beta1.MutatingAdmissionPolicySpec{
		MatchConstraints:   &admissionv1beta1.MatchResources{ResourceRules: []admissionv1beta1.NamedRuleWithOperations{{RuleWithOperations: rule}}},
		MatchConditions:    []admissionv1beta1.MatchCondition{{Name: "when", Expression: cmp.Or(m.When, "true")}},
		Mutations:          []admissionv1beta1.Mutation{{PatchType: admissionv1beta1.PatchTypeJSONPatch, JSONPatch: &admissionv1beta1.JSONPatch{Expression: m.Patch}}},
		ReinvocationPolicy: admissionv1beta1.NeverReinvocationPolicy,
	}}, metav1.CreateOptions{})
	_, bindingErr := api.MutatingAdmissionPolicyBindings().Create(ctx,
		&admissionv1beta1.MutatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1beta1.MutatingAdmissionPolicyBindingSpec{PolicyName: name}}, metav1.CreateOptions{})
	return errors.Join(policyErr, bindingErr)
}

func (m mutation) enforce(ctx context.Context, client *kube.Client) error {
	if err := errors.Join(m.create(ctx, client, faultPolicy), probe.create(ctx, client, probePolicy)); err != nil {
		return err
	}
	return awaitProbe(ctx, client, true)
}

func (mutation) lift(ctx context.Context, client *kube.Client) error {
	api := client.AdmissionregistrationV1beta1()
	for _, name := range []string{faultPolicy, probePolicy} {
		if err := errors.Join(api.MutatingAdmissionPolicyBindings().Delete(ctx, name, metav1.DeleteOptions{}), api.MutatingAdmissionPolicies().Delete(ctx, name, metav1.DeleteOptions{})); err != nil {
			return err
		}
	}
	return awaitProbe(ctx, client, false)
}

func awaitProbe(ctx context.Context, client *kube.Client, inForce bool) error {
	return poll.Until(ctx, "the API server to read its policies", func() error {
		admitted, err := client.CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(ctx,
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: probePolicy}}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil && (admitted.Immutable != nil) != inForce {
			err = errors.New("it still goes by the earlier ones")
		}
		return err
	})
}
