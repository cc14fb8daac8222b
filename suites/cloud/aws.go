package cloud

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/standin"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const staleEBSDevice = Issue(versions.StaleEBSDevice)

// Each starts the only controller that attaches volumes in its cluster.
var withEC2 = ChangedIn117.Needs(capability.NodeAccess, ClusterWide).InProfile("aws").OnlyWith(Feature(versions.AWSProvider)).Alone()

var _ = Spec("cloud/aws-attach-device-name", `An EBS attach no longer fails with "requested device X but found Y"`,
	withEC2.Meets(staleEBSDevice), func(ctx SpecContext, t *Target) {
		a := openAccount(ctx, t, standin.StaleDevice)
		earlier := a.useOnce(ctx)

		By("attaching it again, while EC2 once shows the earlier attachment")
		pod := a.ask(ctx)
		Await(ctx, pod.Events).Should(Or(HaveEvent("SuccessfulAttachVolume"), HaveEvent("FailedAttachVolume", "requested device", "but found")))
		Expect(Now(ctx, a.calls)).To(ContainElement(standin.EC2Call{Action: "DescribeVolumes", Device: earlier, State: standin.Attached, Stale: true}))
		failed := strings.Contains(strings.Join(Now(ctx, pod.Events).Messages("FailedAttachVolume"), "\n"), "but found")
		if failed {
			t.Observe("the attach fails on EC2's stale answer")
		} else {
			Expect(a.expectAttached(ctx, pod)).NotTo(Equal(earlier), "the second attachment should have another device")
			t.Observe("the provider asks again, and the attach completes with the right device")
		}
		a.expectNothingLeft(ctx)
		t.Judge(staleEBSDevice, failed)
	})

var _ = Spec("cloud/aws-attach-after-detach", "An EBS volume can be attached straight after a detach",
	withEC2.SeePull(83567), func(ctx SpecContext, t *Target) {
		a := openAccount(ctx, t, standin.StaleInstance)
		a.useOnce(ctx)

		// Without the fix, the provider takes the volume for attached, and waits half an hour for what it never asked for.
		By("attaching it again, while EC2 once lists it on the instance")
		before := len(Now(ctx, a.calls))
		a.expectAttached(ctx, a.ask(ctx))
		Expect(Now(ctx, a.calls)[before:]).To(ContainElements(HaveField("Stale", true), HaveField("Action", "AttachVolume")), "the volume should be asked for anew, in spite of the stale answer")
		a.expectNothingLeft(ctx)
		t.Observe("the first attempt fails on EC2's stale answer, and the next one attaches the volume")
	})

var _ = Spec("cloud/aws-describe-calls", "Attaching and detaching EBS volumes makes fewer DescribeVolumes calls",
	withEC2.SeePull(84181), func(ctx SpecContext, t *Target) {
		a := openAccount(ctx, t, standin.NeverStale)
		a.useOnce(ctx)

		// Without the fix, the provider begins to ask at once, and makes nine calls.
		By("counting the calls")
		var answers []string
		for _, call := range Now(ctx, a.calls) {
			if call.Action == "DescribeVolumes" {
				answers = append(answers, call.State)
			}
		}
		Expect(answers).To(HaveExactElements(standin.Detached, standin.Attached, standin.Attached, standin.Detached),
			"the provider should ask once before each change, and once when EC2 has had time to make it")
		a.expectNothingLeft(ctx)
		t.Observe("an attach and a detach take four DescribeVolumes calls, none of them too early")
	})
