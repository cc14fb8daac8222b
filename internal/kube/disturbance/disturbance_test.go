package disturbance

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// ask sends one request to a server whose first answer is the handler's, and whose later ones are sound.
func ask(t *testing.T, log *Log, verb, path string, first http.HandlerFunc) error {
	var asked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if body, _ := io.ReadAll(r.Body); string(body) != "body" {
			t.Errorf("the request had the body %q", body)
		}
		if !asked.Swap(true) {
			first(w, r)
		}
	}))
	defer server.Close()
	client := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, WrapTransport: log.observe})
	return client.CoreV1().RESTClient().Verb(verb).AbsPath(path).Body([]byte("body")).Do(t.Context()).Error()
}

func status(code int, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": "`+message+`"}`)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestWhatTheAPIServersRepliesShow(t *testing.T) {
	const pods, driver = "/api/v1/namespaces/a/pods", "/api/v1/namespaces/a/services/b:c/proxy/volume"
	for name, c := range map[string]struct {
		verb, path string
		first      http.HandlerFunc
		riddenOut  bool
		cause      string
	}{
		"a lost connection":       {"POST", pods, hangUp, true, "connection to the API server was lost"},
		"an absent server":        {"POST", pods, status(503, "starting"), true, "503 Service Unavailable: starting"},
		"etcd":                    {"GET", pods, status(500, "etcdserver: request timed out"), true, "etcdserver"},
		"a webhook with no code":  {"POST", pods, status(400, `admission webhook \"a\" denied the request: no`), false, `admission webhook "a" denied`},
		"a webhook that is down":  {"POST", pods, status(500, "failed calling webhook"), false, "failed calling webhook"},
		"a quota":                 {"POST", pods, status(403, "forbidden: exceeded quota: none"), false, "exceeded quota"},
		"an expired login":        {"GET", pods, status(401, ""), false, "login"},
		"a refusal that is asked": {"PATCH", pods, status(403, "only dynamically provisioned pvc can be resized"), false, ""},
		"an invalid object":       {"POST", pods, status(422, "invalid"), false, ""},
		"the driver's error":      {"GET", driver, status(500, "no such volume"), false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g, log := NewWithT(t), &Log{stall: time.Hour, outage: time.Hour}
			g.Expect(ask(t, log, c.verb, c.path, c.first) == nil).To(Equal(c.riddenOut))
			expectCause(g, log.Causes(Scene{}), c.cause)
		})
	}
}

func expectCause(g *WithT, causes []string, cause string) {
	if cause == "" {
		g.Expect(causes).To(BeEmpty())
	} else {
		g.Expect(causes).To(ContainElement(ContainSubstring(cause)))
	}
}

func TestALongOutageIsNotRiddenOut(t *testing.T) {
	NewWithT(t).Expect(ask(t, &Log{stall: time.Hour, outage: time.Minute, downSince: time.Now().Add(-time.Hour)}, "POST", "/api", hangUp)).NotTo(Succeed())
}

func TestACommandThatIsRefusedIsNoOutage(t *testing.T) {
	g, log := NewWithT(t), &Log{stall: time.Hour, outage: time.Second}
	server := httptest.NewServer(status(500, "error dialing backend"))
	defer server.Close()
	client, err := log.Connect(testkit.Write(t, t.TempDir(), "kubeconfig",
		`{clusters: [{name: a, cluster: {server: "`+server.URL+`"}}], contexts: [{name: a, context: {cluster: a}}]}`), "a")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(testkit.ErrorOf(client.Exec(t.Context(), "a", "pod", "true"))).To(testkit.FailSaying("over a WebSocket", "error dialing backend"))
	g.Expect(log.Causes(Scene{})).To(BeEmpty())
}

// failsAlone is a server that answers all other requests.
type failsAlone struct{ log *Log }

func (f failsAlone) RoundTrip(*http.Request) (*http.Response, error) {
	f.log.ridesOut(false)
	return nil, io.ErrUnexpectedEOF
}

func TestOneRequestIsNotRepeatedForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := &Log{stall: time.Hour, outage: time.Minute}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		client := kubernetes.NewForConfigOrDie(&rest.Config{Transport: log.observe(failsAlone{log})})
		g := NewWithT(t)
		g.Expect(client.CoreV1().RESTClient().Post().AbsPath("/api").Do(ctx).Error()).To(MatchError(io.ErrUnexpectedEOF))
		g.Expect(ctx.Err()).To(Succeed())
	})
}

func TestAnAnswerThatIsSlowInComingIsNoted(t *testing.T) {
	g, log := NewWithT(t), &Log{stall: time.Millisecond}
	g.Expect(ask(t, log, "GET", "/api", func(http.ResponseWriter, *http.Request) {
		g.Eventually(func() []string { return log.Causes(Scene{}) }, "1m").Should(ConsistOf(ContainSubstring("no answer")))
	})).To(Succeed())
}

func TestWhatTheSceneShows(t *testing.T) {
	began := time.Now()
	event := func(reason, message string) Scene {
		return Scene{Events: []corev1.Event{{Reason: reason, Message: message}}}
	}
	pod := func(node string, status corev1.PodStatus) Scene {
		return Scene{Now: began, Kept: map[types.UID]string{"u": "pod a"},
			Pods: []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{UID: "u"}, Spec: corev1.PodSpec{NodeName: node}, Status: status}}}
	}
	unscheduled := func(message string) Scene {
		return pod("", corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Message: message}}})
	}
	node := func(ready corev1.ConditionStatus, since time.Duration, stopped string) Scene {
		return Scene{Began: began, Stopped: stopped, Nodes: []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "n"}, Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, LastTransitionTime: metav1.NewTime(began.Add(since))}}}}}}
	}
	provisioning := pod("", corev1.PodStatus{})
	provisioning.Claims = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{
		Annotations: map[string]string{"volume.kubernetes.io/selected-node": "n", "volume.beta.kubernetes.io/storage-provisioner": "a"}}}}
	cordoned := pod("another", corev1.PodStatus{})
	cordoned.Nodes = []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "n"}, Spec: corev1.NodeSpec{Unschedulable: true}}}
	for name, c := range map[string]struct {
		scene Scene
		cause string
	}{
		"a set's pod is refused":       {event("FailedCreate", `pods "db-0" is forbidden: violates a policy`), "forbidden"},
		"a provisioner meets a quota":  {event("ProvisioningFailed", "forbidden: exceeded quota: a"), "quota"},
		"a driver lacks a permission":  {event("ProvisioningFailed", `secrets "a" is forbidden`), ""},
		"a driver fails":               {event("FailedMount", "rpc error: code = Unavailable desc = connection refused"), ""},
		"a preemption":                 {event("Preempted", "by another"), "Preempted"},
		"a pod that runs":              {pod("n", corev1.PodStatus{}), ""},
		"an eviction":                  {pod("n", corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted"}), "Evicted"},
		"a drain":                      {Scene{Kept: map[types.UID]string{"u": "pod a"}}, "pod a was evicted or deleted"},
		"a full cluster":               {unscheduled("2 Insufficient memory"), "no room"},
		"a volume in the wrong zone":   {unscheduled("volume node affinity conflict"), ""},
		"no scheduler":                 {pod("", corev1.PodStatus{}), "scheduler"},
		"a driver that never provides": {provisioning, ""},
		"a driver's own quota":         {event("ProvisioningFailed", "rpc error: code = Internal desc = failed quota: xfs_quota"), ""},
		"no controller manager":        {Scene{Now: began, Claims: []corev1.PersistentVolumeClaim{{}}}, "controller manager"},
		"another node is cordoned":     {cordoned, ""},
		"a steady node":                {node(corev1.ConditionTrue, -time.Minute, ""), ""},
		"a node that is away":          {node(corev1.ConditionUnknown, -time.Minute, ""), "NotReady"},
		"a node that is back":          {node(corev1.ConditionTrue, time.Minute, ""), "NotReady"},
		"a node that the spec stopped": {node(corev1.ConditionUnknown, time.Minute, "n"), ""},
	} {
		t.Run(name, func(t *testing.T) { expectCause(NewWithT(t), new(Log).Causes(c.scene), c.cause) })
	}
}

func TestAnObstacleIsTheSameForEveryVolumeAndGoesOnceItIsPassed(t *testing.T) {
	scene := func(phase corev1.PersistentVolumeClaimPhase, volume string) Scene {
		claim := corev1.PersistentVolumeClaim{Status: corev1.PersistentVolumeClaimStatus{Phase: phase}}
		claim.UID = "claim"
		return Scene{Claims: []corev1.PersistentVolumeClaim{claim}, Events: []corev1.Event{{InvolvedObject: corev1.ObjectReference{UID: claim.UID},
			Reason: "ProvisioningFailed", Message: "with class " + volume + ": rpc error: code = Internal desc = no room for " + volume + " of 1024 bytes"}}}
	}
	g := NewWithT(t)
	for _, volume := range []string{"first", "second"} {
		g.Expect(scene(corev1.ClaimPending, volume).Obstacle([]string{volume})).To(Equal("ProvisioningFailed: rpc error: code = Internal desc = no room for … of … bytes"))
	}
	g.Expect(scene(corev1.ClaimBound, "first").Obstacle(nil)).To(BeEmpty())
}
