package standin

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestHeketiNamesItsNodeByTheAddressInTheClusterID(t *testing.T) {
	g := NewWithT(t)
	ask := func(method, path, body string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		heketi(io.Discard).ServeHTTP(answer, httptest.NewRequest(method, path, strings.NewReader(body)))
		return answer
	}
	for _, address := range []string{"2001:db8::1", "a/host name"} {
		var volume heketiVolume
		var cluster heketiCluster
		var node heketiNode
		queued := ask(http.MethodPost, "/volumes", `{"clusters":["`+HeketiCluster(address)+`"]}`).Header().Get("Location")
		g.Expect(json.NewDecoder(ask(http.MethodGet, queued, "").Body).Decode(&volume)).To(Succeed())
		g.Expect(json.NewDecoder(ask(http.MethodGet, "/clusters/"+volume.Cluster, "").Body).Decode(&cluster)).To(Succeed())
		g.Expect(json.NewDecoder(ask(http.MethodGet, "/nodes/"+cluster.Nodes[0], "").Body).Decode(&node)).To(Succeed())
		g.Expect(node.Hostnames.Storage).To(ConsistOf(address))
	}
	g.Expect(ask(http.MethodPost, "/volumes", "{}").Code).To(Equal(http.StatusBadRequest))
}

func TestAPluginPrintsTheKubeletsVerdict(t *testing.T) {
	var printed strings.Builder
	g, p := NewWithT(t), &plugin{out: &printed}
	g.Expect(p.NotifyRegistrationStatus(t.Context(), &registration.RegistrationStatus{Error: "too old"})).NotTo(BeNil())
	g.Expect(printed.String()).To(And(Equal(RefusedLine+" too old\n"), Not(ContainSubstring(RegisteredLine))))
}

func TestTheRecorderKeepsEveryCallAndFails(t *testing.T) {
	g, program := NewWithT(t), filepath.Join(t.TempDir(), "rbd")
	for _, call := range [][]string{{program, "status", "--key=a"}, {program, "info"}} {
		g.Expect(RecorderCommand().RunE(nil, call)).To(MatchError(ContainSubstring("only records")))
	}
	g.Expect(testkit.Read(t, program+CallsSuffix)).To(Equal("status --key=a\ninfo\n"))
}
