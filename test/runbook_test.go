//go:build cluster && linux

package test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

const (
	shopClaim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {storageClassName: %s, volumeName: %q, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	// On one node, so that no restart has to wait for the sweep that detaches a volume with no claim.
	shopDatabase = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}},
  spec: {nodeSelector: {kubernetes.io/hostname: %s}, terminationGracePeriodSeconds: 1, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],
    containers: [{name: main, image: %q, command: [sleep, "86400"], volumeMounts: [{name: data, mountPath: /data}]}]}}}}`
)

// runbookCommands joins the commands in those sections of the page.
func runbookCommands(t *testing.T, headings ...string) (script string) {
	page := testkit.Read(t, checkout, "docs", "misbound-claim.md")
	for _, heading := range headings {
		_, section, found := strings.Cut(page, "\n## "+heading+"\n")
		NewWithT(t).Expect(found).To(BeTrue(), heading)
		section, _, _ = strings.Cut(section, "\n## ")
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
			script += block[1]
		}
	}
	return script
}

func testRunbook(t *testing.T, c cluster) {
	const noVolume, newVolume = "The claim has no volume", "The claim has a new volume"
	c.apply(t, class("prompt", "volumeBindingMode: Immediate"), class("late", "volumeBindingMode: WaitForFirstConsumer"))
	for _, misbound := range []struct{ from, class, phase, section string }{
		{"backup", "prompt", "Lost", noVolume},
		{"volume-name", "prompt", "Pending", noVolume},
		{"original", "prompt", "Bound", newVolume},
		{"original-late", "late", "Pending", noVolume},
	} {
		t.Run(misbound.from, func(t *testing.T) {
			t.Parallel()
			g, namespace := NewWithT(t), "shop-"+misbound.from
			kubectl := func(words ...string) string {
				return c.kubectl(t, append([]string{"--namespace", namespace}, words...)...)
			}
			inPod := func(script string) (string, error) {
				return c.try("", "kubectl", "--namespace", namespace, "exec", "deployment/db", "--pod-running-timeout=5s", "--", "sh", "-c", script)
			}
			create := func(manifest string) {
				g.Expect(c.try("---\n"+manifest, "kubectl", "--namespace", namespace, "create", "--filename=-")).Error().NotTo(HaveOccurred())
			}
			t.Cleanup(func() { c.removeVolumesOf(t, namespace) })
			c.apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}")
			t.Cleanup(func() { kubectl("delete", "deployment", "db", "--cascade=foreground") })
			original := fmt.Sprintf(shopClaim, misbound.class, "")
			create(original + "\n---\n" + fmt.Sprintf(shopDatabase, c.nodes()[1], c.description(t).WorkloadImage))
			kubectl("rollout", "status", "deployment/db", "--timeout=3m")
			written := must(inPod("head -c 1000000 /dev/urandom | tee /data/file | sha256sum; sync /data/file"))

			volume := kubectl("get", "pvc", "data", "--output=jsonpath={.spec.volumeName}")
			again := map[string]string{"backup": kubectl("get", "pvc", "data", "--output=yaml"), "volume-name": fmt.Sprintf(shopClaim, misbound.class, volume),
				"original": original, "original-late": original}[misbound.from]
			kubectl("delete", "pvc", "data", "--wait=false")
			kubectl("patch", "pvc", "data", "--patch", `{"metadata":{"finalizers":null}}`)
			create(again)
			kubectl("wait", "pv", volume, "--for=jsonpath={.status.phase}=Released", "--timeout=1m")
			kubectl("wait", "pvc", "data", "--for=jsonpath={.status.phase}="+misbound.phase, "--timeout=1m")

			script := fmt.Sprintf("namespace=%[1]s claim=data pods=app=db manifest=/tmp/%[1]s.yaml; cat >$manifest\n", namespace) +
				runbookCommands(t, "Protect the volumes", "Tell the cases apart", misbound.section, "Check the result")
			g.Expect(c.try("---\n"+original, "sh", "-ec", script)).To(ContainSubstring(volume + "\n" + misbound.phase + "\n"))

			kubectl("rollout", "status", "deployment/db", "--timeout=3m")
			kubectl("delete", "pod", "--selector=app=db")
			g.Eventually(inPod, "3m").WithArguments("dd if=/data/file iflag=direct bs=1M status=none | sha256sum").Should(Equal(written))
			g.Expect(c.kubectl(t, "get", "pv", volume, "--output=jsonpath={.status.phase}")).To(Equal("Bound"))
		})
	}
}

// removeVolumesOf has the provisioner delete what a namespace that has gone left retained.
func (c cluster) removeVolumesOf(t *testing.T, namespace string) {
	left := func() []string {
		return strings.Fields(c.kubectl(t, "get", "pv", fmt.Sprintf(`--output=jsonpath={.items[?(@.spec.claimRef.namespace=="%s")].metadata.name}`, namespace)))
	}
	for _, volume := range left() {
		// One whose policy was Delete may have gone by now.
		_, _ = c.try("", "kubectl", "patch", "pv", volume, "--patch", `{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}`)
	}
	NewWithT(t).Eventually(left, "3m").Should(BeEmpty())
}
