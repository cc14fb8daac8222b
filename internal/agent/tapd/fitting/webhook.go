package fitting

import (
	"encoding/json"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/claimcheck/claimcheck/internal/tap"
)

// Admit is a mutating webhook for new pods. It refuses none.
func Admit(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var pod corev1.Pod
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil || json.Unmarshal(review.Request.Object.Raw, &pod) != nil {
		http.Error(w, "this is no review of a pod", http.StatusBadRequest)
		return
	}
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if operations := patchOf(&pod); len(operations) > 0 {
		// Strings and a pod's own types always encode.
		review.Response.Patch, _ = json.Marshal(operations)
		review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	w.Header().Set("Content-Type", "application/json")
	// This fails only if the API server has gone.
	_ = json.NewEncoder(w).Encode(review)
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// patchOf names single fields, so that those which a newer Kubernetes has added to a container stay.
func patchOf(pod *corev1.Pod) (operations []operation) {
	containers, err := Fit(pod)
	if err != nil {
		return []operation{{"add", "/metadata/annotations", labels.Merge(pod.Annotations, labels.Set{tap.RefusalAnnotation: err.Error()})}}
	}
	for i, c := range containers {
		at, before := fmt.Sprintf("/spec/containers/%d/", i), pod.Spec.Containers[i]
		switch {
		case len(c.Env) == len(before.Env):
			continue
		case len(before.Env) == 0:
			operations = append(operations, operation{"add", at + "env", c.Env})
		default:
			operations = append(operations, operation{"add", at + "env/-", c.Env[len(before.Env)]})
		}
		if len(c.Command) > 0 {
			operations = append(operations, operation{"add", at + "command", c.Command})
		}
		if len(c.Args) > 0 {
			operations = append(operations, operation{"add", at + "args", c.Args})
		}
	}
	return operations
}
