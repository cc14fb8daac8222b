package kube

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
)

// greetingLimit is how long an open shell has to answer. One that is merely slow costs a new one, and nothing more.
const greetingLimit = 2 * time.Second

func (c *Client) openShell(ctx context.Context, namespace, pod string) *shell {
	request := c.CoreV1().RESTClient().Post().Resource("pods").Namespace(namespace).Name(pod).SubResource("exec").VersionedParams(&corev1.PodExecOptions{
		Container: Container, Command: []string{"sh", "-c", shellLoop}, Stdin: true, Stdout: true, Stderr: true}, scheme.ParameterCodec)
	return startShell(ctx, func(ctx context.Context, streams remotecommand.StreamOptions) error {
		return c.stream(ctx, request.URL(), streams)
	})
}

// Exec runs a command in one of the specs' pods, and returns its trimmed output.
func (c *Client) Exec(ctx context.Context, namespace, pod string, command ...string) (string, error) {
	opened := c.openShell(ctx, namespace, pod)
	defer opened.close()
	return opened.run(ctx, nil, command...)
}

// PodID tells pods apart. The UID is empty for a pod that has not been read yet.
type PodID struct {
	Namespace, Name string
	UID             types.UID
}

// Shells keeps a shell open in each pod that has run a command, since entering a container costs more than most commands do.
// A shell ends with its container. The zero value is ready.
type Shells struct {
	// idle holds a *shell by its PodID. One that is at work is taken out, so commands can run side by side.
	idle sync.Map
}

// Exec is Client.Exec for one of many commands in a pod. The command is given the input.
func (s *Shells) Exec(ctx context.Context, client *Client, pod PodID, input []byte, command ...string) (string, error) {
	return s.run(ctx, pod, func() *shell { return client.openShell(ctx, pod.Namespace, pod.Name) }, input, command...)
}

func (s *Shells) run(ctx context.Context, pod PodID, open func() *shell, input []byte, command ...string) (string, error) {
	taken := s.take(ctx, pod)
	if taken == nil {
		taken = open()
		context.AfterFunc(taken.life, func() { s.idle.CompareAndDelete(pod, taken) })
	}
	defer func() {
		if taken.life.Err() != nil {
			return
		} else if _, spare := s.idle.LoadOrStore(pod, taken); spare {
			taken.close()
		}
	}()
	return taken.run(ctx, input, command...)
}

// take returns the pod's shell if that still answers. A command cannot be the test: had it no answer, nobody could say whether it ran.
func (s *Shells) take(ctx context.Context, pod PodID) *shell {
	stored, _ := s.idle.LoadAndDelete(pod)
	taken, found := stored.(*shell)
	if !found {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, greetingLimit)
	defer cancel()
	if _, err := taken.run(ctx, nil, "true"); err != nil {
		taken.close()
		return nil
	}
	return taken
}
