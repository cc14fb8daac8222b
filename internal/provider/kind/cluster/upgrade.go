package cluster

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const (
	upgradeLog = "/var/log/kubeadm-upgrade.log"
	// newPrograms holds a release's programs until the node takes them into use.
	newPrograms = "/var/local/next-release"
)

// Next is what a stage of an upgrade brings. Its Steps are those of the driver's next release.
type Next struct {
	Options
	Release images.Release
}

// upgrade is one stage on its way.
type upgrade struct {
	*boot
	stage   target.Stage
	release images.Release
}

// Upgrade carries out a stage as an operator would, and returns the API server's version.
func (c Cluster) Upgrade(ctx context.Context, stage target.Stage, next Next) (release string, err error) {
	u := upgrade{&boot{Cluster: c, Options: next.Options}, stage, next.Release}
	steps := map[target.StageKind]step{
		target.NewControlPlane: inOrder(u.deliverRelease, u.hurryAPIServer, u.hurry("kube-scheduler", "10259"), u.upgradeControlPlane,
			u.awaitAPIServer, u.suitPackagedDNS, together(u.supplyRecyclerImage, u.describe), u.storeDescription),
		target.Cordon:     u.cordon(true),
		target.NewKubelet: inOrder(u.upgradeKubelet, u.awaitKubelet(stage.Node.Name), u.cordon(false), u.awaitNodes),
		target.NewDriver:  u.replaceDriver,
		target.OpenGate:   inOrder(u.hurryAPIServer, u.openGate, u.awaitNodes),
	}
	ctx, cancel := poll.Within(ctx, next.Timeout)
	defer cancel()
	if err := c.Log.Step(stage.String(), func() error { return inOrder(u.connectClient, steps[stage.Kind])(ctx) }); err != nil {
		return "", errors.Join(context.Cause(ctx), err)
	}
	return u.client.Release(ctx)
}

func (u upgrade) deliverRelease(ctx context.Context) error {
	var deliveries []step
	for _, node := range u.nodes() {
		wanted := u.release.Everywhere
		if node == u.controlPlane() {
			wanted = slices.Concat(wanted, u.release.ControlPlane)
		}
		deliveries = append(deliveries, func(context.Context) error { return u.loadImages(node, wanted) })
		for _, program := range u.release.Programs {
			deliveries = append(deliveries, func(ctx context.Context) error {
				return installProgram(ctx, node, program, path.Join(newPrograms, filepath.Base(program)))
			})
		}
	}
	return together(deliveries...)(ctx)
}

// kubeadm runs the new release's, and keeps all that it prints on the node.
func kubeadm(ctx context.Context, node engine.Container, arguments ...string) error {
	const script = `PATH=` + newPrograms + `:$PATH kubeadm upgrade "$@" >>` + upgradeLog + ` 2>&1`
	if _, err := node.Exec(ctx, append([]string{"sh", "-c", script, "sh"}, arguments...)...); err != nil {
		last, tailErr := node.Exec(ctx, "tail", "-n", "5", upgradeLog)
		return errors.Join(fmt.Errorf("kubeadm upgrade %s failed on %s; upgrade.log has its output, which ends:\n%s", arguments[0], node, last), tailErr)
	}
	return nil
}

// upgradeControlPlane leaves etcd and the certificates as they are, since no volume depends on them.
// A node is a container, which fails kubeadm's checks of a machine, as it does when kind creates it.
func (u upgrade) upgradeControlPlane(ctx context.Context) error {
	return kubeadm(ctx, u.controlPlane(), "apply", u.release.Name, "--force", "--etcd-upgrade=false", "--certificate-renewal=false", "--ignore-preflight-errors=all")
}

// hurry comes before the restart of a program of the control plane. Once it has stopped listening, the API server would wait
// for its watchers, and an old scheduler for a pod, until it is killed 30 s later.
func (u upgrade) hurry(program, port string) step {
	// systemd takes one $ of two.
	const script = `old=$$(pgrep --exact "$$1")
while ss --no-header --listening --tcp sport = ":$$2" | grep -q .; do sleep 0.5; done
[ "$$(pgrep --oldest --exact "$$1")" != "$$old" ] || kill -KILL "$$old"`
	return func(ctx context.Context) error {
		if u.StockTiming {
			return nil
		}
		_, err := u.controlPlane().Exec(ctx, "systemd-run", "--quiet", "--collect", "sh", "-c", script, "sh", program, port)
		return err
	}
}

func (u upgrade) hurryAPIServer(ctx context.Context) error {
	return u.hurry("kube-apiserver", "6443")(ctx)
}

func (u upgrade) awaitAPIServer(ctx context.Context) error {
	return poll.Until(ctx, "the API server", func() error {
		return u.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

func (u upgrade) cordon(on bool) step {
	return func(ctx context.Context) error {
		patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on)
		_, err := u.client.CoreV1().Nodes().Patch(ctx, u.stage.Node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}
}

func (u upgrade) upgradeKubelet(ctx context.Context) error {
	node := engine.Container(u.stage.Node.Name)
	if node != u.controlPlane() {
		arguments := []string{"node"}
		if u.Version.Has(versions.NodeUpgradeChecks) {
			arguments = append(arguments, "--skip-phases=preflight")
		}
		if err := kubeadm(ctx, node, arguments...); err != nil {
			return err
		}
	} else if err := u.hurryAPIServer(ctx); err != nil { // A new kubelet restarts the control plane's pods.
		return err
	}
	_, err := node.Exec(ctx, "sh", "-ec", `systemctl stop kubelet; mv `+newPrograms+`/* /usr/bin; systemctl start kubelet`)
	return err
}

// awaitKubelet asks the kubelet itself too, since the node's status may be that of the one before.
func (u upgrade) awaitKubelet(name string) step {
	return func(ctx context.Context) error {
		return poll.Until(ctx, "the kubelet of "+name, func() error {
			node, err := u.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			if running := node.Status.NodeInfo.KubeletVersion; u.release.Name != "" && running != u.release.Name {
				return errors.New("it is still " + running)
			}
			return u.client.CheckKubelet(ctx, name)
		})
	}
}

// openGate changes the API server and the kubelets in place.
func (u upgrade) openGate(ctx context.Context) error {
	flag := "--feature-gates=" + u.stage.Feature.Gate() + "=true"
	const inAPIServer = `cd /etc/kubernetes; sed "/- kube-apiserver$/a\    - $1" manifests/kube-apiserver.yaml >next; mv next manifests/kube-apiserver.yaml`
	if _, err := u.controlPlane().Exec(ctx, "sh", "-ec", inAPIServer, "sh", flag); err != nil {
		return err
	}
	steps := []step{func(ctx context.Context) error {
		return poll.Until(ctx, "the API server to restart", func() error {
			_, err := u.controlPlane().Exec(ctx, "pgrep", "--full", "^kube-apiserver "+flag)
			return err
		})
	}, u.awaitAPIServer}
	for _, node := range u.nodes() {
		steps = append(steps, func(ctx context.Context) error {
			_, err := node.Exec(ctx, "sh", "-ec", `sed -i "s/ARGS=\"/&$1 /" /var/lib/kubelet/kubeadm-flags.env; systemctl restart kubelet`, "sh", flag)
			return err
		}, u.awaitKubelet(string(node)))
	}
	return inOrder(steps...)(ctx)
}

func (u upgrade) replaceDriver(ctx context.Context) error {
	if u.Driver == nil {
		return u.site().Replace(ctx, u.rollReference)
	}
	for _, node := range u.nodes() {
		if err := u.loadImages(node, u.Load); err != nil {
			return err
		}
	}
	return u.site().Replace(ctx, func(ctx context.Context) error { return u.site().Apply(ctx, u.Steps) })
}
