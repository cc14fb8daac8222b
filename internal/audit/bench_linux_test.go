package audit

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// BenchmarkAudit has 10,000 volumes that are each a finding, with as many claims and pods of 3 to 6 KiB, in JSON.
// Its time and memory include the API server's, which is in the same process.
func BenchmarkAudit(b *testing.B) {
	const many = 10_000
	managed := `"managedFields":[{"manager":"controller","time":"2020-01-01T00:00:00Z","fieldsV1":{` + strings.Repeat(`"f:metadata":{"f:annotations":{".":{}}},`, 70) + `"f:spec":{}}}]`
	environment := strings.Repeat(`{"name":"A_SETTING_OF_THE_PROGRAM","value":"its value, of some length"},`, 40) + `{"name":"LAST"}`
	forms := map[resource]string{
		volumes: `{"metadata":{"name":"pv-#",` + managed + `},"status":{"phase":"Bound"},"spec":{"csi":{"driver":"acme","volumeHandle":"#"},"capacity":{"storage":"1Gi"},
			"storageClassName":"fast","persistentVolumeReclaimPolicy":"Delete","claimRef":{"namespace":"team-#","name":"data-db-0","uid":"#"}}}`,
		claims: `{"metadata":{"namespace":"team-#","name":"data-db-0","uid":"#",` + managed + `},
			"spec":{"volumeName":"pv-#","resources":{"requests":{"storage":"1Gi"}}},"status":{"phase":"Bound","capacity":{"storage":"1Gi"}}}`,
		pods: `{"metadata":{"namespace":"team-#","name":"db-0",` + managed + `},"status":{"phase":"Running"},
			"spec":{"nodeName":"a","containers":[{"name":"main","env":[` + environment + `]}],"volumes":[{"name":"v","persistentVolumeClaim":{"claimName":"data-db-0"}}]}}`,
		sets:    `{"metadata":{"namespace":"team-#","name":"db"},"spec":{"replicas":1,"volumeClaimTemplates":[{"metadata":{"name":"data"}}]}}`,
		classes: `{"metadata":{"name":"fast"},"provisioner":"acme","parameters":{"csi.storage.k8s.io/node-expand-secret-name":"login"}}`,
	}
	counts := map[resource]int{volumes: many, claims: many, pods: many, sets: many / 4, classes: 1}
	client := apiServer{release: "v1.30.3", count: func(r resource) int { return counts[r] },
		item: func(r resource, i int) []byte { return []byte(strings.ReplaceAll(forms[r], "#", strconv.Itoa(i))) }}.connect(b)
	g := NewWithT(b)
	for b.Loop() {
		report, err := Run(b.Context(), client, Options{To: versions.Version{Minor: "1.34"}})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(strings.Count(report.String(), "\n  - pv ")).To(Equal(many))
	}
	var peak float64
	_, err := fmt.Sscan(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(testkit.Read(b, "/proc/self/status"))[1], &peak)
	g.Expect(err).NotTo(HaveOccurred())
	b.ReportMetric(peak/1024, "peak-MiB")
}
