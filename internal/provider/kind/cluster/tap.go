package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/e2e-framework/klient/decoder"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/agent/tapd"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/tap"
)

const (
	tapName = "claimcheck-tap"
	tapUnit = `[Unit]
Description=claimcheck's tap on the CSI sockets
StartLimitIntervalSec=0
Before=kubelet.service

[Service]
ExecStart=` + agentPath + ` agent tap
Restart=always

[Install]
WantedBy=multi-user.target
`
)

// fitTap comes before the driver, whose pods it changes as they are admitted.
func (b *boot) fitTap(ctx context.Context) error {
	if b.NoTap {
		return nil
	}
	credentials, err := b.tapCredentials(ctx)
	if err != nil {
		return fmt.Errorf("making the tap's key: %w", err)
	}
	var starts []step
	for _, node := range b.nodes() {
		starts = append(starts, func(ctx context.Context) error { return startTap(ctx, node, credentials) })
	}
	return inOrder(together(starts...), b.registerWebhook(credentials.Certificate), b.awaitTap)(ctx)
}

// tapCredentials returns those that the cluster has, if it has some.
func (b *boot) tapCredentials(ctx context.Context) (tapd.Credentials, error) {
	api := b.client.CoreV1().Secrets(driver.Namespace)
	secret, err := api.Get(ctx, tap.KeySecret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		data := map[string][]byte{tap.KeyField: []byte(rand.Text())}
		if data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey], err = cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil); err == nil {
			secret, err = api.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: tap.KeySecret}, Data: data}, metav1.CreateOptions{})
		}
	}
	return tapd.Credentials{Key: tap.Key(secret.Data[tap.KeyField]), Certificate: secret.Data[corev1.TLSCertKey], PrivateKey: secret.Data[corev1.TLSPrivateKeyKey]}, err
}

func startTap(ctx context.Context, node engine.Container, credentials tapd.Credentials) error {
	text, err := json.Marshal(credentials)
	if err != nil {
		return err
	}
	if err := errors.Join(node.WriteFile(ctx, tapd.CredentialsFile, "600", bytes.NewReader(text)),
		node.WriteFile(ctx, "/etc/systemd/system/"+tapName+".service", "644", strings.NewReader(tapUnit))); err != nil {
		return err
	}
	// systemd finds a new unit by itself, and a reload would undo the kubelet's work on the cgroups.
	_, err = node.Exec(ctx, "systemctl", "enable", "--now", "--no-reload", "--quiet", tapName)
	return err
}

// registerWebhook has pods wait while the tap is away. One that slipped past would make calls that nobody sees.
func (b *boot) registerWebhook(certificate []byte) step {
	return func(ctx context.Context) error {
		create := decoder.CreateIgnoreAlreadyExists(b.client.Resources)
		return errors.Join(
			create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: tapName, Namespace: driver.Namespace}, AutomountServiceAccountToken: new(false)}),
			create(ctx, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: tapName}, Webhooks: []admissionv1.MutatingWebhook{{
				Name:         "tap.claimcheck.io",
				ClientConfig: admissionv1.WebhookClientConfig{URL: new(fmt.Sprintf("https://127.0.0.1:%d/", tap.AdmissionPort)), CABundle: certificate},
				Rules: []admissionv1.RuleWithOperations{{Operations: []admissionv1.OperationType{admissionv1.Create},
					Rule: admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}}}},
				NamespaceSelector: space.Others(),
				// The control plane's own pods must not depend on it.
				ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
					{Key: "tier", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"control-plane"}}}},
				FailurePolicy: new(admissionv1.Fail), ReinvocationPolicy: new(admissionv1.IfNeededReinvocationPolicy), SideEffects: new(admissionv1.SideEffectClassNone),
				TimeoutSeconds: new(int32(30)), AdmissionReviewVersions: []string{"v1"},
			}}}))
	}
}

// awaitTap tries a pod that the tap has to comment on, since the API server takes up a new webhook only after a moment.
func (b *boot) awaitTap(ctx context.Context) error {
	probe := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: tapName},
		Spec: corev1.PodSpec{ServiceAccountName: tapName, Containers: []corev1.Container{{Name: "provisioner", Image: b.Images.Workload.Name}}}}
	return poll.Until(ctx, "the tap", func() error {
		admitted, err := b.client.CoreV1().Pods(driver.Namespace).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil && admitted.Annotations[tap.RefusalAnnotation] == "" {
			return errors.New("the API server does not call its webhook yet")
		}
		return err
	})
}
