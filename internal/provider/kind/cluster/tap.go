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

// startTaps needs no API server, so it can run while kind is at work.
func (b *boot) startTaps(ctx context.Context) error {
	if b.NoTap {
		return nil
	}
	if err := b.findTapCredentials(ctx); err != nil {
		return fmt.Errorf("making the tap's key: %w", err)
	}
	return b.onEachNode(ctx, b.startTap)
}

// findTapCredentials takes those that the control plane has, if it has some.
func (b *boot) findTapCredentials(ctx context.Context) error {
	credentials := &b.tapCredentials
	stored, err := b.controlPlane().Exec(ctx, "sh", "-c", `[ ! -e "$0" ] || cat "$0"`, tapd.CredentialsFile)
	if err != nil {
		return err
	} else if stored != "" {
		return json.Unmarshal([]byte(stored), credentials)
	}
	credentials.Key = tap.Key(rand.Text())
	credentials.Certificate, credentials.PrivateKey, err = cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	return err
}

// fitTap comes before the driver, whose pods it changes as they are admitted.
func (b *boot) fitTap(ctx context.Context) error {
	if b.NoTap {
		return nil
	}
	return inOrder(b.registerTap, b.awaitTap)(ctx)
}

func (b *boot) startTap(ctx context.Context, node engine.Container) error {
	text, err := json.Marshal(b.tapCredentials)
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

// registerTap has pods wait while the tap is away. One that slipped past would make calls that nobody sees.
func (b *boot) registerTap(ctx context.Context) error {
	create := decoder.CreateIgnoreAlreadyExists(b.client.Resources)
	return errors.Join(
		create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: tap.KeySecret, Namespace: driver.Namespace},
			Data: map[string][]byte{tap.KeyField: []byte(b.tapCredentials.Key)}}),
		create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: tapName, Namespace: driver.Namespace}, AutomountServiceAccountToken: new(false)}),
		create(ctx, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: tapName}, Webhooks: []admissionv1.MutatingWebhook{{
			Name:         "tap.claimcheck.io",
			ClientConfig: admissionv1.WebhookClientConfig{URL: new(fmt.Sprintf("https://127.0.0.1:%d/", tap.AdmissionPort)), CABundle: b.tapCredentials.Certificate},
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
