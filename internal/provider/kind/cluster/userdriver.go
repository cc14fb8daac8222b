package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/claimcheck/claimcheck/internal/install"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

const crdKind = "CustomResourceDefinition"

func (c Cluster) installUsers(ctx context.Context, client *kube.Client, options Options) error {
	rollout, err := c.beginRollout(ctx, client, options.Open)
	if err != nil {
		return err
	}
	steps := options.Steps
	roles, err := steps.MissingRoles()
	if err != nil {
		return err
	}
	pending := []install.Manifest{roles}
	for _, step := range steps {
		if pending = append(pending, step.Manifests...); step.Script == "" {
			continue
		}
		if err := c.apply(ctx, pending); err != nil {
			return err
		}
		pending = nil
		script := proc.Command(ctx, step.Script)
		script.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig(), "KIND_CLUSTER_NAME="+c.Name, "KUBERNETES_MINOR="+options.Version.Minor)
		if _, err := proc.Output(script); err != nil {
			return err
		}
	}
	// After the scripts, since only the cluster shows what they bring.
	snapshots, err := c.missingForSnapshots(ctx, client, options)
	if err != nil {
		return err
	}
	if err := c.apply(ctx, append(snapshots, pending...)); err != nil {
		return err
	}
	if err := rollout.await(ctx); err != nil {
		return err
	}
	return awaitDNS(ctx, client)
}

// missingForSnapshots is what a distribution usually provides, as far as the driver does not.
func (c Cluster) missingForSnapshots(ctx context.Context, client *kube.Client, options Options) (missing []install.Manifest, err error) {
	err = client.Discovery().RESTClient().Get().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", install.SnapshotCRD).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		if err = nil; !options.Steps.Defines(crdKind, install.SnapshotCRD) {
			missing, err = install.SnapshotCRDs()
		}
	}
	if err != nil {
		return nil, err
	}
	images, _ := options.Steps.Images()
	installed, err := listWorkloads(ctx, client)
	for _, workload := range installed {
		for _, container := range workload.pod.Containers {
			images = append(images, container.Image)
		}
	}
	if err != nil || slices.ContainsFunc(images, install.IsSnapshotController) {
		return missing, err
	}
	controller, err := install.SnapshotController(options.Images.SnapshotController.Name, string(c.controlPlane()))
	return append(missing, controller), err
}

// apply creates the namespaces and CRDs first. A file that needs something else of a later one's is applied again after it.
func (c Cluster) apply(ctx context.Context, manifests []install.Manifest) error {
	var first, rest []install.Manifest
	var hasCRD bool
	for _, manifest := range manifests {
		early, late := install.Manifest{Path: manifest.Path}, install.Manifest{Path: manifest.Path}
		for _, object := range manifest.Objects {
			if kind := object.GetKind(); kind == crdKind || kind == "Namespace" {
				early.Objects, hasCRD = append(early.Objects, object), hasCRD || kind == crdKind
			} else {
				late.Objects = append(late.Objects, object)
			}
		}
		first, rest = append(first, early), append(rest, late)
	}
	if err := c.applyUntilStuck(ctx, first); err != nil {
		return err
	}
	if hasCRD {
		if _, err := c.kubectl(ctx, nil, "wait", "--for=condition=Established", "crd", "--all"); err != nil {
			return err
		}
	}
	return c.applyUntilStuck(ctx, rest)
}

func (c Cluster) applyUntilStuck(ctx context.Context, manifests []install.Manifest) error {
	manifests = slices.DeleteFunc(manifests, func(manifest install.Manifest) bool { return len(manifest.Objects) == 0 })
	for len(manifests) > 0 {
		var refused []install.Manifest
		var refusals error
		for _, manifest := range manifests {
			text, err := manifest.Text()
			if err == nil {
				_, err = c.kubectl(ctx, text, "apply", "--filename=-")
			}
			if err != nil {
				refused, refusals = append(refused, manifest), errors.Join(refusals, fmt.Errorf("applying %s: %w", manifest.Path, err))
			}
		}
		if len(refused) == len(manifests) {
			return refusals
		}
		manifests = refused
	}
	return nil
}

// kubectl is the node's own, which suits its version.
func (c Cluster) kubectl(ctx context.Context, input []byte, args ...string) (string, error) {
	return engine.DockerWithInput(ctx, bytes.NewReader(input),
		append([]string{"exec", "--interactive", string(c.controlPlane()), "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"}, args...)...)
}
