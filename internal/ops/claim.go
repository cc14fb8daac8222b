package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// Claim is one PersistentVolumeClaim. Another of the same name is another Claim.
type Claim struct {
	Name string
	UID  types.UID
	w    *Workspace
	// foreign says that the claim is not the driver's, and so can be used on nodes without it.
	foreign bool
	// manifest is what an operator would apply to create the claim again.
	manifest *corev1.PersistentVolumeClaim
	// original is the manifest as it was first written, once ForceDelete has saved another.
	original *corev1.PersistentVolumeClaim
}

// ClaimOptions says how a claim differs from an empty one with a filesystem.
type ClaimOptions struct {
	// Name is made up if it is empty.
	Name  string
	Block bool
	// Mode, if set, takes the place of the target's access modes.
	Mode corev1.PersistentVolumeAccessMode
	// The volume starts with the data of CloneOf or of RestoreOf.
	CloneOf   *Claim
	RestoreOf *Snapshot
	// Change has the last word on the claim.
	Change func(*corev1.PersistentVolumeClaim)
}

var optionalModes = map[corev1.PersistentVolumeAccessMode]capability.Need{
	corev1.ReadWriteMany: capability.ReadWriteMany, corev1.ReadOnlyMany: capability.ReadOnlyMany, corev1.ReadWriteOncePod: capability.ReadWriteOncePod}

// Claims is the API of the namespace's claims.
func (w *Workspace) Claims() typedcorev1.PersistentVolumeClaimInterface {
	return w.Client.CoreV1().PersistentVolumeClaims(w.Space.Name)
}

func claimSpec(class string, size resource.Quantity, modes []corev1.PersistentVolumeAccessMode) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		StorageClassName: &class,
		AccessModes:      modes,
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
	}
}

// Claim creates a claim. It does not wait for a volume.
func (w *Workspace) Claim(ctx context.Context, class string, size resource.Quantity, options ClaimOptions) (*Claim, error) {
	spec := claimSpec(class, size, w.Cluster.AccessModes())
	tried := []capability.Need{w.trying}
	if options.Mode != "" {
		spec.AccessModes = []corev1.PersistentVolumeAccessMode{options.Mode}
	}
	if need, optional := optionalModes[options.Mode]; optional {
		tried = append(tried, need)
	}
	if options.Block {
		spec.VolumeMode, tried = new(corev1.PersistentVolumeBlock), append(tried, capability.Block)
	}
	if source := options.CloneOf; source != nil {
		spec.DataSource, tried = &corev1.TypedLocalObjectReference{Kind: "PersistentVolumeClaim", Name: source.Name}, append(tried, capability.Clones)
	}
	if source := options.RestoreOf; source != nil {
		spec.DataSource = source.asSource()
		if size.Cmp(source.sourceSize) > 0 {
			tried = append(tried, capability.LargerRestore)
		}
	}
	if options.Name == "" {
		options.Name = w.LocalName("claim")
	}
	manifest := &corev1.PersistentVolumeClaim{ObjectMeta: w.Space.Meta(options.Name), Spec: spec}
	if options.Change != nil {
		options.Change(manifest)
	}
	claim, err := w.createClaim(ctx, manifest, false)
	if err != nil {
		return nil, err
	}
	for _, need := range tried {
		w.attempt(need, claim.UID, "ProvisioningFailed")
	}
	return claim, nil
}

func (w *Workspace) createClaim(ctx context.Context, manifest *corev1.PersistentVolumeClaim, foreign bool) (*Claim, error) {
	decorate(&manifest.ObjectMeta, w.Cluster.Config.Claims)
	created, err := w.Claims().Create(ctx, manifest, metav1.CreateOptions{})
	if err != nil {
		return nil, while(err, "creating claim "+manifest.Name)
	}
	w.Kept[created.UID] = "claim " + created.Name
	return &Claim{Name: created.Name, UID: created.UID, w: w, manifest: manifest, foreign: foreign}, w.record(ctx, created)
}

func (c *Claim) isBlock() bool {
	mode := c.manifest.Spec.VolumeMode
	return mode != nil && *mode == corev1.PersistentVolumeBlock
}

// BindsLate reports whether the claim gets its volume only once a pod uses it.
func (c *Claim) BindsLate() bool {
	if late, known := c.w.bindsLate[*cmp.Or(c.manifest.Spec.StorageClassName, new(""))]; known {
		return late
	}
	return !c.foreign && c.w.Cluster.BindsLate()
}

func (c *Claim) inUse() bool {
	return slices.ContainsFunc(c.w.users[c.UID], func(pod types.UID) bool { return c.w.Kept[pod] != "" })
}

// Get reads the claim.
func (c *Claim) Get(ctx context.Context) (*corev1.PersistentVolumeClaim, error) {
	return c.w.Claims().Get(ctx, c.Name, metav1.GetOptions{})
}

func (c *Claim) awaitBound(ctx context.Context) (*corev1.PersistentVolumeClaim, error) {
	return awaitStartup(ctx, c.w, c.Get, goal[*corev1.PersistentVolumeClaim]{wanted: "claim " + c.Name + " to be Bound", promise: promiseBind,
		holds: func(claim *corev1.PersistentVolumeClaim) bool { return claim.Status.Phase == corev1.ClaimBound }, hinderedBy: []string{"ProvisioningFailed"}})
}

// Volume waits until the claim is bound, and returns its volume.
func (c *Claim) Volume(ctx context.Context) (*Volume, error) {
	bound, err := c.awaitBound(ctx)
	if err != nil {
		return nil, err
	}
	volume, err := c.w.Volumes().Get(ctx, bound.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return nil, while(err, "reading the volume of claim "+c.Name)
	}
	asked := bound.Spec.Resources.Requests.Storage()
	if ref := volume.Spec.ClaimRef; ref == nil || ref.Name != c.Name || ref.UID != c.UID || volume.Spec.Capacity.Storage().Cmp(*asked) < 0 {
		return nil, Unmet{Promise: promiseBind, LastSeen: kube.Summarize(volume), Ending: "The claim is Bound all the same.",
			Awaited: fmt.Sprintf("a reference to claim %s (UID %s), and a capacity of at least %s", c.Name, c.UID, asked)}
	}
	return c.w.adopt(ctx, volume)
}

func (c *Claim) patch(ctx context.Context, metadata, spec string) error {
	_, err := c.w.Claims().Patch(ctx, c.Name, types.MergePatchType, space.PatchOf(c.UID, metadata, spec), metav1.PatchOptions{})
	return err
}

// StartDeleting deletes the claim without waiting for it to go.
func (c *Claim) StartDeleting(ctx context.Context) error {
	delete(c.w.Kept, c.UID)
	return while(c.w.Claims().Delete(ctx, c.Name, space.Exactly(c.UID)), "deleting claim "+c.Name)
}

// AwaitGone waits until the claim no longer exists.
func (c *Claim) AwaitGone(ctx context.Context) error { return awaitGone(ctx, c.w, c.UID, c.Get) }
