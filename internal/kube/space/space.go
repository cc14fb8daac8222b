// Package space is a spec's namespace with all that descends from it, and the
// one place that decides what in a cluster is claimcheck's to remove.
package space

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	Created    metav1.Time
	clockAhead time.Duration
	client     *kube.Client
	// parents has the UIDs that this process has recorded.
	parents sync.Map
	// givenUp says that the spec itself has deleted the namespace.
	givenUp bool
}

// New names a space for a spec. Nothing exists until Create.
func New(client *kube.Client, specID string) *Space {
	stem := strings.ReplaceAll(specID, "/", "-")
	return &Space{client: client, Name: namePrefix + stem[:min(len(stem), longestStem)] + "-" + strings.ToLower(rand.Text()[:8])}
}

// Identity lets another process take a space up.
type Identity struct {
	Name string
	UID  types.UID
}

// Identity is whole once the space has been created.
func (s *Space) Identity() Identity { return Identity{s.Name, s.UID} }

// In is the space as that client reaches it.
func (i Identity) In(client *kube.Client) *Space {
	return &Space{Name: i.Name, UID: i.UID, client: client}
}

// manifest is a namespace in which the API server admits only restricted pods.
func (s *Space) manifest() *corev1.Namespace {
	meta := s.Meta(s.Name)
	meta.Labels[securityLabel] = "restricted"
	return &corev1.Namespace{ObjectMeta: meta}
}

// Create makes the namespace.
func (s *Space) Create(ctx context.Context, changes ...func(*metav1.ObjectMeta)) error {
	api, manifest := s.client.CoreV1().Namespaces(), s.manifest()
	for _, change := range changes {
		change(&manifest.ObjectMeta)
	}
	namespace, err := api.Create(ctx, manifest, metav1.CreateOptions{})
	// A request whose answer was lost has been repeated.
	if apierrors.IsAlreadyExists(err) {
		if found, getErr := api.Get(ctx, s.Name, metav1.GetOptions{}); getErr == nil && Owner(found) == s.Name {
			namespace, err = found, nil
		}
	}
	if err == nil {
		s.UID, s.Created, s.clockAhead = namespace.UID, namespace.CreationTimestamp, time.Until(namespace.CreationTimestamp.Time)
	}
	return err
}

// namespace is nil once the space's own has gone, even if another has its name.
func (s *Space) namespace(ctx context.Context) (*corev1.Namespace, error) {
	namespace, err := s.client.CoreV1().Namespaces().Get(ctx, s.Name, metav1.GetOptions{})
	if err != nil || namespace.UID != s.UID {
		return nil, ignoreGone(err)
	}
	return namespace, nil
}

// Relax lowers the namespace's Pod Security level, and records why.
func (s *Space) Relax(ctx context.Context, level, why string) error {
	return s.patch(ctx, fmt.Sprintf(`"labels":{%q:%q},"annotations":{%q:%q}`, securityLabel, level, reasonAnnotation, why))
}

func (s *Space) annotate(ctx context.Context, key, value string) error {
	return s.patch(ctx, fmt.Sprintf(`"annotations":{%q:%q}`, key, value))
}

func (s *Space) patch(ctx context.Context, metadata string) error {
	_, err := s.client.CoreV1().Namespaces().Patch(ctx, s.Name, types.MergePatchType, PatchOf(s.UID, metadata, ""), metav1.PatchOptions{})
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

// PatchOf is a merge patch of JSON members for the metadata and the spec, which only the object with this UID accepts.
func PatchOf(uid types.UID, metadata, spec string) []byte {
	metadata = strings.TrimSuffix(fmt.Sprintf(`"uid":%q,%s`, uid, metadata), ",")
	return []byte(`{"metadata":{` + metadata + `},"spec":{` + spec + `}}`)
}

// Prompt is a patch that changes only an annotation, so that a controller or a kubelet looks at the object again.
func Prompt(uid types.UID) []byte {
	return PatchOf(uid, fmt.Sprintf(`"annotations":{"claimcheck.io/prompted":"%d"}`, time.Now().UnixNano()), "")
}

// PatchVolume applies PatchOf to a volume.
func (s *Space) PatchVolume(ctx context.Context, volume *corev1.PersistentVolume, metadata, spec string) error {
	_, err := s.client.CoreV1().PersistentVolumes().Patch(ctx, volume.Name, types.MergePatchType, PatchOf(volume.UID, metadata, spec), metav1.PatchOptions{})
	return err
}

// pointerTo is the type of a pointer to an item of a list.
type pointerTo[T any] interface {
	*T
	metav1.Object
}

// Exactly deletes only the object with this UID, never a later one of the same name.
func Exactly(uid types.UID) metav1.DeleteOptions {
	return metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}}
}
