package sanity

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubernetes-csi/csi-test/v5/pkg/sanity"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/format"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/internal/tap"
)

// container sets the cases apart from claimcheck's own specs, which the same program registers.
const container = "csi-sanity:"

// noTest takes the place of *testing.T. The verdict travels in the cases.
type noTest struct{}

func (noTest) Fail() {}

// Serve runs the cases for the tap.Sanity in its input, and leaves their outcomes in the working directory.
func Serve(input io.Reader) error {
	var run tap.Sanity
	if err := json.NewDecoder(input).Decode(&run); err != nil {
		return err
	}
	config, err := configure(run)
	if err != nil {
		return err
	}
	// Only if they are empty: what a driver has left mounted there is not ours to delete.
	defer func() { _, _ = os.Remove(run.TargetDir), os.Remove(run.StagingDir) }()

	ginkgo.Describe(container, func() { sanity.GinkgoTest(&config) })
	saved := errors.New("ginkgo made no report")
	ginkgo.ReportAfterSuite("saving the cases", func(report ginkgo.Report) { saved = writeJSON(casesFile, casesOf(report)) })
	suite, reporter := ginkgo.GinkgoConfiguration()
	// A fixed order, so that two runs can be compared.
	suite.FocusStrings, suite.RandomSeed = []string{container}, 1
	reporter.NoColor, reporter.Succinct = true, true
	format.RegisterCustomFormatter(statusInALine)
	gomega.RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(noTest{}, "CSI", suite, reporter)
	return saved
}

func statusInALine(value any) (string, bool) {
	if err, ok := value.(interface{ GRPCStatus() *status.Status }); ok {
		return err.GRPCStatus().Code().String(), true
	}
	return "", false
}

func configure(run tap.Sanity) (sanity.TestConfig, error) {
	config := sanity.NewTestConfig()
	dir, err := os.Getwd()
	if err != nil {
		return config, err
	}
	// Links, since a socket's own path may be too long for an address.
	config.ControllerAddress, config.Address = "unix://"+filepath.Join(dir, controllerLink), "unix://"+filepath.Join(dir, nodeLink)
	config.TargetPath, config.StagingPath, config.SecretsFile = run.TargetDir, run.StagingDir, secretsFile
	// New folders for each case, so that what one leaves behind does not fail the next.
	newFolder := func(parent string) (string, error) { return os.MkdirTemp(parent, "") }
	config.CreateTargetDir, config.CreateStagingDir = newFolder, newFolder
	config.TestVolumeSize, config.TestVolumeExpandSize, config.IdempotentCount = run.Size, run.GrownSize, 2
	config.TestVolumeParameters, config.TestSnapshotParameters = run.Parameters, run.SnapshotParameters
	secrets := run.Secrets
	return config, errors.Join(
		os.Symlink(run.ControllerSocket+tap.Suffix, controllerLink), os.Symlink(run.NodeSocket+tap.Suffix, nodeLink),
		os.MkdirAll(run.TargetDir, 0o755), os.MkdirAll(run.StagingDir, 0o755),
		writeJSON(secretsFile, sanity.CSISecrets{
			CreateVolumeSecret: secrets["provisioner"], DeleteVolumeSecret: secrets["provisioner"], ControllerValidateVolumeCapabilitiesSecret: secrets["provisioner"],
			ControllerPublishVolumeSecret: secrets["controller-publish"], ControllerUnpublishVolumeSecret: secrets["controller-publish"],
			NodeStageVolumeSecret: secrets["node-stage"], NodePublishVolumeSecret: secrets["node-publish"],
			ControllerExpandVolumeSecret: secrets["controller-expand"], ControllerModifyVolumeSecret: secrets["controller-modify"],
			CreateSnapshotSecret: secrets["snapshotter"], DeleteSnapshotSecret: secrets["snapshotter"],
			ListSnapshotsSecret: secrets["snapshotter-list"], GetSnapshotSecret: secrets["snapshotter"],
		}))
}

func writeJSON[T any](name string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(name, text, 0o600)
}

func casesOf(report types.Report) (cases []tap.SanityCase) {
	for _, ran := range report.SpecReports.WithLeafNodeType(types.NodeTypeIt) {
		if name, ours := strings.CutPrefix(ran.FullText(), container+" "); ours {
			message := strings.Join(strings.Fields(ran.Failure.Message+" "+ran.Failure.ForwardedPanic), " ")
			cases = append(cases, tap.SanityCase{Name: name, State: ran.State.String(), Failed: ran.Failed(), Message: message})
		}
	}
	return cases
}
