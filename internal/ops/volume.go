package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

// Volume is one PersistentVolume. Another of the same name is another Volume.
type Volume struct {
	Name string
	UID  types.UID
	// Spec is what it had when it was found.
	Spec corev1.PersistentVolumeSpec
	w    *Workspace
	// foreign says that it is not the driver's.
	foreign bool
}

// Volumes is the API of the cluster's volumes.
func (w *Workspace) Volumes() typedcorev1.PersistentVolumeInterface {
	return w.Client.CoreV1().PersistentVolumes()
}

// HandMade is the manifest of a ReadWriteMany volume of 500Mi, under a name and a class name of its own.
func (w *Workspace) HandMade(source corev1.PersistentVolumeSource, policy corev1.PersistentVolumeReclaimPolicy) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{ObjectMeta: w.Space.Meta(w.GlobalName()), Spec: corev1.PersistentVolumeSpec{
		Capacity:                      corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("500Mi")},
		AccessModes:                   []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany},
		StorageClassName:              w.GlobalName(),
		PersistentVolumeReclaimPolicy: policy,
		PersistentVolumeSource:        source,
	}}
}

// CreateVolume creates one by hand, with no claim, and waits until the binder has seen it.
func (w *Workspace) CreateVolume(ctx context.Context, manifest *corev1.PersistentVolume) (*Volume, error) {
	manifest.Spec.ClaimRef = nil
	created, err := w.Volumes().Create(uninterrupted(ctx), manifest, metav1.CreateOptions{})
	if err != nil {
		return nil, while(err, "creating volume "+manifest.Name)
	}
	volume, err := w.adopt(ctx, created)
	if err == nil {
		_, err = awaitStartup(ctx, w, volume.Get, goal[*corev1.PersistentVolume]{wanted: "anything but phase Pending",
			holds: func(volume *corev1.PersistentVolume) bool { return volume.Status.Phase != corev1.VolumePending }})
	}
	return volume, err
}

func (w *Workspace) adopt(ctx context.Context, object *corev1.PersistentVolume) (*Volume, error) {
	w.Notice(object)
	if err := w.Space.Adopt(ctx, object); err != nil {
		return nil, while(err, "labelling volume "+object.Name)
	}
	provisioned, source := space.Provisioned(object), object.Spec.CSI
	if provisioned && !space.OnTrial(object) {
		w.Track(object)
	}
	return &Volume{Name: object.Name, UID: object.UID, Spec: object.Spec, w: w,
		foreign: !provisioned && (source == nil || source.Driver != w.Cluster.Class.Provisioner)}, nil
}

// Notice has a volume's credentials masked, and notes what a log may call it.
func (w *Workspace) Notice(volume *corev1.PersistentVolume) {
	redact.LearnVolume(volume)
	if w.Mention(volume.Name); volume.Spec.CSI != nil {
		w.Mention(volume.Spec.CSI.VolumeHandle)
	}
}

// Track notes a volume whose storage has to be gone in the end.
func (w *Workspace) Track(volume *corev1.PersistentVolume) {
	w.Provisioned[volume.Name] = cmp.Or(volume.Spec.CSI, &corev1.CSIPersistentVolumeSource{}).VolumeHandle
}

// Get reads the volume.
func (v *Volume) Get(ctx context.Context) (*corev1.PersistentVolume, error) {
	return v.w.Volumes().Get(ctx, v.Name, metav1.GetOptions{})
}

// Attachments reads the VolumeAttachments of the volume of that name.
func (w *Workspace) Attachments(ctx context.Context, volume string) ([]storagev1.VolumeAttachment, error) {
	all, err := w.Client.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all.Items, func(attachment storagev1.VolumeAttachment) bool {
		name := attachment.Spec.Source.PersistentVolumeName
		return name == nil || *name != volume
	}), nil
}

// Claim creates a claim that fits the volume. Unless change names the volume, it is left to the binder to match them.
func (v *Volume) Claim(ctx context.Context, change func(*corev1.PersistentVolumeClaim)) (*Claim, error) {
	manifest := &corev1.PersistentVolumeClaim{ObjectMeta: v.w.Space.Meta(v.w.LocalName("claim")), Spec: claimSpec(v.Spec.StorageClassName, *v.Spec.Capacity.Storage(), v.Spec.AccessModes)}
	if manifest.Spec.VolumeMode = v.Spec.VolumeMode; change != nil {
		change(manifest)
	}
	return v.w.createClaim(ctx, manifest, v.foreign)
}

func (v *Volume) patch(ctx context.Context, what, metadata, spec string) error {
	_, err := v.w.Volumes().Patch(ctx, v.Name, types.MergePatchType, space.PatchOf(v.UID, metadata, spec), metav1.PatchOptions{})
	return while(err, "patching the "+what+" of volume "+v.Name)
}

// SetClaimUID points the volume's claimRef at another claim of the same name.
func (v *Volume) SetClaimUID(ctx context.Context, uid types.UID) error {
	return v.patch(ctx, "claimRef", "", fmt.Sprintf(`"claimRef":{"uid":%q}`, uid))
}

// SetPolicy changes the volume's reclaim policy.
func (v *Volume) SetPolicy(ctx context.Context, policy corev1.PersistentVolumeReclaimPolicy) error {
	return v.patch(ctx, "policy", "", fmt.Sprintf(`"persistentVolumeReclaimPolicy":%q`, policy))
}

// StripFinalizers lets a deleted volume object go, whatever holds it.
func (v *Volume) StripFinalizers(ctx context.Context) error {
	return v.patch(ctx, "finalizers", `"finalizers":null`, "")
}

// StartDeleting deletes the volume object without waiting for it to go.
func (v *Volume) StartDeleting(ctx context.Context) error {
	present, err := v.Get(ctx)
	if err != nil {
		return while(err, "reading volume "+v.Name)
	}
	v.w.noteStranded(present, v.UID)
	return while(v.w.Volumes().Delete(ctx, v.Name, space.Exactly(v.UID)), "deleting volume "+v.Name)
}

// AwaitGone waits until the volume object no longer exists.
func (v *Volume) AwaitGone(ctx context.Context) error { return awaitGone(ctx, v.w, v.UID, v.Get) }

// Recreate deletes the volume object, and creates it anew with no claim, as the changes leave it.
func (v *Volume) Recreate(ctx context.Context, changes ...func(*corev1.PersistentVolume)) (*Volume, error) {
	present, err := v.Get(ctx)
	if err != nil {
		return nil, while(err, "reading volume "+v.Name)
	}
	// A deletion cannot be taken back, and this one would wait for the claim in vain.
	if ref := present.Spec.ClaimRef; ref != nil && v.w.Kept[ref.UID] != "" {
		return nil, fmt.Errorf("volume %s cannot be created anew while claim %s has it; delete the claim first", v.Name, ref.Name)
	}
	if err := v.StartDeleting(ctx); err != nil {
		return nil, err
	}
	if err := v.AwaitGone(ctx); err != nil {
		return nil, err
	}
	manifest := &corev1.PersistentVolume{ObjectMeta: v.w.Space.Meta(v.Name), Spec: present.Spec}
	if space.Provisioned(present) {
		space.Inherit(&manifest.ObjectMeta, present)
	}
	for _, change := range changes {
		change(manifest)
	}
	return v.w.CreateVolume(ctx, manifest)
}

// CopyByHand creates another volume object for the same storage, under a class name of its own.
func (v *Volume) CopyByHand(ctx context.Context) (*Volume, error) {
	present, err := v.Get(ctx)
	if err != nil {
		return nil, while(err, "reading volume "+v.Name)
	}
	manifest := &corev1.PersistentVolume{ObjectMeta: v.w.Space.Meta(v.w.GlobalName()), Spec: v.Spec}
	manifest.Spec.StorageClassName = v.w.GlobalName()
	space.Inherit(&manifest.ObjectMeta, present)
	return v.w.CreateVolume(ctx, manifest)
}

// RetainedCopy is CopyByHand for an object that never deletes the storage.
func (v *Volume) RetainedCopy(ctx context.Context) (*Volume, error) {
	manifest := &corev1.PersistentVolume{ObjectMeta: v.w.Space.Meta(v.w.GlobalName()), Spec: v.Spec}
	manifest.Spec.StorageClassName, manifest.Spec.PersistentVolumeReclaimPolicy = v.w.GlobalName(), corev1.PersistentVolumeReclaimRetain
	return v.w.CreateVolume(ctx, manifest)
}

// HandTo points the volume at another claim, as a populator does once it has filled it.
func (v *Volume) HandTo(ctx context.Context, claim *Claim) error {
	return v.patch(ctx, "claimRef", "", fmt.Sprintf(`"claimRef":{"name":%q,"uid":%q,"resourceVersion":null}`, claim.Name, claim.UID))
}
