package intree

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/standin"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const (
	rbdPlugin = Feature(versions.RBDPlugin)
	rbdName   = "kubernetes.io/rbd"
	agent     = "/usr/local/bin/claimcheck"
	rbd       = "/usr/local/bin/rbd"
)

// plantRBD puts a recording rbd and a keyring below a root on a node, and returns a reader of the calls.
// The controller manager's root gets the agent too, since its image has nothing that could run a script.
func plantRBD(ctx SpecContext, t *Target, node inside.Node, root string) func(context.Context) (string, error) {
	GinkgoHelper()
	node.Run(ctx, `for file in "$1$2" "$1/etc/ceph"; do [ ! -e "$file" ] || { echo "$file exists, and is left alone" >&2; exit 1; }; done`, root, rbd)
	node.Undo(t, `rm -rf "$1$2" "$1$2$3" "$1/etc/ceph"; [ -z "$1" ] || rm -f "$1$4"`, root, rbd, standin.CallsSuffix, agent)
	node.Run(ctx, `mkdir -p "$1/etc/ceph" "$1${2%/*}"; [ -z "$1" ] || cp "$3" "$1$3"
printf '[client.admin]\nkey = decoy\n' | tee "$1/etc/ceph/keyring" >"$1/etc/ceph/ceph.client.admin.keyring"
printf '#!%s %s\n' "$3" "$4" >"$1$2"; chmod 755 "$1$2"`, root, rbd, agent, standin.Recorder)
	return func(ctx context.Context) (string, error) {
		return node.Try(ctx, `[ ! -e "$1" ] || cat "$1"`, root+rbd+standin.CallsSuffix)
	}
}

// runsRBD waits until the kubelet has either run rbd for the pod's volume, or found no plugin for it.
func runsRBD(ctx SpecContext, pod *Pod, calls func(context.Context) (string, error)) (ran bool) {
	GinkgoHelper()
	Await(ctx, func(ctx context.Context) (Events, error) {
		made, callsErr := calls(ctx)
		events, err := pod.Events(ctx)
		ran = made != ""
		return events, errors.Join(callsErr, err)
	}).Should(Or(Satisfy(func(Events) bool { return ran }), HaveEvent("FailedMount", "no volume plugin matched")), "the kubelet should run rbd, or say that it has no plugin")
	return ran
}

func expectKeyFrom(secret *Secret, calls string) {
	GinkgoHelper()
	for call := range strings.Lines(calls) {
		_, key, _ := strings.Cut(call, "--key=")
		Expect(secret.AppearsIn(key)).To(BeTrue(), "rbd should get the Secret's key")
		Expect(regexp.MustCompile(`/etc/ceph|decoy`).FindString(call)).To(BeEmpty(), "rbd should be told of no keyring")
	}
}

var _ = Spec("intree/rbd-ignores-keyring", "The rbd plugin takes its key from the Secret, whatever keyrings lie in /etc/ceph",
	ChangedIn117.Needs(capability.NodeAccess, ClusterWide).Follows(rbdPlugin).SeePull(75588), func(ctx SpecContext, t *Target) {
		By("putting a keyring and a recording rbd on a node, and mounting an rbd volume there")
		worker, secret := inside.Worker(ctx), t.KeySecret(ctx, rbdName, "key")
		kubeletCalls := plantRBD(ctx, t, worker, "")
		class := t.Class(ctx, ClassOptions{Change: func(class *storagev1.StorageClass) {
			*class = storagev1.StorageClass{ObjectMeta: class.ObjectMeta, Provisioner: rbdName, AllowVolumeExpansion: new(true),
				Parameters: map[string]string{"adminId": "admin", "adminSecretName": secret.Name, "adminSecretNamespace": secret.Namespace}}
		}})
		claim := t.HandMadeVolume(ctx, func(volume *corev1.PersistentVolume) {
			volume.Spec.StorageClassName = class
			volume.Spec.RBD = &corev1.RBDPersistentVolumeSource{CephMonitors: []string{"absent.claimcheck.invalid"}, RBDImage: "image", SecretRef: &secret.SecretReference}
		}).ClaimByName(ctx)
		pod := t.StartPod(ctx, PodOptions{Claim: claim, Node: worker.Name})
		// Some kubelets stop a pod only once they have given up waiting for its volume, which takes two minutes.
		DeferCleanup(pod.ForceDelete, NodeTimeout(inside.Cluster(ctx).Scale.Of(time.Minute)))

		switch present := runsRBD(ctx, pod, kubeletCalls); {
		case !t.Has(rbdPlugin):
			Expect(Now(ctx, kubeletCalls)).To(BeEmpty(), "this version should have no rbd plugin")
			t.Observe("there is no rbd plugin, and rbd is never run")
			return
		case !present && worker.Version.Has(versions.RBDPluginOptional):
			t.Unsupported("needs a kubelet with the rbd plugin, which kind's stock images are built without; --images packages has it")
		}
		Expect(Now(ctx, kubeletCalls)).To(HavePrefix("status image"), "this version should have the rbd plugin, and run rbd")
		expectKeyFrom(secret, Now(ctx, kubeletCalls))

		By("doing the same for the controller manager, and growing the volume")
		controllerCalls := plantRBD(ctx, t, inside.ControlPlane(ctx), inside.ControllerManager.Process(ctx)+"/root")
		Expect(claim.TryResize(ctx, resource.MustParse("1Gi"))).To(Succeed())
		Await(ctx, controllerCalls).Should(And(HavePrefix("info image"), ContainSubstring("-k=/dev/null")))
		expectKeyFrom(secret, Now(ctx, controllerCalls))
		t.Observe("rbd gets the Secret's key, and for a resize an empty keyring as well")
	})
