package install

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

// Site is a new cluster, in which a driver is installed.
type Site struct {
	Client *kube.Client
	// ScriptEnvironment tells a script about the cluster.
	ScriptEnvironment []string
	// ControllerImage is the snapshot controller for a driver that brings none. It runs on ControlPlane.
	ControllerImage, ControlPlane string
	// ChecksFields says that the API server refuses a field which it does not know.
	ChecksFields bool
	// Open says that the nodes can pull images.
	Open bool
	// Stretch lengthens the time for which a pod may be in trouble.
	Stretch func(time.Duration) time.Duration
}

// Install applies the steps, with what they take for granted, and returns once all that they have made is ready.
func (s Site) Install(ctx context.Context, steps Steps) error {
	rollout, err := s.beginRollout(ctx)
	if err != nil {
		return err
	}
	if err := s.Apply(ctx, steps); err != nil {
		return err
	}
	return rollout.await(ctx)
}

// Replace has change bring a driver's next release, and returns once all workloads that it has made or changed are ready.
func (s Site) Replace(ctx context.Context, change func(context.Context) error) error {
	rollout, err := s.beginRollout(ctx)
	if err != nil {
		return err
	}
	if err := change(ctx); err != nil {
		return err
	}
	now, err := listWorkloads(ctx, s.Client)
	if err != nil {
		return err
	}
	rollout.earlier = slices.DeleteFunc(rollout.earlier, func(was Object) bool {
		return !slices.ContainsFunc(now, func(is Object) bool { return is.GetUID() == was.GetUID() && is.GetGeneration() == was.GetGeneration() })
	})
	if len(rollout.earlier) == len(now) {
		return errors.New("--install-next has changed no Deployment, DaemonSet or StatefulSet, so the driver is as it was")
	}
	return rollout.await(ctx)
}

// Apply is Install without the wait.
func (s Site) Apply(ctx context.Context, steps Steps) error {
	roles, err := steps.MissingRoles()
	if err != nil {
		return err
	}
	pending := []Manifest{roles}
	for _, step := range steps {
		if pending = append(pending, step.Manifests...); step.Script == "" {
			continue
		}
		if err := s.apply(ctx, pending); err != nil {
			return err
		}
		pending = nil
		script := proc.Command(ctx, step.Script)
		script.Env = append(os.Environ(), s.ScriptEnvironment...)
		if _, err := proc.Output(script); err != nil {
			return err
		}
	}
	// After the scripts, since only the cluster shows what they bring.
	snapshots, err := s.missingForSnapshots(ctx, steps)
	if err != nil {
		return err
	}
	return s.apply(ctx, append(snapshots, pending...))
}

// missingForSnapshots is what a distribution usually provides, as far as the driver does not.
func (s Site) missingForSnapshots(ctx context.Context, steps Steps) (missing []Manifest, err error) {
	err = s.Client.Discovery().RESTClient().Get().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", snapshotCRD).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		if err = nil; !steps.Defines(crdKind, snapshotCRD) {
			var crds Manifest
			crds, err = SnapshotCRDs()
			missing = append(missing, crds)
		}
	}
	if err != nil {
		return nil, err
	}
	images, _ := steps.Images()
	installed, err := listWorkloads(ctx, s.Client)
	for _, workload := range installed {
		eachContainer(workload, func(container Object) { images = append(images, text(container, "image")) })
	}
	if err != nil || slices.ContainsFunc(images, func(image string) bool { return strings.Contains(image, "snapshot-controller") }) {
		return missing, err
	}
	// Only our own CRDs are known to have the groups' version that this controller needs.
	controller, err := SnapshotController(s.ControllerImage, s.ControlPlane, len(missing) > 0)
	return append(missing, controller), err
}
