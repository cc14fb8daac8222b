package kind

import (
	"encoding/json"
	"reflect"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/install"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func TestOnlyWhatTheHostCannotBootGoesIntoAVM(t *testing.T) {
	g, oldest, newest := NewWithT(t), versions.All()[0], versions.All()[len(versions.All())-1]
	on := func(cgroup string, asked config.Machine) []config.Machine {
		kind := Provider{settings: config.Settings{ForCluster: config.ForCluster{VM: asked}}, Images: &images.Builder{Engine: engine.Info{CgroupVersion: cgroup}}}
		return []config.Machine{kind.machineFor(oldest), kind.machineFor(newest)}
	}
	g.Expect(on("1", config.AutoVM)).To(HaveExactElements(config.NoVM, config.CgroupV2))
	g.Expect(on("2", config.NoVM)).To(HaveEach(config.NoVM))
	g.Expect(on("2", config.AutoVM)).To(HaveExactElements(config.CgroupV1, config.NoVM))
	g.Expect(on("1", config.CgroupV2)).To(HaveEach(config.CgroupV2))
}

func TestAParcelNamesOnlyTheGuestsFiles(t *testing.T) {
	g := NewWithT(t)
	steps := install.Steps{{Manifests: []install.Manifest{{Objects: []install.Object{new(unstructured.Unstructured)}}}}}
	steps.Objects()[0].SetKind("Pod")
	sent := parcel{Driver: &install.Source{Key: "mine"}, Steps: steps, Images: []images.Image{{Name: "mine", Archive: "/host/mine.tar"}},
		Set: images.Set{Agent: "/host/agent", Driver: images.Image{Archive: "/host/driver.tar"}}}
	g.Expect(sent.relocate()).To(ContainElements(HaveField("Path", "/host/mine.tar"), HaveField("Path", "/host/driver.tar")))
	text, err := json.Marshal(sent)
	g.Expect(string(text), err).NotTo(ContainSubstring("/host"))
	g.Expect(Unpack(config.Defaults(), text, "/guest/claimcheck")).To(Satisfy(func(p *Provider) bool {
		return reflect.DeepEqual(*p.parcel, sent) && p.driver.Key == "mine"
	}))
}

func TestAVMRunsAsManySpecsOrHistoriesAsSuitTheEngine(t *testing.T) {
	for want, settings := range map[int]config.Settings{5: config.Defaults(), 3: config.SoakDefaults()} {
		settings.Procs = 16
		g, kind := NewWithT(t), Provider{settings: settings, Images: &images.Builder{Engine: engine.Info{NCPU: 1}}}
		g.Expect(kind.FitProcsToEngine()).To(Equal(want))
		g.Expect(kind.settingsIn(vm.QEMU{}).Procs).To(Equal(want))
	}
}

func TestANewVersionIsNeverBootedOnCgroupV1(t *testing.T) {
	g, request := NewWithT(t), provider.Request{Node: images.Node{Version: versions.Newest()}}
	kind := Provider{settings: config.Settings{ForCluster: config.ForCluster{VM: config.CgroupV1}}, Images: &images.Builder{Engine: engine.Info{CgroupVersion: "1"}}}
	g.Expect(testkit.ErrorOf(kind.Guest(t.Context(), request))).To(testkit.FailSaying("needs cgroup v2; give --vm cgroup-v2"))
	g.Expect(testkit.ErrorOf(kind.Boot(t.Context(), request))).To(testkit.FailSaying("needs cgroup v2, which this host can have only in a VM"))
}
