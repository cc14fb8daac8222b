package cloud

import (
	"context"
	"errors"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/standin"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const ec2Port = ":8080"

// With all four of these, the provider does not ask where it runs.
const cloudConfig = `[Global]
Zone = ` + standin.EC2Zone + `
VPC = vpc-claimcheck
SubnetID = subnet-claimcheck
KubernetesClusterID = ` + standin.EC2Cluster + `
[ServiceOverride "1"]
Service = ec2
Region = ` + standin.EC2Region + `
SigningRegion = ` + standin.EC2Region + `
URL = http://%s
`

// The keys are made up. The periodic check of attachments is off, so that each call belongs to an attach or a detach.
const startController = `unit=$1 program=$2 config=$3/cloud.conf
printf %s "$4" >"$config"
shift 4
systemd-run --quiet --collect --unit="$unit" --setenv=AWS_ACCESS_KEY_ID=made-up --setenv=AWS_SECRET_ACCESS_KEY=made-up --setenv=AWS_EC2_METADATA_DISABLED=true \
	"$program" --kubeconfig=/etc/kubernetes/admin.conf --controllers=attachdetach --leader-elect=false --secure-port=0 \
	--cloud-provider=aws --cloud-config="$config" --disable-attach-detach-reconcile-sync "$@"`

// account is the cluster's own controller manager, started a second time with the AWS provider, and a stand-in for EC2.
// Its instance is a Node object with no kubelet, since nothing can mount the volume.
type account struct {
	t    *Target
	host inside.Node
	ec2  *Pod
	node string
	// refused is the seal's count before the provider started.
	refused int
}

func openAccount(ctx SpecContext, t *Target, staleness standin.Staleness) account {
	GinkgoHelper()
	a := account{t: t, host: inside.ControlPlane(ctx), node: t.Namespace()}
	a.refused = a.trySeal(ctx)

	By("running a stand-in for EC2, and a controller manager with the AWS provider")
	a.ec2 = inside.RunStandIn(ctx, t, PodOptions{}, "ec2", ec2Port, a.node, string(staleness))
	unit := t.Namespace()
	arguments := []string{unit, inside.ControllerManager.Process(ctx) + "/exe", a.host.Scratch(ctx, t), fmt.Sprintf(cloudConfig, Now(ctx, a.ec2.Get).Status.PodIP+ec2Port)}
	// Older ones have a second port, which the first controller manager may hold.
	if strings.Contains(inside.ControllerManager.Says(ctx, "--help"), " --port int") {
		arguments = append(arguments, "--port=0")
	}
	a.host.Undo(t, `! systemctl --quiet is-active "$1" || systemctl stop "$1"`, unit)
	a.host.Run(ctx, startController, arguments...)
	log := func(ctx context.Context) (string, error) {
		return a.host.Try(ctx, `journalctl --no-pager --output=cat --unit="$1"`, unit)
	}
	const noProvider = `unknown cloud provider "aws"`
	Await(ctx, log).Should(Or(ContainSubstring("Starting attach detach controller"), ContainSubstring(noProvider)), "the controller manager should start")
	if strings.Contains(Now(ctx, log), noProvider) {
		t.NotApplicable("this controller manager was built without the AWS provider, as those of kind's stock images are; --images packages has it")
	}
	a.addInstance(ctx)
	return a
}

// trySeal sees the seal count a packet for the host, and returns the count after it.
func (a account) trySeal(ctx SpecContext) int {
	GinkgoHelper()
	before, err := a.host.Refused(ctx)
	if errors.Is(err, node.ErrUnsealed) {
		a.t.Unsupported("needs a sealed cluster, so that the provider can reach nothing but the stand-in; leave out --open-network")
	}
	a.host.Run(ctx, `bash -c 'echo >"/dev/udp/$0/9"' "$(ip -4 route show default | cut -d' ' -f3)" || true`)
	after := Now(ctx, a.host.Refused)
	Expect(after, err).To(BeNumerically(">", before), "the seal should count a packet that tries to leave")
	return after
}

// addInstance gives the node a CSINode that names no migrated plugin, so that every version uses the in-tree one.
func (a account) addInstance(ctx SpecContext) {
	GinkgoHelper()
	api, meta := inside.API(ctx), a.t.Meta(a.node)
	meta.Annotations = map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
	created, err := api.CoreV1().Nodes().Create(context.WithoutCancel(ctx), &corev1.Node{ObjectMeta: meta,
		Spec: corev1.NodeSpec{ProviderID: "aws:///" + standin.EC2Zone + "/" + standin.EC2Instance, Unschedulable: true}}, metav1.CreateOptions{})
	Expect(err).NotTo(HaveOccurred())
	a.t.AfterRemoval(func(ctx context.Context) error {
		if err := api.CoreV1().Nodes().Delete(ctx, a.node, space.Exactly(created.UID)); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
	meta.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: a.node, UID: created.UID}}
	Expect(api.StorageV1().CSINodes().Create(ctx, &storagev1.CSINode{ObjectMeta: meta}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
}

func (a account) calls(ctx context.Context) ([]standin.EC2Call, error) {
	printed, err := a.ec2.Log(ctx)
	return standin.EC2Calls(printed), err
}

// ask gives the instance a pod with the volume.
func (a account) ask(ctx SpecContext) *Pod {
	GinkgoHelper()
	return a.t.StartPod(ctx, PodOptions{Inline: &corev1.VolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: standin.EC2Volume}},
		Change: func(pod *corev1.Pod) {
			pod.Spec.NodeName, pod.Spec.TerminationGracePeriodSeconds = a.node, new(int64(0))
			pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		}})
}

// devices are those that a kubelet would be told to mount.
func (a account) devices(ctx context.Context) (paths []string, err error) {
	instance, err := a.t.Client().CoreV1().Nodes().Get(ctx, a.node, metav1.GetOptions{})
	for _, volume := range instance.Status.VolumesAttached {
		paths = append(paths, volume.DevicePath)
	}
	return paths, err
}

// expectAttached returns the device, once Kubernetes and EC2 agree on it.
func (a account) expectAttached(ctx SpecContext, pod *Pod) string {
	GinkgoHelper()
	Await(ctx, pod.Events).Should(HaveEvent("SuccessfulAttachVolume"))
	calls := Now(ctx, a.calls)
	Expect(calls).To(ContainElement(HaveField("Action", "AttachVolume")), "EC2 should have been asked for the volume")
	last := calls[len(calls)-1]
	Expect(last).To(And(HaveField("State", standin.Attached), HaveField("Stale", false)), "an attach should end only once EC2 has made it")
	Await(ctx, a.devices).Should(ConsistOf(last.Device), "the node should be told of the device that EC2 has")
	return last.Device
}

// useOnce attaches and detaches the volume, and returns the device that it had.
func (a account) useOnce(ctx SpecContext) string {
	GinkgoHelper()
	By("attaching the volume, and detaching it")
	pod := a.ask(ctx)
	device := a.expectAttached(ctx, pod)
	pod.Delete(ctx)
	Await(ctx, a.calls).Should(ContainElement(standin.EC2Call{Action: "DescribeVolumes", Device: device, State: standin.Detached}), "the provider should see the detach through")
	Await(ctx, a.devices).Should(BeEmpty())
	return device
}

func (a account) expectNothingLeft(ctx SpecContext) {
	GinkgoHelper()
	By("reading the seal's counters")
	Expect(Now(ctx, a.host.Refused)-a.refused).To(BeZero(), "no packet should have tried to leave the node, as for a metadata service")
}
