package fitting_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/claimcheck/claimcheck/internal/agent/tapd/fitting"
	"github.com/claimcheck/claimcheck/internal/tap"
)

// admit takes a pod with a driver and one more container through the webhook, twice, as an API server may.
func admit(g *WithT, container string) (pod corev1.Pod) {
	object, err := yaml.YAMLToJSON([]byte(`
metadata: {annotations: {` + tap.ClientsAnnotation + `: "other, helper"}}
spec:
  volumes: [{name: host, hostPath: {path: /plugins/acme/}}, {name: empty, emptyDir: {}}, {name: claim, persistentVolumeClaim: {claimName: a}}]
  containers:
    - {name: acme-provisioner, image: acme/driver, args: [--csi-address=/csi/csi.sock], volumeMounts: &mounts [
        {name: host, mountPath: /csi/}, {name: empty, mountPath: /run/csi}, {name: claim, mountPath: /csi/claim}]}
    - {volumeMounts: *mounts, ` + container + `}`))
	g.Expect(err).To(Succeed())
	for range 2 {
		body, _ := json.Marshal(admissionv1.AdmissionReview{Request: &admissionv1.AdmissionRequest{UID: "7", Object: runtime.RawExtension{Raw: object}}})
		answer, review := httptest.NewRecorder(), admissionv1.AdmissionReview{}
		fitting.Admit(answer, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body)))
		g.Expect(json.Unmarshal(answer.Body.Bytes(), &review)).To(Succeed())
		g.Expect(review.Response).To(And(HaveField("Allowed", true), HaveField("UID", BeEquivalentTo("7"))))
		if review.Response.Patch != nil {
			patch, err := jsonpatch.DecodePatch(review.Response.Patch)
			g.Expect(err).To(Succeed())
			object, err = patch.Apply(object)
			g.Expect(err).To(Succeed())
		}
	}
	g.Expect(json.Unmarshal(object, &pod)).To(Succeed())
	g.Expect(pod.Spec.Containers[0].Args).To(Equal([]string{"--csi-address=/csi/csi.sock"}), "the driver should be left alone")
	return pod
}

func TestSidecarsArePointedAtTheTap(t *testing.T) {
	const usual = `{"sockets":["/csi/csi.sock"]}`
	for _, c := range []struct {
		container string
		words     []string
		wish      string
	}{
		{`name: a, image: "k8s/csi-resizer:v2", args: [-csi-address=/csi/csi.sock, -v=5]`, []string{"-csi-address=/csi/csi.sock.tap", "-v=5"}, usual},
		{`name: attacher, args: [--csi-address, "unix:///csi/csi.sock"]`, []string{"--csi-address", "unix:///csi/csi.sock.tap"}, usual},
		{`name: helper, args: ["--csi-address=$(A)"], env: [{name: D, value: /csi}, {name: A, value: "$(D)/csi.sock"}]`, []string{"--csi-address=$(A).tap"}, usual},
		{`name: provisioner, command: [sh, -c, 'exec p --csi-address "$A"; true'], env: [{name: A, value: /csi/csi.sock}]`,
			[]string{"sh", "-c", `exec p --csi-address "$A.tap"; true`}, usual},
		{`name: a, image: csi-provisioner`, []string{"--csi-address=/run/csi/socket.tap"}, `{"sockets":["/run/csi/socket"]}`},
		{`name: a, args: [--csi-address=/csi/csi.sock, --kubelet-registration-path=/plugins/acme/csi.sock]`,
			[]string{"--csi-address=/csi/csi.sock.tap", "--kubelet-registration-path=/plugins/acme/csi.sock.tap"}, `{"sockets":["/csi/csi.sock"],"registrar":true}`},
	} {
		g := NewWithT(t)
		sidecar := admit(g, c.container).Spec.Containers[1]
		g.Expect(append(sidecar.Command, sidecar.Args...)).To(Equal(c.words))
		g.Expect(sidecar.Env).To(ContainElement(corev1.EnvVar{Name: fitting.Variable, Value: c.wish}))
	}
}

func TestAPodThatCannotBeFittedStaysAsItIsAndSaysWhy(t *testing.T) {
	for container, why := range map[string]string{
		`name: attacher, args: ["--csi-address=localhost:9000"]`:                                           "not the absolute path",
		`name: attacher, args: ["--csi-address=$(A)"], env: [{name: A, valueFrom: {configMapKeyRef: {}}}]`: "not in the pod",
		`name: attacher, args: [--csi-address=/csi/claim/csi.sock]`:                                        "no hostPath or emptyDir",
		`name: attacher, args: [--csi-address=/csi-other/csi.sock]`:                                        "no hostPath or emptyDir",
		`name: attacher, command: [/start.sh]`:                                                             "has no --csi-address",
		`name: a, args: [--csi-address=/csi/csi.sock, --kubelet-registration-path=/elsewhere/csi.sock]`:    "registers /elsewhere/csi.sock",
	} {
		g := NewWithT(t)
		pod := admit(g, container)
		g.Expect(pod.Annotations).To(And(HaveKey(tap.ClientsAnnotation), HaveKeyWithValue(tap.RefusalAnnotation, ContainSubstring(why))))
		g.Expect(pod.Spec.Containers[1].Args).NotTo(ContainElement(HaveSuffix(tap.Suffix)))
	}
}
