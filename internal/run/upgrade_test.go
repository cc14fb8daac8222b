package run

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// upgradeJob has a worker that asks for two stages, and passes only if it hears of the last version.
func upgradeJob(t *testing.T, clusters *fakeClusters) Job {
	job := newJob(t, clusters, `for stage in 1 2; do echo >&5; read -r release <&6; done; [ "$release" = '"v1.19.2"' ] && `+passingWorker)
	job.Command, job.Specs[0].Across = Upgrade, catalog.NewKubernetes
	job.Path = append(job.Nodes, images.Node{Version: versions.All()[2]})
	job.Nodes = job.Path[2:]
	return job
}

func TestAnUpgradeGoesOneMinorAtATimeAndIsFiledUnderTheLast(t *testing.T) {
	g, clusters := NewWithT(t), &fakeClusters{}
	file, err := upgradeJob(t, clusters).Run(t.Context())
	g.Expect(file, err).To(haveVerdict(0, results.Passed))
	g.Expect(clusters.acquired).To(Equal([]string{"1.17"}))
	g.Expect(clusters.stages).To(Equal([]string{"upgrading the control plane to 1.18", "upgrading the control plane to 1.19"}))
	g.Expect(file.Runs[0]).To(And(HaveField("Kubernetes", "v1.19.2"), HaveField("UpgradedFrom", "v1.17.1")))
	g.Expect(file.Runs[0].Specs[0].Rerun).To(HaveSuffix("upgrade --from 1.17 --to 1.19 --spec a/one"))
}

func TestAnUpgradeThatFailsIsNoVerdict(t *testing.T) {
	g, clusters := NewWithT(t), &fakeClusters{failsAt: 1}
	file, err := upgradeJob(t, clusters).Run(t.Context())
	g.Expect(file, err).To(haveVerdict(2, results.NotRun))
	g.Expect(file.Runs[0].Errors).To(ContainElement(testkit.Say("the upgrade itself failed", "control plane to 1.18", "kubeadm failed")))
	g.Expect(file.Runs[0].Specs[0].Reason).To(Equal(errUpgradeFailed.Error()))
	g.Expect(clusters.stages).To(HaveLen(1))
}
