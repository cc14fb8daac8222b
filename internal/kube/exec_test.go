package kube

import (
	"errors"
	"io"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func transcribe(t *testing.T, data, script string) *transcript {
	t.Helper()
	g, cmd := NewWithT(t), exec.CommandContext(t.Context(), "env", append(wrapper(len(data)), "sh", "-c", script)...)
	input, err := cmd.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(io.WriteString(input, data)).To(Equal(len(data)))
	output := &transcript{input: input}
	cmd.Stdout = output
	g.Expect(cmd.Run()).To(Succeed())
	return output
}

func TestACommandsStatusTravelsInItsOutput(t *testing.T) {
	g := NewWithT(t)
	g.Expect(transcribe(t, "", "cat; printf 'a\nb'").result("", nil)).To(Equal("a\nb"))
	g.Expect(transcribe(t, "some\ndata", "cat").result("", nil)).To(Equal("some\ndata"))
	g.Expect(testkit.ErrorOf(transcribe(t, "", "exit 3").result("why", nil))).To(MatchError("exit status 3\nwhy"))
}

func TestOutputThatBreaksOffAnywhereIsNoSuccess(t *testing.T) {
	whole := transcribe(t, "", "echo a").text
	for length := range whole {
		NewWithT(t).Expect(testkit.ErrorOf((&transcript{text: whole[:length]}).result("", nil))).To(MatchError(ErrStreamLost))
	}
}

func TestABrokenConnectionIsToldFromAContainerThatEnded(t *testing.T) {
	for message, lost := range map[string]bool{
		"EOF": true, "error dialing backend: no route to host": true,
		"command terminated with exit code 137": false, `unable to upgrade connection: container not found ("main")`: false,
	} {
		_, err := (&transcript{}).result("", errors.New(message))
		NewWithT(t).Expect(errors.Is(err, ErrStreamLost)).To(Equal(lost), message)
	}
}
