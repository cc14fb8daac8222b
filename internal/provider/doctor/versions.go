package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// examineVersions says which versions can run, and where. Versions that have the same answer share a finding.
func examineVersions(ctx context.Context, builder *images.Builder, wanted config.ImageSource, emulate bool) []Finding {
	qemu, noQEMU := vm.Find(builder.Engine.Arch(), emulate)
	_, noKVM := os.Stat("/dev/kvm")
	findings := []Finding{judge("VM", noQEMU == nil, describeVM(qemu, noKVM == nil && !emulate), Warning, fmt.Sprint(noQEMU))}
	for _, version := range versions.All() {
		found := Finding{Subject: "Kubernetes", Level: Warning}
		source, _, err := builder.Choose(ctx, wanted, images.Node{Version: version})
		switch boots := config.MachineOf(builder.Engine.CgroupVersion).Boots(version); {
		case err != nil:
			found.Text = "cannot run: " + err.Error()
		case !boots && noQEMU != nil:
			found.Text = "cannot run: " + vm.OnlyInVM(version, noQEMU)
		case boots:
			found.Level, found.Text = OK, "from "+string(source)
		default:
			found.Level, found.Text = OK, "from "+string(source)+", in a VM"
		}
		if found.Level == OK {
			if err := builder.Check(ctx, source); err != nil {
				found.Level, found.Text = Problem, err.Error()
			}
		}
		found.Text = strings.ReplaceAll(found.Text, "Kubernetes "+version.Minor, "this version")
		findings = addVersion(findings, version.Minor, found)
	}
	return findings
}

func describeVM(qemu vm.QEMU, couldHaveKVM bool) string {
	switch {
	case !qemu.Emulates():
		return qemu.String() + ", or emulated if a run finds that this does not work"
	case couldHaveKVM:
		return "emulated, and so about ten times slower; for KVM, join the group that owns /dev/kvm"
	}
	return "emulated, and so about ten times slower"
}

func addVersion(findings []Finding, minor string, found Finding) []Finding {
	i := slices.IndexFunc(findings, func(f Finding) bool { return f.Subject == found.Subject && strings.HasSuffix(f.Text, ": "+found.Text) })
	if i < 0 {
		return append(findings, Finding{found.Subject, found.Level, minor + ": " + found.Text})
	}
	findings[i].Text = strings.Replace(findings[i].Text, ": ", ", "+minor+": ", 1)
	return findings
}
