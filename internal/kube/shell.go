package kube

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/client-go/tools/remotecommand"
)

// ErrStreamLost means that nothing is known of how a command ended.
var ErrStreamLost = errors.New("the connection to the pod ended before the command's result came")

// shellLoop takes a command from each line. It ends at a line without the first word, so that it never takes a command's input for one.
const shellLoop = `newline='
'; while read -r word line && [ "$word" = claimcheck ]; do eval "$line"; done`

// containerEnded is how a command ends without its status when the connection is sound.
var containerEnded = regexp.MustCompile(`exit code|not found|not running|CONTAINER_EXITED|completed pod|stopped (state|container)|OCI runtime`)

// shell is a running shellLoop. It takes one command at a time.
type shell struct {
	stdin          io.Writer
	stdout, stderr *bufio.Reader
	// life ends with the connection.
	life  context.Context
	close context.CancelFunc
}

// startShell returns at once. If the connection fails, so does the first command. The shell outlasts ctx.
func startShell(ctx context.Context, connect func(context.Context, remotecommand.StreamOptions) error) *shell {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	fromStdin, stdin := io.Pipe()
	stdout, toStdout := io.Pipe()
	stderr, toStderr := io.Pipe()
	context.AfterFunc(life, func() { _ = fromStdin.Close() })
	go func() {
		err := connect(life, remotecommand.StreamOptions{Stdin: fromStdin, Stdout: toStdout, Stderr: toStderr})
		end()
		toStdout.CloseWithError(err)
		toStderr.CloseWithError(err)
	}()
	return &shell{stdin: stdin, stdout: bufio.NewReader(stdout), stderr: bufio.NewReader(stderr), life: life,
		close: func() {
			end()
			_, _ = stdout.Close(), stderr.Close()
		}}
}

// request has the command's status follow its output, after a mark that no output can hold by chance.
// An exec's own status would not do: a stream can lose its end on the way and still look like a success.
func request(mark string, input []byte, command []string) io.Reader {
	line := strings.ReplaceAll(shellescape.QuoteCommand(command), "\n", `'"$newline"'`)
	if len(input) == 0 {
		line += " </dev/null"
	} else {
		line = fmt.Sprintf(`head -c %d | { %s; status=$?; cat >/dev/null; exit $status; }`, len(input), line)
	}
	line = fmt.Sprintf(`claimcheck %[1]s; printf '\n%[2]s%%d\n' $?; printf '\n%[2]s\n' >&2`+"\n", line, mark)
	return io.MultiReader(strings.NewReader(line), bytes.NewReader(input))
}

// reply is one of a command's two outputs.
type reply struct {
	text, status string
	// err says why the mark did not come.
	err error
}

func readReply(from *bufio.Reader, mark string) reply {
	var text strings.Builder
	for {
		line, err := from.ReadString('\n')
		if status, marked := strings.CutPrefix(line, mark); marked && err == nil {
			return reply{text: strings.TrimSpace(text.String()), status: strings.TrimSpace(status)}
		}
		if text.WriteString(line); err != nil {
			return reply{text: strings.TrimSpace(text.String()), err: err}
		}
	}
}

// run returns the command's trimmed output. If ctx ends first, so does the shell.
func (s *shell) run(ctx context.Context, input []byte, command ...string) (string, error) {
	defer context.AfterFunc(ctx, s.close)()
	mark, complaints := rand.Text(), make(chan reply, 1)
	// A write that fails shows in the replies.
	go func() { _, _ = io.Copy(s.stdin, request(mark, input, command)) }()
	go func() { complaints <- readReply(s.stderr, mark) }()
	stdout, stderr := readReply(s.stdout, mark), <-complaints
	switch {
	case ctx.Err() != nil:
		s.close()
		return "", context.Cause(ctx)
	case stdout.err != nil && containerEnded.MatchString(stdout.err.Error()):
		return "", fmt.Errorf("%w\n%s", stdout.err, stderr.text)
	case stdout.err != nil:
		return "", fmt.Errorf("%w: %w", ErrStreamLost, stdout.err)
	case stdout.status != "0":
		return "", fmt.Errorf("exit status %s\n%s", stdout.status, stderr.text)
	}
	return stdout.text, nil
}
