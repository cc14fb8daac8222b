// Package space is a spec's namespace with all that descends from it, and the
// one place that decides what in a cluster is claimcheck's to remove.
package space

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/kube"
)

const (
	// ownerLabel has the space's name as its value.
	ownerLabel = "claimcheck.io/owner"
	namePrefix = "cc-"
	// Short enough that a recycler pod's name, which has the volume's in it, is a valid host name.
	longestStem = 26

	securityLabel    = "pod-security.kubernetes.io/enforce"
	reasonAnnotation = "claimcheck.io/not-restricted-because"
)

// Space is one spec's part of a cluster.
type Space struct {
	Name string
	// UID is the namespace's. It is empty if that has gone before the rest.
	UID types.UID
	// Created is by the cluster's clock, which need not agree with this machine's.
	Created metav1.Time
	client  *kube.Client
}

// New names a space for a spec. Nothing exists until Create.
func New(client *kube.Client, specID string) *Space {
	stem := strings.ReplaceAll(specID, "/", "-")
	return &Space{client: client, Name: namePrefix + stem[:min(len(stem), longestStem)] + "-" + strings.ToLower(rand.Text()[:8])}
}

// Create makes the namespace, in which the API server admits only restricted pods.
func (s *Space) Create(ctx context.Context) error {
	meta := s.Meta(s.Name)
	meta.Labels[securityLabel] = "restricted"
	namespace, err := s.client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{})
	if err == nil {
		s.UID, s.Created = namespace.UID, namespace.CreationTimestamp
	}
	return err
}

// Relax lowers the namespace's Pod Security level, and records why.
func (s *Space) Relax(ctx context.Context, level, why string) error {
	return s.patch(ctx, fmt.Sprintf(`{"metadata":{"labels":{%q:%q},"annotations":{%q:%q}}}`, securityLabel, level, reasonAnnotation, why))
}

func (s *Space) annotate(ctx context.Context, key, value string) error {
	return s.patch(ctx, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value))
}

func (s *Space) patch(ctx context.Context, patch string) error {
	_, err := s.client.CoreV1().Namespaces().Patch(ctx, s.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// Meta marks an object as the space's.
func (s *Space) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{ownerLabel: s.Name}}
}

// Owned selects what Meta has marked.
func (s *Space) Owned() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: ownerLabel + "=" + s.Name}
}

// Owner names the space that has marked the object, if one has.
func Owner(object metav1.Object) string {
	if owner := object.GetLabels()[ownerLabel]; strings.HasPrefix(owner, namePrefix) {
		return owner
	}
	return ""
}

// Adopt marks a provisioned volume, so that it can be found even without its namespace and class.
func (s *Space) Adopt(ctx context.Context, volume *corev1.PersistentVolume) error {
	switch {
	case Owner(volume) == s.Name:
		return nil
	case !s.owns(volume):
		return fmt.Errorf("volume %s is not this spec's, and is left alone", volume.Name)
	}
	return s.PatchVolume(ctx, volume, fmt.Sprintf(`"labels":{%q:%q}`, ownerLabel, s.Name), "")
}

// PatchVolume merges JSON members into the metadata and the spec of exactly this volume.
func (s *Space) PatchVolume(ctx context.Context, volume *corev1.PersistentVolume, metadata, spec string) error {
	metadata = strings.TrimSuffix(fmt.Sprintf(`"uid":%q,%s`, volume.UID, metadata), ",")
	patch := `{"metadata":{` + metadata + `},"spec":{` + spec + `}}`
	_, err := s.client.CoreV1().PersistentVolumes().Patch(ctx, volume.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// owns needs both the claim and the class to be the space's for a volume with no label, as provisioned ones start out.
func (s *Space) owns(volume *corev1.PersistentVolume) bool {
	claim := volume.Spec.ClaimRef
	return Owner(volume) == s.Name || claim != nil && claim.Namespace == s.Name && strings.HasPrefix(volume.Spec.StorageClassName, s.Name+"-")
}

// Volumes lists the space's volumes.
func (s *Space) Volumes(ctx context.Context) ([]corev1.PersistentVolume, error) {
	all, err := s.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all.Items, func(volume corev1.PersistentVolume) bool { return !s.owns(&volume) }), nil
}

// Exactly deletes only the object with this UID, never a later one of the same name.
func Exactly(uid types.UID) metav1.DeleteOptions {
	return metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}}
}
