package audit

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
	_ "github.com/claimcheck/claimcheck/suites"
)

func day(n int) string { return fmt.Sprintf("'2020-01-%02dT00:00:00Z'", n) }

const csi, nfs = "csi: {driver: acme}", "nfs: {server: nfs.invalid, path: /}"

// pv was made on day 1 for the claim shop/data with that UID.
func pv(name, source, policy, phase, uid string, metadata ...string) object {
	return object{volumes, fmt.Sprintf(`{metadata: {name: %s, creationTimestamp: %s, %s}, status: {phase: %s},
  spec: {%s, storageClassName: fast, persistentVolumeReclaimPolicy: %s, claimRef: {namespace: shop, name: data, uid: %s}}}`,
		name, day(1), strings.Join(metadata, ", "), phase, source, policy, uid)}
}

func pvc(name, uid string, created int, volume, status string, metadata ...string) object {
	return object{claims, fmt.Sprintf(`{metadata: {namespace: shop, name: %s, uid: %s, creationTimestamp: %s, %s},
  spec: {volumeName: %q, resources: {requests: {storage: 2Gi}}}, status: {%s}}`, name, uid, day(created), strings.Join(metadata, ", "), volume, status)}
}

func user(scheduled int, metadata ...string) object {
	return object{pods, fmt.Sprintf(`{metadata: {namespace: shop, name: db, %s}, spec: {nodeName: a, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]},
  status: {phase: Running, conditions: [{type: PodScheduled, lastTransitionTime: %s}]}}`, strings.Join(metadata, ", "), day(scheduled))}
}

func statefulSet(spec string, metadata ...string) object {
	return object{sets, fmt.Sprintf(`{metadata: {namespace: shop, name: db, %s}, spec: {volumeClaimTemplates: [{metadata: {name: data}}], %s}}`, strings.Join(metadata, ", "), spec)}
}

func storageClass(name string, created int, annotations, parameters string) object {
	return object{classes, fmt.Sprintf(`{metadata: {name: %s, creationTimestamp: %s, annotations: {%s}}, provisioner: acme, parameters: {%s}}`, name, day(created), annotations, parameters)}
}

func resizing(condition, since string) string {
	return "phase: Bound, capacity: {storage: 1Gi}, conditions: [{type: " + condition + ", lastTransitionTime: " + since + "}]"
}

const (
	bound       = "phase: Bound, capacity: {storage: 2Gi}"
	deleted     = "deletionTimestamp: '2020-02-01T00:00:00Z'"
	provisioned = "annotations: {pv.kubernetes.io/provisioned-by: acme}"
	isDefault   = defaultClass + ": 'true'"
	namesSecret = "csi.storage.k8s.io/node-expand-secret-name: login"
)

func audited(t *testing.T, server apiServer, options Options) Report {
	options.Kubeconfig, options.StuckAfter = "/my  files/config", 10*time.Minute
	report, err := Run(t.Context(), server.connect(t), options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return report
}

// Each rule is given its trap, and the nearest state that is no trap. A finding is written as its rule, a ! if data is at risk, and its objects' names.
func TestRules(t *testing.T) {
	live, released, claim := pv("old", csi, "Delete", "Bound", "u1", provisioned), pv("old", csi, "Delete", "Released", "u1"), pvc("data", "u1", 1, "old", bound)
	retained, replacement := pv("old", csi, "Retain", "Released", "u1"), pv("new", csi, "Delete", "Bound", "u2", provisioned)
	gce, ordinals := pv("old", "gcePersistentDisk: {}", "Retain", "Available", "u1"), []object{pvc("data-db-0", "a", 1, "old", bound), pvc("data-db-1", "b", 1, "", bound), pvc("data-db-x", "c", 1, "", bound)}
	applied := `annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenScaled":"Delete"}}}'}`
	for _, c := range []struct {
		name, to string
		objects  []object
		want     []string
	}{
		{"healthy", "1.34", []object{live, claim, user(2), storageClass("fast", 1, isDefault, "")}, nil},
		{"a claim forced away", "", []object{released, user(2)}, []string{"released-in-use! old db"}},
		{"a volume on its way out", "", []object{released}, nil},
		{"misbound", "", []object{released, pvc("data", "u2", 3, "old", "phase: Lost"), user(2)}, []string{"released-in-use! old db", "misbound-claim! data old db"}},
		{"a stale claimRef", "", []object{retained, pvc("data", "u2", 3, "old", "phase: Pending")}, []string{"misbound-claim data old"}},
		{"misbound to a deleted volume", "", []object{pv("old", csi, "Retain", "Released", "u1", deleted), pvc("data", "u2", 3, "old", "phase: Lost"), user(2)}, []string{"misbound-claim! data old db"}},
		{"a new volume under an old pod", "", []object{retained, replacement, pvc("data", "u2", 3, "new", bound), user(2)}, []string{"misbound-claim! data old db new"}},
		{"a new volume under a new pod", "", []object{retained, replacement, pvc("data", "u2", 3, "new", bound), user(3)}, nil},
		{"a volume of an earlier life", "", []object{retained, {volumes, strings.Replace(pv("later", csi, "Delete", "Released", "u2").text, day(1), day(2), 1)},
			pvc("data", "u3", 5, "later", "phase: Lost"), user(3)}, []string{"released-in-use! later db", "misbound-claim! data later db"}},
		{"lost", "", []object{pvc("data", "u1", 1, "old", "phase: Lost")}, []string{"lost-claim! data"}},
		{"a rival", "", []object{live, claim, pvc("rival", "u2", 2, "old", "phase: Lost")}, []string{"lost-claim rival old"}},
		{"deleted in use", "", []object{live, pvc("data", "u1", 1, "old", bound, deleted), user(2)}, []string{"claim-deleted-in-use! old data db"}},
		{"deleted with its pod", "", []object{live, pvc("data", "u1", 1, "old", bound, deleted), user(2, deleted)}, nil},
		{"NFS", "", []object{pv("a", nfs, "Delete", "Failed", "u1"), pv("b", nfs, "Recycle", "Bound", "u1"), pv("c", nfs, "Retain", "Bound", "u1"), pv("d", nfs, "Delete", "Bound", "u1", provisioned)},
			[]string{"nfs-recycle! b data", "nfs-delete a"}},
		{"deleted first", "", []object{pv("old", csi, "Delete", "Bound", "u1", deleted), claim}, []string{"volume-deleted-first old data"}},
		{"no secret", "", []object{live, pv("new", "csi: {driver: acme, nodeExpandSecretRef: {name: login}}", "Delete", "Bound", "u2"), storageClass("fast", 1, "", namesSecret)},
			[]string{"no-expand-secret old data fast"}},
		{"stuck on the node", "", []object{pvc("data", "u1", 1, "old", resizing("FileSystemResizePending", day(3))), user(2)}, []string{"stuck-resize data db"}},
		{"stuck with no resizer", "", []object{pvc("data", "u1", 1, "old", "phase: Bound, capacity: {storage: 1Gi}")}, []string{"stuck-resize data"}},
		{"waiting for a pod", "", []object{pvc("data", "u1", 1, "old", resizing("FileSystemResizePending", day(3)))}, nil},
		{"just resized", "", []object{pvc("data", "u1", 1, "old", resizing("Resizing", time.Now().Format("'"+time.RFC3339+"'")))}, nil},
		{"retention", "", append([]object{live, statefulSet("replicas: 2, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}")}, ordinals...), []string{"retention-deletes! db data-db-0 data-db-1"}},
		{"retention of retained volumes", "", append([]object{statefulSet("replicas: 2, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"), pv("old", csi, "Retain", "Bound", "a")}, ordinals...),
			[]string{"retention-deletes db data-db-0 data-db-1"}},
		{"scaled down", "", append([]object{statefulSet("replicas: 1")}, ordinals...), []string{"leftover-claims db data-db-1"}},
		{"ordinals from 1", "", append([]object{statefulSet("replicas: 1, ordinals: {start: 1}")}, ordinals...), []string{"leftover-claims db data-db-0"}},
		{"two defaults", "1.26", []object{storageClass("a", 1, isDefault, ""), storageClass("b", 2, betaDefaultClass+": 'true'", ""), storageClass("c", 3, "", "")}, []string{"upgrade b a", "several-defaults b a"}},
		{"rbd stays", "1.30", []object{pv("old", "rbd: {}", "Retain", "Bound", "u1")}, nil},
		{"rbd goes", "1.31", []object{pv("old", "rbd: {}", "Retain", "Bound", "u1"), {pods, "{metadata: {name: inline}, spec: {volumes: [{rbd: {}}]}}"}}, []string{"upgrade! old data", "upgrade! inline"}},
		{"gluster goes", "1.26", []object{pv("old", "glusterfs: {}", "Retain", "Available", "u1")}, []string{"upgrade! old"}},
		{"migration with no driver", "1.23", []object{gce}, []string{"upgrade! old"}},
		{"migration with its driver", "1.23", []object{gce, {nodes, "{spec: {drivers: [{name: pd.csi.storage.gke.io}]}}"}}, []string{"upgrade old"}},
		{"a policy that was dropped", "1.27", []object{statefulSet("replicas: 1", applied)}, []string{"upgrade! db"}},
		{"a recycler that was defeated", "1.28", []object{pv("old", nfs, "Recycle", "Failed", "u1")}, []string{"nfs-recycle! old", "upgrade! old"}},
		{"a claim with no class", "1.26", []object{pvc("data", "u1", 1, "", "phase: Pending")}, []string{"upgrade data"}},
		{"a resize that could be taken back", "1.32", []object{pvc("data", "u1", 1, "old", resizing("Resizing", day(3)))}, []string{"upgrade data", "stuck-resize data"}},
		{"a hand-made volume", "1.29", []object{pv("old", csi, "Delete", "Available", "u1")}, []string{"upgrade old"}},
		{"no secret after an upgrade", "1.27", []object{live, storageClass("fast", 1, "", namesSecret)}, []string{"upgrade old data", "no-expand-secret old data fast"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, report := NewWithT(t), audited(t, holding(t, "v1.22.4", c.objects...), Options{To: versions.Version{Minor: c.to}})
			var found []string
			status := 0
			for _, f := range report.Findings {
				line := f.Rule
				if f.DataAtRisk {
					line, status = line+"!", 1
				}
				for _, o := range f.Objects {
					line += " " + o.Name
				}
				found = append(found, line)
				_, known := catalog.Find(f.Spec)
				g.Expect(known).To(BeTrue(), f.Spec)
				g.Expect(f.Commands).To(HaveEach(And(HavePrefix("kubectl '--kubeconfig=/my  files/config' --context=prod "), Not(ContainSubstring(" delete ")))))
				for _, printed := range []string{report.String(), report.Markdown()} {
					g.Expect(printed).To(testkit.Say(append(f.Commands, f.Spec)...))
				}
			}
			g.Expect(found).To(Equal(c.want))
			g.Expect(report.ExitCode()).To(Equal(status))
		})
	}
}

func TestAMissingPermissionIsNoCleanBill(t *testing.T) {
	g, server := NewWithT(t), holding(t, "v1.29.4", pv("old", csi, "Delete", "Released", "u1"), user(2))
	server.forbidden = []resource{pods}
	report := audited(t, server, Options{})
	g.Expect(report.ExitCode()).To(Equal(2))
	g.Expect(report.String()).To(testkit.Say("Incomplete", "The rule released-in-use was left out, since it needs permission to list pods"))
	g.Expect(report.Checked).To(ContainElement("nfs-recycle"))

	report = audited(t, server, Options{Ignore: []string{"released-in-use", "misbound-claim", "claim-deleted-in-use", "stuck-resize"}})
	g.Expect(report.ExitCode()).To(BeZero())
	g.Expect(report.Markdown()).To(ContainSubstring("stuck-resize was left out, since it was ignored"))
}

func TestAPluginThatTheTableDoesNotFollowIsNamed(t *testing.T) {
	report := audited(t, holding(t, "v1.29.4", pv("old", "cephfs: {}", "Retain", "Bound", "u1")), Options{To: versions.Version{Minor: "1.31"}})
	NewWithT(t).Expect(report.String()).To(testkit.Say("1 cephfs volume", "release notes"))
}

func TestBadOptions(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Options{Ignore: []string{"nfs"}}.Check()).To(testkit.FailSaying("unknown rule", "nfs-recycle"))
	g.Expect(Options{Ignore: Rules()}.Check()).To(testkit.FailSaying("no rule"))
	g.Expect(Options{StuckAfter: -1}.Check()).To(testkit.FailSaying("--stuck-after"))
	g.Expect(testkit.ErrorOf(Run(t.Context(), holding(t, "v1.29.4").connect(t), Options{To: versions.Version{Minor: "1.29"}}))).To(testkit.FailSaying("later version"))
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	g := NewWithT(t)
	report := audited(t, holding(t, "v1.29.4", pv(`"a;$(b)\n`+"```"+`<c>\e"`, nfs, "Recycle", "Available", "u1")), Options{})
	g.Expect(report.Findings[0].Commands[0]).To(ContainSubstring(" pv 'a;$(b)\n"))
	g.Expect(report.String()).NotTo(ContainSubstring("\x1b"))
	g.Expect(strings.Count(report.Markdown(), "\n```")).To(Equal(2))
	g.Expect(report.Markdown()).To(ContainSubstring(`\<c\>`))
}

func TestTheManualHasEveryRule(t *testing.T) {
	for _, name := range Rules() {
		NewWithT(t).Expect(testkit.Read(t, "../../docs/audit.md")).To(ContainSubstring("| `%s` |", name))
	}
}
