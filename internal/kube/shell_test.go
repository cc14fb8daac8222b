package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/remotecommand"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// onThisMachine plays a container.
func onThisMachine(ctx context.Context, streams remotecommand.StreamOptions) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", shellLoop)
	cmd.Stdout, cmd.Stderr = streams.Stdout, streams.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(stdin, streams.Stdin) }()
	return cmd.Run()
}

func localShell(t *testing.T) *shell {
	opened := startShell(t.Context(), onThisMachine)
	t.Cleanup(opened.close)
	return opened
}

func TestOneShellRunsCommandAfterCommand(t *testing.T) {
	g, opened := NewWithT(t), localShell(t)
	run := func(input, script string) (string, error) {
		return opened.run(t.Context(), []byte(input), "sh", "-c", script)
	}
	g.Expect(run("", "cat; printf 'a\nb'")).To(Equal("a\nb"))
	g.Expect(run("some\ndata", "cat; echo aside >&2")).To(Equal("some\ndata"))
	g.Expect(testkit.ErrorOf(run("", "printf why >&2; exit 3"))).To(MatchError("exit status 3\nwhy"))
	g.Expect(testkit.ErrorOf(run(strings.Repeat("claimcheck echo input\n", 50000), "exit 4"))).To(MatchError("exit status 4\n"))
	g.Expect(run("", "echo last")).To(Equal("last"), "input that a command leaves unread is not run")
}

func TestArgumentsAndInputStayText(t *testing.T) {
	opened := localShell(t)
	text := rapid.StringOf(rapid.RuneFrom([]rune("a '\"\\$`;|&*%\n\r\t#öß\u0081")))
	testkit.Check(t, func(r *rapid.T) {
		first, second, input := text.Draw(r, "first"), text.Draw(r, "second"), text.Draw(r, "input")
		NewWithT(r).Expect(opened.run(t.Context(), []byte(input), "sh", "-c", `printf '<%s><%s><' "$0" "$1"; cat; echo '>'`, first, second)).To(
			Equal(fmt.Sprintf("<%s><%s><%s>", first, second, input)))
	})
}

// cutOff passes on so many bytes, and then hangs up with no error.
type cutOff struct {
	to     io.Writer
	left   int
	hangUp func()
}

func (c *cutOff) Write(part []byte) (int, error) {
	n, err := c.to.Write(part[:min(len(part), c.left)])
	if c.left -= n; c.left == 0 {
		c.hangUp()
	}
	return len(part), err
}

func TestOutputThatBreaksOffAnywhereIsNoSuccess(t *testing.T) {
	const whole = len("a\n\nABCDEFGHIJKLMNOPQRSTUVWXYZ0\n")
	for length := range whole + 1 {
		opened := startShell(t.Context(), func(ctx context.Context, streams remotecommand.StreamOptions) error {
			ctx, hangUp := context.WithCancel(ctx)
			streams.Stdout = &cutOff{streams.Stdout, length, hangUp}
			_ = onThisMachine(ctx, streams)
			return nil
		})
		_, err := opened.run(t.Context(), nil, "echo", "a")
		NewWithT(t).Expect(errors.Is(err, ErrStreamLost)).To(Equal(length < whole), "%d bytes: %v", length, err)
	}
}

func TestABrokenConnectionIsToldFromAContainerThatEnded(t *testing.T) {
	for message, lost := range map[string]bool{
		"EOF": true, "error dialing backend: no route to host": true,
		"command terminated with exit code 137": false, `unable to upgrade connection: container not found ("main")`: false,
	} {
		_, err := startShell(t.Context(), func(context.Context, remotecommand.StreamOptions) error { return errors.New(message) }).run(t.Context(), nil, "true")
		NewWithT(t).Expect(err).To(testkit.FailSaying(message))
		NewWithT(t).Expect(errors.Is(err, ErrStreamLost)).To(Equal(lost), message)
	}
}

func TestAPodKeepsItsShellForAsLongAsThatAnswers(t *testing.T) {
	g, runs := NewWithT(t), filepath.Join(t.TempDir(), "runs")
	var shells Shells
	var opened []*shell
	run := func(ctx context.Context, script string) (string, error) {
		return shells.run(ctx, PodID{Name: "pod"}, func() *shell {
			opened = append(opened, localShell(t))
			return opened[len(opened)-1]
		}, nil, "sh", "-c", `printf x >>"$0"; `+script, runs)
	}
	first, err := run(t.Context(), "echo $PPID")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(testkit.ErrorOf(run(t.Context(), "false"))).To(HaveOccurred())
	g.Expect(run(t.Context(), "echo $PPID")).To(Equal(first))

	g.Expect(exec.Command("sh", "-c", `kill -STOP "$0"`, first).Run()).To(Succeed())
	g.Expect(run(t.Context(), "echo $PPID")).NotTo(Equal(first), "a silent shell is replaced")
	g.Expect(testkit.ErrorOf(run(t.Context(), "kill $PPID"))).To(MatchError(ErrStreamLost))
	g.Expect(run(t.Context(), "echo again")).To(Equal("again"))

	g.Expect(opened).To(HaveLen(3))
	g.Expect(testkit.Read(t, runs)).To(HaveLen(6), "no command runs twice")
}

func TestACommandThatIsGivenUpTakesItsShellAlong(t *testing.T) {
	g, opened := NewWithT(t), localShell(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(testkit.ErrorOf(opened.run(ctx, nil, "sleep", "1"))).To(MatchError(context.Canceled))
	g.Expect(opened.life.Err()).To(HaveOccurred())
}
