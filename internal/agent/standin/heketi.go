package standin

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// HeketiCluster is the ID of a Gluster cluster whose one node Heketi names by this address.
// The volume and the node have that ID too, so the stand-in needs no state.
func HeketiCluster(address string) string { return hex.EncodeToString([]byte(address)) }

type heketiVolume struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Size     int      `json:"size"`
	Cluster  string   `json:"cluster"`
	Clusters []string `json:"clusters"`
}

type heketiCluster struct {
	Nodes []string `json:"nodes"`
}

type heketiNode struct {
	Hostnames struct {
		Storage []string `json:"storage"`
	} `json:"hostnames"`
}

func answerWith[T heketiVolume | heketiCluster | heketiNode](describe func(id string) T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(describe(r.PathValue("id")))
	}
}

// heketi answers the calls of the in-tree glusterfs provisioner. Changes are accepted first, and their results fetched from a queue.
func heketi(out io.Writer) http.Handler {
	accept := func(w http.ResponseWriter, resultAt string) {
		w.Header().Set("Location", resultAt)
		w.WriteHeader(http.StatusAccepted)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /volumes", func(w http.ResponseWriter, r *http.Request) {
		var wanted heketiVolume
		if err := json.NewDecoder(r.Body).Decode(&wanted); err != nil || len(wanted.Clusters) != 1 {
			http.Error(w, "name one cluster", http.StatusBadRequest)
			return
		}
		accept(w, "/volumes/"+wanted.Clusters[0])
	})
	mux.HandleFunc("DELETE /volumes/{id}", func(w http.ResponseWriter, _ *http.Request) { accept(w, "/deleted") })
	mux.HandleFunc("GET /deleted", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.Handle("GET /volumes/{id}", answerWith(func(id string) heketiVolume { return heketiVolume{ID: id, Name: "vol_" + id, Size: 1, Cluster: id} }))
	mux.Handle("GET /clusters/{id}", answerWith(func(id string) heketiCluster { return heketiCluster{Nodes: []string{id}} }))
	mux.Handle("GET /nodes/{id}", answerWith(func(id string) (node heketiNode) {
		address, _ := hex.DecodeString(id)
		node.Hostnames.Storage = []string{string(address)}
		return node
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(out, "%s %q\n", r.Method, r.URL.Path)
		mux.ServeHTTP(w, r)
	})
}
