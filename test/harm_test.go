//go:build cluster && linux

package test

import (
	"context"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func testCleanLeavesALookAlike(t *testing.T, c cluster) {
	const name = "cc-billing-database"
	g := NewWithT(t)
	t.Cleanup(func() { c.removeVolumesOf(t, name) })
	t.Run("a namespace and a class come and go", func(t *testing.T) {
		c.apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}", class(name+"-1", "reclaimPolicy: Retain"),
			"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: "+name+"}, spec: {storageClassName: "+name+
				"-1, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
		c.kubectl(t, "wait", "--namespace", name, "pvc/data", "--for=jsonpath={.status.phase}=Bound", "--timeout=1m")
	})
	g.Eventually(func() string { return c.kubectl(t, "get", "pv") }).Should(ContainSubstring("Released"))
	before := c.contents(t)
	g.Expect(claimcheck(t, "clean", "--kubeconfig", c.kubeconfig).exits(0)).To(testkit.Say("left alone: volume pvc-", "nothing proves", "0 leftovers removed"))
	g.Expect(c.contents(t)).To(Equal(before))
}

// provisionFolders is a provisioner whose volumes are folders of the worker, chosen by place. Deleting a volume deletes its folder.
// The claim's UID in the path keeps volumes that share a folder from looking alike.
func (c cluster) provisionFolders(t *testing.T, mode string, place func(*corev1.PersistentVolumeClaim) string) (root string, onWorker func(script string) string) {
	const provisioner = "folders.claimcheck.invalid"
	root = "/var/folders"
	onWorker = func(script string) string { return tool(t, "docker", "exec", c.nodes()[1], "sh", "-ec", script) }
	t.Cleanup(func() { onWorker("rm -rf " + root) })
	c.apply(t, "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: folders}, provisioner: "+provisioner+"}")
	api := must(kube.Connect(c.kubeconfig, "")).CoreV1()
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(func() { stop(); running.Wait() })
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			for _, claim := range must(api.PersistentVolumeClaims("").List(context.Background(), metav1.ListOptions{})).Items {
				if claim.Spec.VolumeName != "" || claim.Annotations["volume.kubernetes.io/storage-provisioner"] != provisioner {
					continue
				}
				link := path.Join(root, string(claim.UID))
				onWorker("mkdir -p -m " + mode + " " + path.Join(root, place(&claim)) + "; ln -sfn " + place(&claim) + " " + link)
				// It exists already if the claim is not bound yet.
				_, _ = api.PersistentVolumes().Create(ctx, folderVolume(c, &claim, provisioner, link), metav1.CreateOptions{})
			}
			for _, volume := range must(api.PersistentVolumes().List(context.Background(), metav1.ListOptions{})).Items {
				if volume.Annotations["pv.kubernetes.io/provisioned-by"] == provisioner && volume.Status.Phase == corev1.VolumeReleased &&
					volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete {
					onWorker(`rm -rf "$(readlink -m ` + volume.Spec.HostPath.Path + `)"`)
					_ = api.PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{})
				}
			}
		}
	})
	return root, onWorker
}

func folderVolume(c cluster, claim *corev1.PersistentVolumeClaim, provisioner, folder string) *corev1.PersistentVolume {
	classes := must(kube.Connect(c.kubeconfig, "")).StorageV1().StorageClasses()
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "pvc-" + string(claim.UID), Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: *claim.Spec.StorageClassName,
			PersistentVolumeReclaimPolicy: *must(classes.Get(context.Background(), *claim.Spec.StorageClassName, metav1.GetOptions{})).ReclaimPolicy,
			ClaimRef:                      &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource:        corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: folder}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: c.nodes()[1:]}}}}}},
		}}
}

func testAClassIsTriedBeforeItDeletes(t *testing.T, c cluster) {
	const id = "statefulset/first-run-creates-claim"
	type claim = corev1.PersistentVolumeClaim
	for _, class := range []struct {
		name, setUp, says string
		place             func(*claim) string
	}{
		{"a place with data", "mkdir -m 700 data; echo precious >data/theirs", "is not empty", func(*claim) string { return "data" }},
		{"an empty place", "mkdir -m 755 data", "share one place", func(*claim) string { return "data" }},
		{"a place for each name", "mkdir -m 777 data data/first data/second", "share one place", func(c *claim) string { return "data/" + c.Name }},
		{"a place for each claim", "mkdir data", "", func(c *claim) string { return "data/" + string(c.UID) }},
	} {
		t.Run(class.name, func(t *testing.T) {
			g := NewWithT(t)
			root, onWorker := c.provisionFolders(t, "777", class.place)
			listing := "cd " + root + "; find data -printf '%p %m %U %G\n' | sort; grep -r . data || true"
			before := onWorker("mkdir " + root + "; cd " + root + "; " + class.setUp + "; " + listing)
			run := c.run(t, "--storage-class=folders", "--spec", id)
			if class.says == "" {
				g.Expect(run.specs(0)).To(And(HaveLen(1), have(id, results.Passed, "")))
			} else {
				g.Expect(run.specs(2)).To(And(have(catalog.TrialID, results.NotRun, class.says), have(id, results.NotRun, "not shown to be safe")))
			}
			g.Expect(onWorker(listing)).To(Equal(before))
		})
	}
}

// stalling starts a run, and returns once that is held up before its first command in a pod.
func (c cluster) stalling(t *testing.T, spec string) (run *process, namespace string, resume func()) {
	reached, held := make(chan string, 1), make(chan struct{})
	resume = sync.OnceFunc(func() { close(held) })
	var first sync.Once
	run = c.behind(t, func(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/exec") {
			first.Do(func() { reached <- namespaceOf(r); <-held })
		}
		proxy.ServeHTTP(w, r)
	}).run(t, referenceClass, "--spec", spec)
	t.Cleanup(resume)
	run.runsUntil(func() bool { return len(reached) > 0 })
	return run, <-reached, resume
}

func namespaceOf(r *http.Request) string {
	_, rest, _ := strings.Cut(r.URL.Path, "/namespaces/")
	namespace, _, _ := strings.Cut(rest, "/")
	return namespace
}

func testAStalledRunOfAnotherMachine(t *testing.T, c cluster) {
	const id = "reclaim/csi-retain"
	g := NewWithT(t)
	run, namespace, resume := c.stalling(t, id)
	signalWorkers := func(signal syscall.Signal) {
		for _, worker := range run.children() {
			g.Expect(syscall.Kill(worker, signal)).To(Succeed())
		}
	}
	signalWorkers(syscall.SIGSTOP)
	defer signalWorkers(syscall.SIGCONT)
	// With another cache, clean cannot see this machine's locks.
	clean := func(flags ...string) string {
		return start(t, append([]string{"env", "XDG_CACHE_HOME=" + t.TempDir(), binary, "clean", "--kubeconfig", c.kubeconfig}, flags...)...).exits(0)
	}
	g.Eventually(clean, "2m", "5s").WithArguments("--dead-after=30s", "--dry-run").Should(ContainSubstring("leftover:   namespace " + namespace))
	g.Expect(clean()).To(testkit.Say("left alone: namespace "+namespace, "0 leftovers removed"))

	g.Expect(clean("--dead-after=30s")).To(ContainSubstring("1 leftover removed"))
	signalWorkers(syscall.SIGCONT)
	resume()
	g.Expect(run.specs(2)).To(have(id, results.NotRun, "was taken from it"))
}

func testACommandIsShownBeforeItRuns(t *testing.T, c cluster) {
	g, ran := NewWithT(t), path.Join(t.TempDir(), "ran")
	config := configFile(t, "listVolumes: touch "+ran+"; false --password=made-up")
	shown := And(ContainSubstring("touch "+ran+"; false --password="), Not(ContainSubstring("made-up")))
	g.Expect(c.run(t, referenceClass, config, "--dry-run").exits(0)).To(shown)
	g.Expect(os.Stat(ran)).Error().To(MatchError(os.ErrNotExist))
	g.Expect(c.run(t, referenceClass, config).exits(2)).To(shown)
	g.Expect(ran).To(BeAnExistingFile())
}
