package audit

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// apiServer answers lists a page at a time, and fails its test on any other request.
type apiServer struct {
	release   string
	forbidden []resource
	// count and item say what there is of a resource.
	count func(resource) int
	item  func(resource, int) []byte
}

func (s apiServer) connect(t testing.TB) *kube.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		name := resource(path.Base(r.URL.Path))
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		switch {
		case name == "version":
			_, _ = fmt.Fprintf(w, `{"gitVersion":%q}`, s.release)
		case r.Method != http.MethodGet || limit == 0 || !slices.Contains([]resource{volumes, claims, pods, sets, classes, nodes}, name):
			t.Errorf("the audit asked for %s %s", r.Method, r.URL)
		case slices.Contains(s.forbidden, name):
			w.WriteHeader(http.StatusForbidden)
		default:
			first, _ := strconv.Atoi(r.FormValue("continue"))
			end, next := min(first+limit, s.count(name)), ""
			if end < s.count(name) {
				next = strconv.Itoa(end)
			}
			page := fmt.Appendf(nil, `{"metadata":{"continue":%q},"items":[`, next)
			for i := first; i < end; i++ {
				if page = append(page, s.item(name, i)...); i < end-1 {
					page = append(page, ',')
				}
			}
			_, _ = w.Write(append(page, "]}"...))
		}
	}))
	t.Cleanup(server.Close)
	client, err := kube.Connect(testkit.Write(t, t.TempDir(), "kubeconfig",
		fmt.Sprintf("{current-context: prod, contexts: [{name: prod, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", server.URL)), "")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return client
}

// object is one of a resource, in YAML.
type object struct {
	resource
	text string
}

func holding(t *testing.T, release string, objects ...object) apiServer {
	items := map[resource][]json.RawMessage{}
	for _, o := range objects {
		text, err := yaml.YAMLToJSON([]byte(o.text))
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), o.text)
		items[o.resource] = append(items[o.resource], text)
	}
	return apiServer{release: release, count: func(r resource) int { return len(items[r]) }, item: func(r resource, i int) []byte { return items[r][i] }}
}
