package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
)

// ErrStreamLost means that nothing is known of how a command ended.
var ErrStreamLost = errors.New("the connection to the pod ended before the command's result came")

// A runtime hangs up as soon as a command ends. If the client's keep-alive crosses that, the proxies between
// drop what they still hold, and client-go reports success. So the status travels in the output, and the
// command ends only once the client has seen it and answered.
const untilHeard = `"$@"; printf '\nclaimcheck-exit-status %d\n' $?; read -r _; exit 0`

// heard is that answer. The end of the input would not do: on a busy node, containerd loses the end of an empty one.
const heard = "\n"

const longestStatusLine = 32

var statusLine = regexp.MustCompile(`\nclaimcheck-exit-status (\d+)\n$`)

// containerEnded is how a command ends without its status when the connection is sound.
var containerEnded = regexp.MustCompile(`exit code|not found|not running|CONTAINER_EXITED|completed pod|stopped (state|container)|OCI runtime`)

// wrapper runs a command under untilHeard, with that many bytes of the input as its own.
func wrapper(input int) []string {
	if input == 0 {
		return []string{"sh", "-c", "</dev/null " + untilHeard, "sh"}
	}
	return []string{"sh", "-c", `head -c "$0" | ` + untilHeard, strconv.Itoa(input)}
}

// transcript is the output of a command under untilHeard.
type transcript struct {
	text  []byte
	input io.Closer
}

func (t *transcript) Write(part []byte) (int, error) {
	if t.text = append(t.text, part...); statusLine.Match(t.text[max(0, len(t.text)-longestStatusLine):]) {
		return len(part), t.input.Close()
	}
	return len(part), nil
}

func (t *transcript) result(stderr string, streamErr error) (string, error) {
	switch status := statusLine.FindSubmatch(t.text); {
	case status == nil && streamErr != nil && containerEnded.MatchString(streamErr.Error()):
		return "", fmt.Errorf("%w\n%s", streamErr, stderr)
	case status == nil && streamErr != nil:
		return "", fmt.Errorf("%w: %w", ErrStreamLost, streamErr)
	case status == nil:
		return "", ErrStreamLost
	case string(status[1]) != "0":
		return "", fmt.Errorf("exit status %s\n%s", status[1], stderr)
	default:
		return string(bytes.TrimSpace(bytes.TrimSuffix(t.text, status[0]))), nil
	}
}

// Exec runs a command in one of the specs' pods, and returns its trimmed output.
func (c *Client) Exec(ctx context.Context, namespace, pod string, command ...string) (string, error) {
	return c.ExecWithInput(ctx, namespace, pod, nil, command...)
}

// ExecWithInput is Exec for a command that reads all of the data.
func (c *Client) ExecWithInput(ctx context.Context, namespace, pod string, data []byte, command ...string) (string, error) {
	request := c.CoreV1().RESTClient().Post().Resource("pods").Namespace(namespace).Name(pod).SubResource("exec").VersionedParams(&corev1.PodExecOptions{
		Container: Container, Command: append(wrapper(len(data)), command...), Stdin: true, Stdout: true, Stderr: true}, scheme.ParameterCodec)
	stdin, input := io.Pipe()
	defer func() { _ = input.Close() }()
	stdout := &transcript{input: input}
	var stderr bytes.Buffer
	err := c.stream(ctx, request.URL(), remotecommand.StreamOptions{Stdin: io.MultiReader(bytes.NewReader(data), stdin, strings.NewReader(heard)), Stdout: stdout, Stderr: &stderr})
	if ctx.Err() != nil {
		// The streams may still be writing.
		return "", context.Cause(ctx)
	}
	return stdout.result(strings.TrimSpace(stderr.String()), err)
}
