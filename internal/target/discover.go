package target

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const (
	answerTimeout   = 8 * time.Second
	discoverTimeout = time.Minute
)

// Connect returns a client once the cluster has answered it and accepted its login.
func Connect(ctx context.Context, settings config.ForTarget) (*kube.Client, error) {
	client, err := kube.Connect(settings.Kubeconfig, settings.Context)
	if err != nil {
		return nil, err
	}
	return client, client.CheckLogin(ctx, settings.Scale.AtLeast(answerTimeout))
}

// Discover finds out about a cluster, and whether a run could work in it. It stores nothing there.
func Discover(ctx context.Context, settings config.ForTarget) (Target, error) {
	client, err := Connect(ctx, settings)
	if err != nil {
		return Target{}, err
	}
	if settings.Kubeconfig, err = filepath.Abs(settings.Kubeconfig); err != nil {
		return Target{}, err
	}
	// Pinned, so that switching the file's current context cannot send a later spec to another cluster.
	settings.Context = client.Context
	ctx, cancel := poll.Within(ctx, settings.Scale.AtLeast(discoverTimeout))
	defer cancel()
	if err := checkAccess(ctx, client); err != nil {
		return Target{}, err
	}
	s, err := takeSurvey(ctx, client, settings.Config.Workload)
	if err != nil {
		return Target{}, err
	}
	if s.forbidden, err = forbidden(ctx, client); err != nil {
		return Target{}, err
	}
	s.inReach = s.description != nil && len(s.all) > 0 && s.all[0].InReach(ctx)
	s.tap = s.surveyTap(ctx, client)
	t, err := infer(settings, s)
	if err != nil {
		return t, err
	}
	err = t.findBackports(ctx, client)
	t.Capabilities = t.facts(s).FindAll()
	return t, errors.Join(err, t.checkSecrets(ctx, client), t.checkInspection(ctx, client))
}

// Refresh reads the cluster again, as after an upgrade. What the run has shown about the class stays. After an error, t is unchanged.
func (t *Target) Refresh(ctx context.Context) error {
	fresh, err := Discover(ctx, t.ForTarget)
	if err == nil {
		fresh.ClassTried, fresh.Disposable, fresh.RunAwaitsNamespaces = t.ClassTried, t.Disposable, t.RunAwaitsNamespaces
		*t = fresh
	}
	return err
}

func (t *Target) checkSecrets(ctx context.Context, client *kube.Client) error {
	expand := t.Config.ExpandSecret
	for _, named := range []struct{ setting, namespace, name, key string }{
		{"expandSecret", expand.Namespace, expand.Name, expand.CheckedKey},
		{"--image-pull-secret", t.PullSecret.Namespace, t.PullSecret.Name, ""},
	} {
		if named.name == "" {
			continue
		}
		secret, err := client.CoreV1().Secrets(named.namespace).Get(ctx, named.name, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("%s names the Secret %s/%s, which has to exist and be readable: %w", named.setting, named.namespace, named.name, err)
		}
		if _, has := secret.Data[named.key]; named.key != "" && !has {
			return fmt.Errorf("expandSecret.checkedKey is %q, and the Secret %s/%s has no such key", named.key, named.namespace, named.name)
		}
	}
	return nil
}

func (t *Target) checkInspection(ctx context.Context, client *kube.Client) error {
	if !t.Offers(capability.Inspection) {
		return nil
	}
	if _, err := inspect.NewClient(client).Volumes(ctx); err != nil {
		return fmt.Errorf("%w\nTo run without the driver's record, set capabilities.inspection to false", err)
	}
	return nil
}

// findBackports asks the API server, in a dry run, whether it keeps a field that its version would drop.
func (t *Target) findBackports(ctx context.Context, client *kube.Client) error {
	if t.Pristine || t.Has(versions.NodeExpandSecret) {
		return nil
	}
	const name = "claimcheck-probe"
	kept, err := client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{GenerateName: name + "-"},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}, AccessModes: t.AccessModes(),
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{
				Driver: name + ".invalid", VolumeHandle: name, NodeExpandSecretRef: &corev1.SecretReference{Namespace: name, Name: name}}},
		}}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		t.note("node-expand secrets", fmt.Sprintf("dropped, as in this version; a dry run to check that was refused: %v", err))
	case kept.Spec.CSI.NodeExpandSecretRef != nil:
		t.Backported = append(t.Backported, versions.NodeExpandSecret)
		t.note("node-expand secrets", "passed on, unlike in this version upstream (a dry run kept the field)")
	}
	return nil
}
