package standin

import (
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// rig has a clock that only the test moves.
type rig struct {
	*WithT
	server  *ec2
	clock   time.Time
	printed strings.Builder
}

func newRig(t *testing.T, staleness Staleness) *rig {
	r := &rig{WithT: NewWithT(t), clock: time.Unix(1e9, 0)}
	r.server = &ec2{node: "a<b", staleness: staleness, now: func() time.Time { return r.clock }, out: &r.printed}
	return r
}

func (r *rig) ask(query string, thenWait time.Duration) (reply ec2Reply) {
	answer := httptest.NewRecorder()
	r.server.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/?Action="+query, nil))
	r.Expect(xml.Unmarshal(answer.Body.Bytes(), &reply)).To(Succeed())
	r.Expect(answer.Code == http.StatusOK).To(Equal(len(reply.Errors) == 0))
	r.clock = r.clock.Add(thenWait)
	return reply
}

func (r *rig) attachments(thenWait time.Duration) []ec2Attachment {
	return r.ask("DescribeVolumes", thenWait).Volumes[0].Attachments
}

func TestEC2TakesItsTimeAndRefusesWhatIsOutOfTurn(t *testing.T) {
	r := newRig(t, NeverStale)
	r.Expect(r.ask("DetachVolume", 0).Errors).To(ConsistOf("IncorrectState"))
	r.Expect(r.ask("AttachVolume&Device=b", 0).Errors).To(BeEmpty())
	r.Expect(r.attachments(attachTime)).To(ConsistOf(ec2Attachment{EC2Instance, "b", Attaching}))
	r.Expect(r.attachments(0)).To(ConsistOf(ec2Attachment{EC2Instance, "b", Attached}))
	r.ask("DetachVolume", 0)
	r.Expect(r.ask("AttachVolume&Device=c", 0).Errors).To(ConsistOf("VolumeInUse"))
	r.Expect(r.attachments(detachTime)).To(ConsistOf(ec2Attachment{EC2Instance, "b", Detaching}))
	r.Expect(r.ask("DescribeInstances", 0).Instances).To(ConsistOf(And(HaveField("Name", "a<b"), HaveField("Devices", BeEmpty()))))
	r.Expect(r.ask("RunInstances", 0).Errors).To(ConsistOf("InvalidAction"))
	r.Expect(EC2Calls(ReadyLine + "\n" + r.printed.String())).To(And(HaveLen(9), HaveEach(HaveField("Stale", false))))
}

func TestEC2IsStaleOnce(t *testing.T) {
	used := func(staleness Staleness) *rig {
		r := newRig(t, staleness)
		r.ask("AttachVolume&Device=b", attachTime)
		r.Expect(r.attachments(0)).To(ConsistOf(HaveField("Device", "b")))
		r.ask("DetachVolume", detachTime)
		return r
	}
	r := used(StaleDevice)
	r.ask("AttachVolume&Device=c", attachTime)
	r.Expect(r.attachments(0)).To(ConsistOf(ec2Attachment{EC2Instance, "b", Attached}))
	r.Expect(r.attachments(0)).To(ConsistOf(ec2Attachment{EC2Instance, "c", Attached}))

	r = used(StaleInstance)
	r.Expect(r.ask("DescribeInstances", 0).Instances[0].Devices).To(ConsistOf(ec2Device{"b", EC2Volume, Detaching}))
	r.Expect(r.ask("DescribeInstances", 0).Instances[0].Devices).To(BeEmpty())
}
