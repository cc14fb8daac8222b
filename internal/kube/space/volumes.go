package space

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
)

const (
	provisionedBy = "pv.kubernetes.io/provisioned-by"
	// storageOf is on a hand-made volume that has taken over a provisioned one's storage, and names the provisioner.
	storageOf = "claimcheck.io/storage-of"
)

// After these errors, CSI lets a driver go on creating the volume.
var mayGoOn = regexp.MustCompile(`code = (DeadlineExceeded|Unavailable|Canceled|Aborted)`)

// Inherit gives a hand-made volume what it takes to delete the storage that it shares with a provisioned one.
func Inherit(handMade *metav1.ObjectMeta, provisioned *corev1.PersistentVolume) {
	metav1.SetMetaDataAnnotation(handMade, storageOf, cmp.Or(provisioned.Annotations[provisionedBy], provisioned.Annotations[storageOf]))
	for _, part := range []string{"name", "namespace"} {
		key := "volume.kubernetes.io/provisioner-deletion-secret-" + part
		if value, ok := provisioned.Annotations[key]; ok {
			handMade.Annotations[key] = value
		}
	}
}

// Provisioned reports whether a volume has storage that a provisioner made.
func Provisioned(volume *corev1.PersistentVolume) bool {
	return volume.Annotations[provisionedBy] != "" || volume.Annotations[storageOf] != ""
}

// RecyclerName is that of the pod, in the default namespace, with which the controller manager empties a volume.
func RecyclerName(volume *corev1.PersistentVolume) string { return "recycler-for-" + volume.Name }

// provisioning lists the claims whose volume may be on its way. Were one deleted now, a Retain volume could appear after the clean-up.
func (r Removal) provisioning(ctx context.Context) ([]string, error) {
	claims, err := r.client.CoreV1().PersistentVolumeClaims(r.Name).List(ctx, r.Owned())
	if err != nil {
		return nil, err
	}
	pending := slices.DeleteFunc(claims.Items, func(claim corev1.PersistentVolumeClaim) bool {
		return claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil || claim.Spec.StorageClassName == nil
	})
	if len(pending) == 0 {
		return nil, nil
	}
	classes, err := r.client.StorageV1().StorageClasses().List(ctx, r.Owned())
	if err != nil {
		return nil, err
	}
	var waiting []string
	for _, claim := range pending {
		asked := slices.ContainsFunc(classes.Items, func(class storagev1.StorageClass) bool {
			return class.Name == *claim.Spec.StorageClassName && (!kube.BindsLate(&class) || claim.Annotations[kube.SelectedNode] != "")
		})
		failures, err := r.client.CoreV1().Events(r.Name).List(ctx, metav1.ListOptions{FieldSelector: "reason=ProvisioningFailed,involvedObject.uid=" + string(claim.UID)})
		if err != nil {
			return nil, err
		}
		refused := slices.ContainsFunc(failures.Items, func(event corev1.Event) bool { return !mayGoOn.MatchString(event.Message) })
		if asked && !refused {
			waiting = append(waiting, kube.Summarize(&claim))
		}
	}
	return waiting, nil
}

// condemnVolumes sees to it that each chosen volume goes once its claim has, and describes those that are left.
func (r Removal) condemnVolumes(ctx context.Context, chosen func(metav1.Object) bool) ([]string, error) {
	volumes, err := r.Volumes(ctx)
	if err != nil {
		return nil, err
	}
	var left []string
	for _, volume := range volumes {
		if !chosen(&volume) {
			continue
		}
		left = append(left, kube.Summarize(&volume))
		condemn := r.dropObject
		switch {
		case OnTrial(&volume) && r.Spared != nil:
			r.Spared(&volume)
		case Provisioned(&volume) && !OnTrial(&volume):
			condemn = r.handToProvisioner
		}
		if err := ignoreGone(condemn(ctx, &volume)); err != nil {
			return nil, err
		}
	}
	return left, nil
}

// dropObject removes a volume, and leaves its storage alone.
func (r Removal) dropObject(ctx context.Context, volume *corev1.PersistentVolume) error {
	if policy := volume.Spec.PersistentVolumeReclaimPolicy; policy != corev1.PersistentVolumeReclaimRetain {
		// So that no recycler starts. One that has started would hang without its server.
		if err := r.PatchVolume(ctx, volume, "", `"persistentVolumeReclaimPolicy":"Retain"`); err != nil {
			return err
		}
		if policy == corev1.PersistentVolumeReclaimRecycle {
			if err := ignoreGone(r.stopRecycler(ctx, volume)); err != nil {
				return err
			}
		}
	}
	_, err := remove(ctx, []corev1.PersistentVolume{*volume}, nil, r.client.CoreV1().PersistentVolumes().Delete)
	return err
}

// stopRecycler deletes the pod of the recycler's name only if that mounts the volume's storage.
func (r Removal) stopRecycler(ctx context.Context, volume *corev1.PersistentVolume) error {
	api := r.client.CoreV1().Pods(metav1.NamespaceDefault)
	pod, err := api.Get(ctx, RecyclerName(volume), metav1.GetOptions{})
	if err != nil {
		return err
	}
	nfs, folder := volume.Spec.NFS, volume.Spec.HostPath
	if !slices.ContainsFunc(pod.Spec.Volumes, func(mounted corev1.Volume) bool {
		return nfs != nil && mounted.NFS != nil && mounted.NFS.Server == nfs.Server && mounted.NFS.Path == nfs.Path ||
			folder != nil && mounted.HostPath != nil && mounted.HostPath.Path == folder.Path
	}) {
		return nil
	}
	return api.Delete(ctx, pod.Name, Exactly(pod.UID))
}

// handToProvisioner has the storage removed too, which a provisioner does only for a released volume that it takes for its own.
func (r Removal) handToProvisioner(ctx context.Context, volume *corev1.PersistentVolume) error {
	deletes := volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
	if r.Condemned != nil {
		r.Condemned(volume)
	}
	if deletes && volume.Annotations[provisionedBy] != "" && volume.Spec.ClaimRef != nil {
		return nil
	}
	metadata, spec := "", `"persistentVolumeReclaimPolicy":"Delete"`
	if volume.Annotations[provisionedBy] == "" {
		metadata = fmt.Sprintf(`"annotations":{%q:%q}`, provisionedBy, volume.Annotations[storageOf])
	}
	if volume.Spec.ClaimRef == nil {
		spec += fmt.Sprintf(`,"claimRef":{"namespace":%q,"name":"gone","uid":"gone"}`, r.Name)
	}
	return r.PatchVolume(ctx, volume, metadata, spec)
}
