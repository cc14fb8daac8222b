// Package attach holds the specs on attaching and detaching.
package attach

import (
	"context"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/tap"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// detachTime is three times the limit that the controller had before v1.17.
const detachTime = 30 * time.Second

// controllerSays reads the controller manager's lines on a volume. Its retries hide a timeout from the API.
func controllerSays(ctx SpecContext, handle string) func(context.Context) ([]string, error) {
	GinkgoHelper()
	pods, name := inside.API(ctx).CoreV1().Pods(metav1.NamespaceSystem), string(inside.ControllerManager)+"-"+inside.ControlPlane(ctx).Name
	return func(ctx context.Context) ([]string, error) {
		log, err := pods.GetLogs(name, &corev1.PodLogOptions{}).DoRaw(ctx)
		return slices.DeleteFunc(strings.Split(string(log), "\n"), func(line string) bool { return !strings.Contains(line, handle) }), err
	}
}

var _ = Spec("attach/slow-detach", "A detach that takes 30 s completes without the controller timing out",
	ChangedIn117.Needs(Attachment, capability.Delays).SeePull(84321).Slow(), func(ctx SpecContext, t *Target) {
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(resource.MustParse("1Gi")))
		pod := t.RunPod(ctx, claim)
		volume := claim.Volume(ctx)
		handle := inside.Handle(ctx, volume)

		By("deleting the pod, with the driver slow to detach")
		inside.Disturb(ctx, t, tap.Rule{Subjects: tap.Subjects{IDs: []string{handle}}, Methods: []string{"ControllerUnpublishVolume"}, Action: tap.Delay, Wait: detachTime})
		pod.Delete(ctx)
		Await(ctx, volume.Attachments).WithTimeout(detachTime + inside.Cluster(ctx).Scale.Of(2*time.Minute)).Should(BeEmpty())
		detaches := Now(ctx, inside.Calls(volume, "ControllerUnpublishVolume"))
		if len(detaches) > 1 && detaches[0].Took < detachTime && !t.Offers(capability.ReferenceDriver) {
			t.Unsupported("needs an attacher that waits 30 s for its driver, and this one gave up; raise its --timeout")
		}
		Expect(detaches).To(ContainElement(HaveField("Took", BeNumerically(">=", detachTime))))
		if t.Checks(capability.Backend, inside.UnseenAttachments) {
			Expect(Now(ctx, volume.Backend().Get).AttachedTo).To(BeEmpty())
		}

		By("reading the controller manager's log")
		said := controllerSays(ctx, handle)
		Await(ctx, said).Should(ContainElement(ContainSubstring("DetachVolume.Detach succeeded")))
		Expect(Now(ctx, said)).NotTo(ContainElement(MatchRegexp(`(?i)Detach failed|timeout|timed out`)), "the controller should wait for the detach without an error")
		t.Observe("the controller waits out a detach of 30 s, with no timeout")
	})
