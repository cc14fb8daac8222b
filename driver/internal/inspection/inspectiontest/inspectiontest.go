// Package inspectiontest stands in for the API server between package inspect and a handler.
package inspectiontest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/claimcheck/claimcheck/driver/inspect"
)

// Key is the one that Client finds in the cluster.
const Key = "open-sesame"

// Client reaches the handler through a service proxy.
func Client(t *testing.T, handler http.Handler) *inspect.Client {
	const namespace = "/api/v1/namespaces/claimcheck-system"
	const proxy = namespace + "/services/claimcheck-controller:inspect/proxy"
	mux := http.NewServeMux()
	mux.Handle(proxy+"/", http.StripPrefix(proxy, handler))
	mux.HandleFunc(namespace+"/secrets/claimcheck-inspection", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(corev1.Secret{Data: map[string][]byte{"key": []byte(Key)}})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return inspect.NewClient(kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1}))
}
