//go:build linux

package service_test

import (
	"regexp"
	"testing"

	"github.com/kubernetes-csi/csi-test/v5/pkg/sanity"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
)

// unclaimed matches the reasons for which the suite skips what the driver does not advertise.
var unclaimed = regexp.MustCompile(`(?i)^(ListVolumes|GetSnapshot|SNAPSHOT_ACCESSIBILITY_CONSTRAINTS|` +
	`\w+Health) not supported$|single node multi writer`)

// Ginkgo runs one suite in a process, so both access types are in this one.
func TestSanity(t *testing.T) {
	needLoopDevices(t)
	r := newRig(t)
	r.zones, r.limit = pairs{"a": "east", "b": "west"}, 8
	r.start()
	for _, accessType := range []string{"mount", "block"} {
		config := sanity.NewTestConfig()
		config.Address = "unix://" + r.path("a.sock")
		config.TargetPath, config.StagingPath = r.path("target"), r.path("staging")
		config.TestVolumeAccessType, config.TestNodeVolumeAttachLimit, config.IdempotentCount = accessType, true, 2
		config.TestVolumeMutableParameters = pairs{"sizeStep": "1Mi"}
		ginkgo.Describe(accessType, func() { t.Cleanup(sanity.GinkgoTest(&config).Finalize) })
	}
	ginkgo.ReportAfterSuite("counts", func(report ginkgo.Report) {
		counts := map[string]int{}
		for _, spec := range report.SpecReports.WithLeafNodeType(types.NodeTypeIt) {
			counts[spec.ContainerHierarchyTexts[0]+" "+spec.State.String()]++
			if spec.State == types.SpecStateSkipped && !unclaimed.MatchString(spec.Failure.Message) {
				t.Errorf("skipped: %s", spec.Failure.Message)
			}
		}
		t.Log(counts)
	})
	RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(t, "CSI sanity")
	r.expectNothingLeft()
}
