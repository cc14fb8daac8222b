//go:build cluster && linux

package test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/results"
)

// Of these two specs, the first creates its pod, and the second has a StatefulSet do so.
const ownPod, setsPod = "reclaim/csi-retain", "statefulset/first-run-creates-claim"

func testAWebhookDenies(t *testing.T, c cluster) {
	g := NewWithT(t)
	var asked atomic.Bool
	webhook := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		_ = json.NewDecoder(r.Body).Decode(&review)
		asked.Store(true)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "not today"}}
		_ = json.NewEncoder(w).Encode(review)
	}))
	g.Expect(webhook.Listener.Close()).To(Succeed())
	webhook.Listener = listenIn(t, networkOf(t, c.nodes()[0]), "127.0.0.1:0")
	webhook.StartTLS()
	t.Cleanup(webhook.Close)
	c.apply(t, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: deny}, webhooks: [{name: deny.claimcheck.invalid,
  admissionReviewVersions: [v1], sideEffects: None, rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}], clientConfig: {url: %q, caBundle: %s}}]}`,
		webhook.URL, base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw}))))
	g.Eventually(func() bool {
		_, _ = c.try("", "kubectl", "run", "probe", "--image=none", "--dry-run=server")
		return asked.Load()
	}).Should(BeTrue())
	g.Expect(c.run(t, referenceClass, "--spec", ownPod, "--spec", setsPod).specs(2)).To(And(
		have(ownPod, results.NotRun, "denied the request: not today"), have(setsPod, results.NotRun, "denied the request: not today")))
}

func testAQuotaDenies(t *testing.T, c cluster) {
	limited := c.behind(t, func(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/serviceaccounts") {
			c.kubectl(t, "create", "quota", "none", "--hard=pods=0", "--namespace", namespaceOf(r))
			c.kubectl(t, "wait", "quota/none", "--for=jsonpath={.status.used.pods}=0", "--namespace", namespaceOf(r))
		}
		proxy.ServeHTTP(w, r)
	})
	NewWithT(t).Expect(limited.run(t, referenceClass, "--spec", ownPod, "--spec", setsPod).specs(2)).To(And(
		have(ownPod, results.NotRun, "exceeded quota"), have(setsPod, results.NotRun, "exceeded quota"), HaveEach(HaveField("Reason", Not(ContainSubstring("ErrStatus"))))))
}

func testAPodIsDrained(t *testing.T, c cluster) {
	run, namespace, resume := c.stalling(t, ownPod)
	c.kubectl(t, "delete", "pods", "--all", "--namespace", namespace)
	resume()
	NewWithT(t).Expect(run.specs(2)).To(have(ownPod, results.NotRun, "not by the spec"))
}

func testShortOutagesAreRiddenOut(t *testing.T, c cluster) {
	var begun atomic.Bool
	var refused sync.Map
	flaky := c.behind(t, func(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
		// Once the spec has its namespace, each kind of request is cut off at its first attempt.
		if _, again := refused.LoadOrStore(r.Method+r.URL.Path, true); begun.Load() && !again {
			panic(http.ErrAbortHandler)
		}
		if r.Method == http.MethodPost && r.URL.Path == "/api/v1/namespaces" {
			begun.Store(true)
		}
		proxy.ServeHTTP(w, r)
	})
	NewWithT(t).Expect(flaky.run(t, referenceClass, "--spec", ownPod).specs(0)).To(have(ownPod, results.Passed, ""))
}

// TestAControlPlaneThatGoesAwayFailsNoDriver stops the real one, at moments when a spec depends on it.
func TestAControlPlaneThatGoesAwayFailsNoDriver(t *testing.T) {
	const id, outage = "expansion/online", time.Minute
	leavesNothing(t)
	c := clusterUp(t, nil)
	for name, commands := range map[string][2][]string{
		"paused":  {{"pause", c.nodes()[0]}, {"unpause", c.nodes()[0]}},
		"stopped": {{"exec", c.nodes()[0], "sh", "-c", "mv /etc/kubernetes/manifests/kube-apiserver.yaml /tmp; pkill -KILL kube-apiserver"}, {"exec", c.nodes()[0], "mv", "/tmp/kube-apiserver.yaml", "/etc/kubernetes/manifests"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			run := c.run(t, referenceClass, "--spec", id)
			run.runsUntil(func() bool {
				return strings.Contains(c.kubectl(t, "get", "pods", "--all-namespaces", "--selector=claimcheck.io/owner"), "Running")
			})
			tool(t, append([]string{"docker"}, commands[0]...)...)
			time.Sleep(outage)
			tool(t, append([]string{"docker"}, commands[1]...)...)
			<-run.ended
			// Which of the two depends on whether a command was under way.
			g.Expect(run.result().Spec(id)).To(Or(be(results.Passed), And(be(results.NotRun), HaveField("Reason", ContainSubstring("API server")))))
			g.Expect(run.cmd.ProcessState.ExitCode()).To(Equal(results.Judge(must(results.Load(run.reportDir())), false).Verdict.ExitCode()))
			g.Eventually(func() (string, error) {
				return c.try("", "kubectl", "wait", "nodes", "--all", "--for=condition=Ready")
			}).Should(ContainSubstring("condition met"))
		})
	}
}
