//go:build cluster && linux

package test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/claimcheck/claimcheck/internal/audit"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

const (
	auditedClaim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	auditedPod   = `{apiVersion: v1, kind: Pod, metadata: {name: %[1]s}, spec: {terminationGracePeriodSeconds: 1, volumes: [{name: data, persistentVolumeClaim: {claimName: %[1]s}}],
  containers: [{name: main, image: %q, command: [sleep, "86400"], volumeMounts: [{name: data, mountPath: /data}]}]}}`
	auditedSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, podManagementPolicy: Parallel, serviceName: db, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: main, image: %q, command: [sleep, "86400"]}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: plain, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`
	handMade = `{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {storageClassName: %[1]s, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], %s}}`
	export   = "nfs: {server: nfs.invalid, path: /}"
	// absentSecret holds up the resize of a class's volumes.
	absentSecret = "allowVolumeExpansion: true, parameters: {csi.storage.k8s.io/node-expand-secret-name: absent, csi.storage.k8s.io/node-expand-secret-namespace: default}"
)

// TestAudit takes a healthy cluster into the state of each rule's spec, by that spec's steps, and out again by the audit's commands.
func TestAudit(t *testing.T) {
	g, c := NewWithT(t), clusterUp(t, nil, "--kubernetes=1.29")
	run := func(input, script string) string {
		t.Helper()
		printed, err := c.try("---\n"+input, "sh", "-ec", script)
		g.Expect(err).NotTo(HaveOccurred())
		return printed
	}
	create := func(manifests ...string) { t.Helper(); run(strings.Join(manifests, "\n---\n"), "kubectl create -f -") }
	role := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(testkit.Read(t, checkout, "docs", "audit.md"))[1]
	create(role, class("plain", "allowVolumeExpansion: true"), class("older", "allowVolumeExpansion: true"), class("secret", absentSecret))
	c.kubectl(t, "create", "clusterrolebinding", "auditor", "--clusterrole=claimcheck-audit", "--user=auditor")
	auditor := c.as(t, "auditor")

	image := c.description(t).WorkloadImage
	objects := []string{fmt.Sprintf(auditedSet, image), fmt.Sprintf(auditedClaim, "early", "older")}
	for name, class := range map[string]string{"restored": "plain", "replaced": "plain", "doomed": "plain", "stuck": "secret"} {
		objects = append(objects, fmt.Sprintf(auditedClaim, name, class), fmt.Sprintf(auditedPod, name, image))
	}
	for _, name := range []string{"deleted", "recycled", "lost", "hasty"} {
		objects = append(objects, fmt.Sprintf(handMade, name, export), fmt.Sprintf(auditedClaim, name, name))
	}
	create(objects...)
	run("", `kubectl rollout status statefulset/db --timeout=4m; kubectl wait pod --all --for=condition=Ready --timeout=4m
		kubectl wait pvc --all --for=jsonpath={.status.phase}=Bound --timeout=2m`)
	g.Expect(audited(t, auditor, 0).Findings).To(BeEmpty())

	create(fmt.Sprintf(handMade, "ceph", "rbd: {monitors: [ceph.invalid], image: a}"))
	run(class("older", absentSecret), "kubectl replace --force -f -")
	run(fmt.Sprintf(auditedClaim, "replaced", "plain"), `
		cat >/tmp/replaced.yaml; kubectl get pvc restored -o yaml >/tmp/restored.yaml
		kubectl patch pvc stuck -p '{"spec":{"resources":{"requests":{"storage":"2Gi"}}}}'
		kubectl delete pvc restored replaced doomed --wait=false; kubectl delete pv lost hasty --wait=false
		kubectl patch pvc/restored pvc/replaced pv/lost -p '{"metadata":{"finalizers":null}}'
		kubectl create -f /tmp/restored.yaml -f /tmp/replaced.yaml
		kubectl patch pv deleted -p '{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}'
		kubectl patch pv recycled -p '{"spec":{"persistentVolumeReclaimPolicy":"Recycle"}}'
		kubectl annotate storageclass plain older storageclass.kubernetes.io/is-default-class=true
		kubectl scale statefulset db --replicas=1; kubectl wait pod db-1 --for=delete --timeout=2m
		kubectl wait pvc restored lost --for=jsonpath={.status.phase}=Lost --timeout=2m
		kubectl wait pvc replaced --for=jsonpath={.status.phase}=Bound --timeout=2m
		kubectl wait pvc stuck --for=condition=FileSystemResizePending --timeout=2m`)
	found := audited(t, auditor, 1)
	mended := []string{"released-in-use pod/restored", "released-in-use pod/replaced", "misbound-claim pvc/restored pod/restored",
		"nfs-recycle pvc/recycled", "nfs-delete pvc/deleted", "several-defaults", "claim-deleted-in-use pvc/doomed pod/doomed"}
	lasting := []string{"misbound-claim pvc/replaced pod/replaced", "lost-claim pvc/lost", "upgrade", "volume-deleted-first pvc/hasty",
		"stuck-resize pvc/stuck pod/stuck", "no-expand-secret pvc/early", "leftover-claims statefulset/db pvc/data-db-1"}
	g.Expect(outline(found)).To(ConsistOf(slices.Concat(mended, lasting)))
	claimcheck(t, "audit", "--kubeconfig", auditor, "--to=1.31", "--stuck-after=0s").exits(1)

	c.kubectl(t, "patch", "statefulset", "db", "-p", `{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Delete"}}}`)
	found = audited(t, auditor, 1)
	g.Expect(outline(found)).To(ContainElement("retention-deletes statefulset/db pvc/data-db-0 pvc/data-db-1"))

	// The node's kubectl has a kubeconfig of its own.
	var script string
	for _, finding := range found.Findings {
		script += regexp.MustCompile(`--kubeconfig=\S+ --context=\S+`).ReplaceAllString(strings.Join(finding.Commands, "\n"), "") + "\n"
	}
	run("", script+"kubectl wait pvc restored --for=jsonpath={.status.phase}=Bound --timeout=2m")
	g.Expect(outline(audited(t, auditor, 1))).To(ConsistOf(lasting))

	g.Expect(claimcheck(t, "audit", "--kubeconfig", c.as(t, "nobody")).exits(2)).To(ContainSubstring("nfs-recycle was left out, since it needs permission to list persistentvolumes"))
}

// as returns a kubeconfig that acts as the user.
func (c cluster) as(t *testing.T, user string) string {
	config, path := must(clientcmd.LoadFromFile(c.kubeconfig)), filepath.Join(t.TempDir(), "kubeconfig")
	for _, login := range config.AuthInfos {
		login.Impersonate = user
	}
	NewWithT(t).Expect(clientcmd.WriteToFile(*config, path)).To(Succeed())
	return path
}

func audited(t *testing.T, kubeconfig string, status int) (report audit.Report) {
	t.Helper()
	printed := claimcheck(t, "audit", "--kubeconfig", kubeconfig, "--to=1.31", "--stuck-after=0s", "--output=json").exits(status)
	NewWithT(t).Expect(json.Unmarshal([]byte(printed), &report)).To(Succeed())
	NewWithT(t).Expect(report.Checked).To(Equal(audit.Rules()))
	return report
}

// outline has each finding's rule, and those of its objects that are in a namespace.
func outline(report audit.Report) (lines []string) {
	for _, finding := range report.Findings {
		line := finding.Rule
		for _, object := range finding.Objects {
			if object.Namespace != "" {
				line += " " + object.Kind + "/" + object.Name
			}
		}
		lines = append(lines, line)
	}
	return lines
}
