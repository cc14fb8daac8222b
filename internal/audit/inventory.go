package audit

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// inventory keeps of each object only what the rules ask, so that a large cluster fits in little memory.
type inventory struct {
	release string
	version versions.Version
	now     time.Time

	volumes []*volume
	claims  []*claim
	sets    []set
	classes []class
	// inline are the pods that name an in-tree volume themselves, by its kind.
	inline map[string][]Object
	// drivers are those that a node has registered.
	drivers map[string]bool

	volumeNamed map[string]*volume
	claimNamed  map[types.NamespacedName]*claim
	// users are the pods on a node that name a claim, and have not ended.
	users map[types.NamespacedName][]pod
}

type volume struct {
	name, class string
	// kind is the field that has its source, such as csi or nfs.
	kind                         string
	phase                        corev1.PersistentVolumePhase
	policy                       corev1.PersistentVolumeReclaimPolicy
	claim                        types.NamespacedName
	claimUID                     types.UID
	created                      time.Time
	driver, provisioner          string
	hasExpandSecret, terminating bool
	// guarded says that a finalizer holds the object until its storage has been deleted.
	guarded bool
}

type claim struct {
	types.NamespacedName
	uid                    types.UID
	phase                  corev1.PersistentVolumeClaimPhase
	volume                 string
	created                time.Time
	terminating, classless bool
	// resizing is when an unfinished resize began. awaitsPod says that the rest of it is a node's.
	resizing  time.Time
	awaitsPod bool
}

type pod struct {
	Object
	scheduled            time.Time
	running, terminating bool
}

type set struct {
	Object
	templates []string
	// The set wants the ordinals from first up to end.
	first, end              int
	whenDeleted, whenScaled bool
	// wantsDeletion says that the manifest which was last applied has a policy of Delete, whether or not the API server kept it.
	wantsDeletion bool
}

type class struct {
	name, provisioner            string
	created                      time.Time
	isDefault, namesExpandSecret bool
}

func newInventory() *inventory {
	return &inventory{inline: map[string][]Object{}, drivers: map[string]bool{}, volumeNamed: map[string]*volume{},
		claimNamed: map[types.NamespacedName]*claim{}, users: map[types.NamespacedName][]pod{}}
}

func (in *inventory) addVolume(object *corev1.PersistentVolume) {
	v := &volume{name: object.Name, class: volumehelpers.GetPersistentVolumeClass(object), kind: kindOf(object.Spec.PersistentVolumeSource),
		phase: object.Status.Phase, policy: object.Spec.PersistentVolumeReclaimPolicy, created: object.CreationTimestamp.Time,
		provisioner: object.Annotations[volumehelpers.AnnDynamicallyProvisioned], terminating: object.DeletionTimestamp != nil,
		guarded: slices.Contains(object.Finalizers, volumehelpers.PVDeletionProtectionFinalizer) || slices.Contains(object.Finalizers, volumehelpers.PVDeletionInTreeProtectionFinalizer)}
	if ref := object.Spec.ClaimRef; ref != nil {
		v.claim, v.claimUID = types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}, ref.UID
	}
	if source := object.Spec.CSI; source != nil {
		v.driver, v.hasExpandSecret = source.Driver, source.NodeExpandSecretRef != nil
	}
	in.volumes, in.volumeNamed[v.name] = append(in.volumes, v), v
}

// kindOf names the one field that is set.
func kindOf[T corev1.PersistentVolumeSource | corev1.VolumeSource](source T) string {
	for field, value := range reflect.ValueOf(source).Fields() {
		if !value.IsNil() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return name
		}
	}
	return ""
}

func (in *inventory) addClaim(object *corev1.PersistentVolumeClaim) {
	c := &claim{NamespacedName: types.NamespacedName{Namespace: object.Namespace, Name: object.Name}, uid: object.UID, phase: object.Status.Phase,
		volume: object.Spec.VolumeName, created: object.CreationTimestamp.Time, terminating: object.DeletionTimestamp != nil,
		classless: !volumehelpers.PersistentVolumeClaimHasClass(object)}
	if c.phase == corev1.ClaimBound && !kube.FinishedResizing(object) {
		c.resizing = resizeStart(object)
		c.awaitsPod = kube.HasCondition(object, corev1.PersistentVolumeClaimFileSystemResizePending)
	}
	in.claims, in.claimNamed[c.NamespacedName] = append(in.claims, c), c
}

// resizeStart is the time of the oldest resize condition. A resize that no controller has taken up has only that of the claim's last change.
func resizeStart(object *corev1.PersistentVolumeClaim) time.Time {
	var conditions []time.Time
	for _, condition := range object.Status.Conditions {
		if strings.Contains(string(condition.Type), "Resiz") && !condition.LastTransitionTime.IsZero() {
			conditions = append(conditions, condition.LastTransitionTime.Time)
		}
	}
	if len(conditions) > 0 {
		return slices.MinFunc(conditions, time.Time.Compare)
	}
	changed := object.CreationTimestamp.Time
	for _, entry := range object.ManagedFields {
		if entry.Time != nil && entry.Time.After(changed) {
			changed = entry.Time.Time
		}
	}
	return changed
}

func (in *inventory) addPod(object *corev1.Pod) {
	if object.Status.Phase == corev1.PodSucceeded || object.Status.Phase == corev1.PodFailed {
		return
	}
	p := pod{Object: Object{"pod", object.Namespace, object.Name}, scheduled: object.CreationTimestamp.Time,
		running: object.Status.Phase == corev1.PodRunning, terminating: object.DeletionTimestamp != nil}
	for _, condition := range object.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			p.scheduled = cmp.Or(condition.LastTransitionTime.Time, p.scheduled)
		}
	}
	for _, mounted := range object.Spec.Volumes {
		name := types.NamespacedName{Namespace: object.Namespace, Name: kube.ClaimOf(object, mounted)}
		if kind := kindOf(mounted.VolumeSource); name.Name == "" && slices.Contains(vendorPlugins, kind) {
			in.inline[kind] = append(in.inline[kind], p.Object)
		}
		if name.Name != "" && object.Spec.NodeName != "" {
			in.users[name] = append(in.users[name], p)
		}
	}
}

func (in *inventory) addSet(object *appsv1.StatefulSet) {
	s := set{Object: Object{"statefulset", object.Namespace, object.Name}}
	for _, template := range object.Spec.VolumeClaimTemplates {
		s.templates = append(s.templates, template.Name)
	}
	if object.Spec.Ordinals != nil {
		s.first = int(object.Spec.Ordinals.Start)
	}
	s.end = s.first + int(*cmp.Or(object.Spec.Replicas, new(int32(1))))
	s.whenDeleted, s.whenScaled = deletions(object)
	var applied appsv1.StatefulSet
	if json.Unmarshal([]byte(object.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) == nil {
		whenDeleted, whenScaled := deletions(&applied)
		s.wantsDeletion = whenDeleted || whenScaled
	}
	if len(s.templates) > 0 {
		in.sets = append(in.sets, s)
	}
}

func deletions(object *appsv1.StatefulSet) (whenDeleted, whenScaled bool) {
	const deletes = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	policy := object.Spec.PersistentVolumeClaimRetentionPolicy
	return policy != nil && policy.WhenDeleted == deletes, policy != nil && policy.WhenScaled == deletes
}

func (in *inventory) addClass(object *storagev1.StorageClass) {
	in.classes = append(in.classes, class{name: object.Name, provisioner: object.Provisioner, created: object.CreationTimestamp.Time,
		isDefault:         object.Annotations[defaultClass] == "true" || object.Annotations[betaDefaultClass] == "true",
		namesExpandSecret: object.Parameters["csi.storage.k8s.io/node-expand-secret-name"] != ""})
}

func (in *inventory) addNode(object *storagev1.CSINode) {
	for _, driver := range object.Spec.Drivers {
		in.drivers[driver.Name] = true
	}
}
