package versions_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func TestTheTableHasEveryMinorPinned(t *testing.T) {
	g := NewWithT(t)
	g.Expect(len(versions.All())).To(BeNumerically(">=", 21))
	for i, v := range versions.All() {
		g.Expect(v.Minor).To(Equal(fmt.Sprintf("1.%d", 17+i)))
		g.Expect(v.Stock).To(MatchRegexp(`^kindest/node:v%s\.\d+@sha256:[0-9a-f]{64}$`, v.Minor))
		g.Expect(v.Packaged).To(Or(BeEmpty(), HavePrefix(v.Minor+".")))
		g.Expect(v.Basis).To(BeElementOf(versions.Seen, versions.Read))
	}
}

func TestSelectGivesExactlyWhatWasNamedInOrder(t *testing.T) {
	all := versions.All()
	testkit.Check(t, func(t *rapid.T) {
		var items []string
		var wanted []versions.Version
		for range rapid.IntRange(1, 4).Draw(t, "items") {
			from := rapid.IntRange(0, len(all)-1).Draw(t, "from")
			to := rapid.IntRange(from, len(all)-1).Draw(t, "to")
			item := rapid.SampledFrom([]string{"", "v", " "}).Draw(t, "prefix") + all[from].Minor
			if to > from {
				item += rapid.SampledFrom([]string{"-", " - ", "–"}).Draw(t, "dash") + all[to].Minor
			}
			items, wanted = append(items, item), append(wanted, all[from:to+1]...)
		}
		slices.SortFunc(wanted, versions.Version.Compare)
		NewWithT(t).Expect(versions.Select(strings.Join(items, ","))).To(Equal(slices.Compact(wanted)))
	})
}

func TestSelectExplainsMistakes(t *testing.T) {
	for text, says := range map[string]string{
		"": "is not a Kubernetes version", "1.3": "claimcheck knows 1.17 to", "1.99": "--node-image",
		"1.29.4": "give the minor, 1.29", "1.29-1.25": "write 1.25-1.29",
	} {
		NewWithT(t).Expect(testkit.ErrorOf(versions.Select(text))).To(testkit.FailSaying(says))
	}
}

func TestANewerReleaseHasTheNewestExpectations(t *testing.T) {
	g := NewWithT(t)
	v, err := versions.OfRelease("v1.99.0-rc.1+vendor")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(v.BeyondTable()).To(BeTrue())
	g.Expect(v.Has(versions.NodeExpandSecret)).To(BeTrue())
}

func TestAProfileNamesAGateOnlyWhereItIsOffAndExists(t *testing.T) {
	profile := versions.Profile{Enable: []versions.Feature{versions.NodeExpandSecret}}
	var gated []string
	for _, v := range versions.All() {
		if profile.Gates(v)["CSINodeExpandSecret"] {
			gated = append(gated, v.Minor)
		}
	}
	NewWithT(t).Expect(gated).To(ConsistOf("1.25", "1.26"))
}

func TestKnownIssuesFollowPatchReleases(t *testing.T) {
	for release, affected := range map[string]bool{
		"v1.17.5": true, "v1.27.99": true, "v1.29.6": true, "v1.29.7-eks-1": false, "v1.30.2": true, "v1.30.3": false, "v1.31.0": false,
	} {
		NewWithT(t).Expect(versions.StaticCSIDelete.Affects(release, "")).To(Equal(affected), release)
	}
}

func TestAKnownIssueCanStartLateOrFollowTheRuntime(t *testing.T) {
	g := NewWithT(t)
	for release, affected := range map[string]bool{"v1.33.9": false, "v1.34.0": true, "v1.34.1": true, "v1.34.2": false, "v1.35.0": false} {
		g.Expect(versions.MissingVolumeStats.Affects(release, "")).To(Equal(affected), release)
	}
	for runtime, affected := range map[string]bool{"containerd 1.4.13": true, "containerd 1.5.5": true, "containerd 1.6.20~ds1": false, "cri-o 1.2.0": false} {
		g.Expect(versions.PrivilegedDevices.Affects("v1.20.3", runtime)).To(Equal(affected), runtime)
	}
}

func TestEveryGateHasAStageOnEveryVersion(t *testing.T) {
	for _, gate := range versions.Gates() {
		for _, v := range versions.All() {
			NewWithT(t).Expect(v.StageOf(gate)).To(BeElementOf(versions.Alpha, versions.BetaOff, versions.BetaOn, versions.GA, versions.Gone), gate)
		}
	}
}
