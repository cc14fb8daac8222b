package faults

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

//go:embed cluster.yaml
var clusterYAML []byte

// clusterFault is a defect of Kubernetes or of a node, and not of the driver. cluster.yaml explains the fields.
type clusterFault struct {
	Name         string    `json:"name"`
	Does         string    `json:"does"`
	Mutation     *mutation `json:"mutation"`
	Script       string    `json:"script"`
	Undo         string    `json:"undo"`
	ControlPlane bool      `json:"controlPlane"`
}

var clusterFaults = sync.OnceValue(func() (all []clusterFault) {
	if err := yaml.UnmarshalStrict(clusterYAML, &all); err != nil {
		panic("cluster.yaml: " + err.Error())
	}
	return all
})

// clusterFaultNamed is nil for one of the driver's.
func clusterFaultNamed(name string) *clusterFault {
	if i := slices.IndexFunc(clusterFaults(), func(fault clusterFault) bool { return fault.Name == name }); i >= 0 {
		return &clusterFaults()[i]
	}
	return nil
}

// during has the fault in force while work runs.
func (f clusterFault) during(ctx context.Context, client *kube.Client, work func() error) error {
	seed, undo := f.onNodes(f.Script), f.onNodes(f.Undo)
	if f.Mutation != nil {
		seed, undo = f.Mutation.enforce, f.Mutation.lift
	}
	within := func(step func(context.Context, *kube.Client) error) error {
		ctx, cancel := poll.Within(ctx, seedTimeout)
		defer cancel()
		if err := step(ctx, client); err != nil {
			return err
		}
		return poll.Until(ctx, "the nodes", func() error { return checkNodes(ctx, client) })
	}
	if err := within(seed); err != nil {
		return fmt.Errorf("seeding %s: %w", f.Name, err)
	}
	return errors.Join(work(), within(undo))
}

func (f clusterFault) onNodes(script string) func(context.Context, *kube.Client) error {
	return func(ctx context.Context, client *kube.Client) error {
		objects, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		for at := 0; err == nil && at < len(objects.Items); at++ {
			if each := node.Of(objects.Items[at], true); each.Role == node.ControlPlane || !f.ControlPlane {
				_, err = each.Shell(ctx, "export KUBECONFIG=/etc/kubernetes/admin.conf\n"+script)
			}
		}
		return err
	}
}

// checkNodes keeps a spec from starting while a restart has a node NotReady, which would leave it without a verdict.
func checkNodes(ctx context.Context, client *kube.Client) error {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err == nil && slices.ContainsFunc(nodes.Items, func(each corev1.Node) bool { return !kube.TakesPods(each) }) {
		return errors.New("a node takes no pods")
	}
	return err
}
