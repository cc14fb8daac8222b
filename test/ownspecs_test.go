//go:build cluster && linux

package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// strandingSpecs end at each point of the deletion of a retained volume's object.
const strandingSpecs = `package main

import (
	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
)

func stranding(name string, release bool, act func(*Volume, SpecContext)) bool {
	return Spec("strand/"+name, name, HouseRule, func(ctx SpecContext, t *Target) {
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{Retain: true}), resource.MustParse("1Gi"))
		volume := claim.Volume(ctx)
		if release {
			claim.Delete(ctx)
			Await(ctx, volume.Get).Should(HavePhase(corev1.VolumeReleased))
		}
		act(volume, ctx)
		Fail("on purpose")
	})
}

func recreate(volume *Volume, ctx SpecContext) { volume.Recreate(ctx) }

var _ = stranding("bound", false, recreate) && stranding("recreated", true, recreate) &&
	stranding("deleted", true, func(volume *Volume, ctx SpecContext) { volume.Delete(ctx) }) &&
	stranding("terminating", false, func(volume *Volume, ctx SpecContext) { volume.StartDeleting(ctx) })
`

// TestOwnSpecs follows docs/own-specs.md in an empty folder.
func TestOwnSpecs(t *testing.T) {
	g, parent := NewWithT(t), t.TempDir()
	g.Expect(os.Symlink(checkout, filepath.Join(parent, "claimcheck"))).To(Succeed())
	blocks := regexp.MustCompile("(?s)```(?:sh|go)\n(.*?)```").FindAllStringSubmatch(testkit.Read(t, checkout, "docs", "own-specs.md"), -1)
	shell := func(dir, script string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, t.Output(), t.Output()
		g.Expect(cmd.Run()).To(Succeed())
	}
	shell(parent, blocks[0][1])
	module := filepath.Join(parent, "acmecheck")
	testkit.Write(t, module, "main.go", blocks[1][1])
	testkit.Write(t, module, "stranding.go", strandingSpecs)
	// The specs that fail share the guide's cluster.
	shell(module, strings.TrimSpace(blocks[2][1])+" --spec 'strand/*' || [ $? = 1 ]")
	run := must(results.Load(filepath.Join(module, "report"))).Runs[0]
	g.Expect(run.Spec("acme/volume-outlives-namespace")).To(HaveField("Outcome", results.Passed))
	g.Expect(testkit.Read(t, module, "report", "index.html")).To(ContainSubstring("the volume is Released, and kept"))

	// With the reference driver, a volume that is left in the backend would be among these.
	g.Expect(run.Errors).To(BeEmpty())
	g.Expect(run.Spec("strand/bound").Reason).To(ContainSubstring("delete the claim first"))
	for _, name := range []string{"recreated", "deleted", "terminating"} {
		g.Expect(run.Spec("strand/" + name)).To(And(HaveField("Reason", ContainSubstring("on purpose")), HaveField("Rerun", HavePrefix("acmecheck run ")), HaveField("Events", Not(BeEmpty()))))
	}
}
