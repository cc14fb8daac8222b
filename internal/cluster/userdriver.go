package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/cache"
	"github.com/claimcheck/claimcheck/internal/engine"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/poll"
	"github.com/claimcheck/claimcheck/internal/proc"
)

const maxInstallFileSize = 16 << 20

// Driver is how a user's own driver is installed: by manifests, or by a script.
type Driver struct {
	// Path is absolute.
	Path string
	// Key digests the manifests or the script.
	Key string
	// Manifests is empty for a script.
	Manifests []Manifest
	objects   int
}

func (d *Driver) String() string {
	if d == nil {
		return "the reference driver"
	}
	return d.Path
}

func isManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// ReadDriver reads what --install names, so that a mistake shows before a cluster is made.
func ReadDriver(path string) (*Driver, error) {
	driver := &Driver{}
	if err := driver.read(path); err != nil {
		return nil, fmt.Errorf("--install %s: %w", path, err)
	}
	return driver, nil
}

func (d *Driver) read(path string) (err error) {
	if d.Path, err = filepath.Abs(path); err != nil {
		return err
	}
	info, err := os.Stat(d.Path)
	switch {
	case err != nil:
		return errors.Unwrap(err)
	case info.IsDir():
		// The separator makes the walk follow a link to the folder.
		if err = filepath.WalkDir(d.Path+string(filepath.Separator), d.visit); err == nil && len(d.Manifests) == 0 {
			err = errors.New("the folder has no .yaml, .yml or .json file")
		}
	case isManifest(d.Path):
		err = d.add(d.Path)
	case info.Mode()&0o111 == 0:
		err = errors.New("it is neither a folder of manifests nor executable; for a script, run chmod +x on it")
	case info.Size() == 0:
		err = errors.New("the script is empty")
	default:
		d.Key, err = cache.FileKey(d.Path)
	}
	if err == nil && len(d.Manifests) > 0 && d.objects == 0 {
		err = errors.New("it holds no object, so nothing would be installed")
	}
	return err
}

func (d *Driver) visit(path string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	switch name := strings.ToLower(entry.Name()); {
	case strings.HasPrefix(name, ".") && filepath.Clean(path) != d.Path:
		if entry.IsDir() {
			return fs.SkipDir
		}
	case strings.HasPrefix(name, "kustomization.") || name == "chart.yaml":
		return fmt.Errorf("%s is not a plain manifest; give a script that runs kubectl apply -k or helm install", path)
	case !entry.IsDir() && isManifest(path):
		return d.add(path)
	}
	return nil
}

func (d *Driver) add(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() > maxInstallFileSize {
		return fmt.Errorf("%s is larger than the limit of 16 MiB", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	manifest := Manifest{path, text}
	objects, err := manifest.objects()
	for _, object := range objects {
		object.learnCredentials()
	}
	d.Manifests, d.Key, d.objects = append(d.Manifests, manifest), cache.Key(d.Key, string(text)), d.objects+len(objects)
	return err
}

func (c Cluster) installUsers(ctx context.Context, client *kube.Client, options Options) error {
	if len(options.Driver.Manifests) == 0 {
		script := proc.Command(ctx, options.Driver.Path)
		script.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig(), "KIND_CLUSTER_NAME="+c.Name, "KUBERNETES_MINOR="+options.Version.Minor)
		if _, err := proc.Output(script); err != nil {
			return err
		}
	}
	if err := c.apply(ctx, options.Driver.Manifests); err != nil {
		return err
	}
	// Behind the seal, no second attempt at a pull could do better.
	giveUpPulling := time.Now()
	if options.Open {
		giveUpPulling = giveUpPulling.Add(c.limit(2 * kube.PullPatience))
	}
	return poll.Until(ctx, "the installed driver", func() error {
		if err := checkPodsReady(ctx, client, metav1.NamespaceAll, giveUpPulling); err != nil {
			return err
		}
		return errors.Join(checkRolledOut(ctx, client), checkRegistered(ctx, client))
	})
}

// apply uses the node's kubectl, which suits its version. A file that needs a later one's namespace or CRD is applied again after it.
func (c Cluster) apply(ctx context.Context, manifests []Manifest) error {
	kubectl := []string{"exec", "--interactive", string(c.controlPlane()), "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"}
	for len(manifests) > 0 {
		var refused []Manifest
		var refusals error
		for _, file := range manifests {
			applied, err := engine.DockerWithInput(ctx, bytes.NewReader(file.Text), append(kubectl, "apply", "--filename=-")...)
			if err != nil && !strings.Contains(err.Error(), "no objects passed to apply") {
				refused, refusals = append(refused, file), errors.Join(refusals, fmt.Errorf("applying %s: %w", file.Path, err))
			} else if strings.Contains(applied, "customresourcedefinition.") {
				if _, err := engine.Docker(ctx, append(kubectl, "wait", "--for=condition=Established", "crd", "--all")...); err != nil {
					return err
				}
			}
		}
		if len(refused) == len(manifests) {
			return refusals
		}
		manifests = refused
	}
	return nil
}

// checkRolledOut covers the pods that do not exist yet.
func checkRolledOut(ctx context.Context, client *kube.Client) error {
	apps, all := client.AppsV1(), metav1.ListOptions{}
	deployments, deploymentsErr := apps.Deployments("").List(ctx, all)
	daemonSets, daemonSetsErr := apps.DaemonSets("").List(ctx, all)
	statefulSets, statefulSetsErr := apps.StatefulSets("").List(ctx, all)
	err := errors.Join(deploymentsErr, daemonSetsErr, statefulSetsErr)
	if err != nil {
		return err
	}
	check := func(object metav1.Object, observed int64, ready, wanted int32) {
		if observed < object.GetGeneration() || ready < wanted {
			err = errors.Join(err, fmt.Errorf("%s has %d of %d pods ready", kube.Summarize(object), ready, wanted))
		}
	}
	for _, d := range deployments.Items {
		check(&d, d.Status.ObservedGeneration, d.Status.ReadyReplicas, *d.Spec.Replicas)
	}
	for _, d := range daemonSets.Items {
		check(&d, d.Status.ObservedGeneration, d.Status.NumberReady, d.Status.DesiredNumberScheduled)
	}
	for _, s := range statefulSets.Items {
		check(&s, s.Status.ObservedGeneration, s.Status.ReadyReplicas, *s.Spec.Replicas)
	}
	return err
}

// checkRegistered waits for each node that has a pod with the kubelet's registration folder. Such a pod is ready before the kubelet has answered it.
func checkRegistered(ctx context.Context, client *kube.Client) error {
	pods, podsErr := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	nodes, nodesErr := client.StorageV1().CSINodes().List(ctx, metav1.ListOptions{})
	if err := errors.Join(podsErr, nodesErr); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		registered := slices.ContainsFunc(nodes.Items, func(node storagev1.CSINode) bool { return node.Name == pod.Spec.NodeName && len(node.Spec.Drivers) > 0 })
		for _, volume := range pod.Spec.Volumes {
			if !registered && volume.HostPath != nil && strings.Contains(volume.HostPath.Path, "plugins_registry") {
				return fmt.Errorf("pod %s/%s has registered no driver on %s", pod.Namespace, pod.Name, pod.Spec.NodeName)
			}
		}
	}
	return nil
}
