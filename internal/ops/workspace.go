// Package ops does to a cluster what specs do: it makes claims, pods and snapshots, writes and reads data, and waits
// for the outcome. Every operation returns an error, and none knows of Ginkgo. The fixtures are a thin layer over it.
package ops

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/target"
)

const (
	serviceAccount = "workload"
	pullSecretName = "image-pull"
)

// Workspace is one namespace, and what has been made in it. It takes one operation at a time.
type Workspace struct {
	Client  *kube.Client
	Cluster *target.Target
	Space   *space.Space
	// Kept names the pods and claims that nobody has asked to have removed.
	Kept map[types.UID]string
	// Provisioned has the handles of the driver's volumes that have to be gone in the end, by the name of their volume object.
	Provisioned map[string]string
	// Mentions are what a log may call these objects, beside the namespace's name.
	Mentions []string
	// UsedDriver says that one of the classes is the driver's.
	UsedDriver bool
	// Yielded is a pod that is meant to be preempted.
	Yielded types.UID
	// Optional says that a refusal should end only the part of a spec that is running.
	Optional bool
	// Stopwatch times what happens to the driver's volumes.
	Stopwatch *Stopwatch

	shells   kube.Shells
	data     *rand.ChaCha8
	serial   int
	attempts []attempt
	// trying is the need that all new claims and pods are an attempt at, if there is one.
	trying capability.Need
	// users has the pods that have been started with each claim.
	users map[types.UID][]types.UID
	// bindsLate says of each class whether its claims wait for a pod.
	bindsLate map[string]bool
	// uprooted are the claims that were removed from under a pod.
	uprooted []*Claim
	// stranded are retained volumes whose object was deleted, which leaves their storage.
	stranded []*corev1.PersistentVolume
	// level is the namespace's Pod Security level, once that is below restricted.
	level string
}

// New creates nothing yet. All data that is written follows from the seed.
func New(client *kube.Client, cluster *target.Target, in *space.Space, seed string) *Workspace {
	return &Workspace{Client: client, Cluster: cluster, Space: in, Stopwatch: newStopwatch(cluster.Class.Provisioner), data: rand.NewChaCha8(sha256.Sum256([]byte(seed))),
		Kept: map[types.UID]string{}, Provisioned: map[string]string{}, users: map[types.UID][]types.UID{}, bindsLate: map[string]bool{}}
}

// Open creates the namespace and its pods' account. Until lasting ends, it keeps the namespace's heartbeat and watches for changes.
// Whatever it returns, a space.Removal has to follow.
func (w *Workspace) Open(ctx, lasting context.Context) error {
	w.Space.Mark()
	if err := w.Space.Create(uninterrupted(ctx), func(meta *metav1.ObjectMeta) { decorate(meta, w.Cluster.Config.Namespaces) }); err != nil {
		return Stopped("creating the spec's namespace: " + err.Error())
	}
	go w.Space.Beat(lasting)
	if err := w.AdmitWorkloadUser(ctx); err != nil {
		return err
	}
	// The default account can take seconds to appear.
	account := &corev1.ServiceAccount{ObjectMeta: w.Space.Meta(serviceAccount), AutomountServiceAccountToken: new(false)}
	if w.Cluster.PullSecret.Name != "" {
		if err := w.copyPullSecret(ctx); err != nil {
			return err
		}
		account.ImagePullSecrets = []corev1.LocalObjectReference{{Name: pullSecretName}}
	}
	account, err := w.Client.CoreV1().ServiceAccounts(w.Space.Name).Create(ctx, account, metav1.CreateOptions{})
	if err == nil {
		w.wakeOnChanges(lasting, account.ResourceVersion)
	}
	return while(err, "creating the pods' service account")
}

func (w *Workspace) copyPullSecret(ctx context.Context) error {
	original, err := ReadSecret(ctx, w.Client, w.Cluster.PullSecret)
	if err == nil {
		_, err = w.Client.CoreV1().Secrets(w.Space.Name).Create(ctx, &corev1.Secret{ObjectMeta: w.Space.Meta(pullSecretName), Type: original.Type, Data: original.Data}, metav1.CreateOptions{})
	}
	return while(err, "copying the Secret "+w.Cluster.PullSecret.Name)
}

// ReadSecret reads one of the user's Secrets, and has its values masked from then on.
func ReadSecret(ctx context.Context, client *kube.Client, source corev1.SecretReference) (*corev1.Secret, error) {
	secret, err := client.CoreV1().Secrets(source.Namespace).Get(ctx, source.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	for _, value := range secret.Data {
		redact.Add(string(value))
		// A value may be a whole file of settings.
		redact.Learn(string(value))
	}
	return secret, nil
}

// LocalName is new within the namespace.
func (w *Workspace) LocalName(kind string) string {
	w.serial++
	return fmt.Sprintf("%s-%d", kind, w.serial)
}

// GlobalName is new within the cluster.
func (w *Workspace) GlobalName() string { return w.LocalName(w.Space.Name) }

// Mention notes names and IDs by which a log may speak of the workspace's objects.
func (w *Workspace) Mention(names ...string) {
	// A volume handle such as "12" would match everybody's lines.
	const shortest = 8
	for _, name := range names {
		if len(name) >= shortest && !slices.Contains(w.Mentions, name) {
			w.Mentions = append(w.Mentions, name)
		}
	}
}

// record makes what is provisioned for a claim or a snapshot provably the workspace's.
func (w *Workspace) record(ctx context.Context, parent metav1.Object) error {
	w.Mention(string(parent.GetUID()))
	return while(w.Space.Record(ctx, parent), "recording "+parent.GetName()+" in the namespace")
}

// uninterrupted is for creating what outlasts a namespace. A request that was cut short could land after the clean-up has looked.
func uninterrupted(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }

// decorate adds what the user's site wants on an object. claimcheck's own labels win.
func decorate(meta *metav1.ObjectMeta, wanted driverconfig.Metadata) {
	meta.Labels, meta.Annotations = labels.Merge(wanted.Labels, meta.Labels), labels.Merge(wanted.Annotations, meta.Annotations)
}
