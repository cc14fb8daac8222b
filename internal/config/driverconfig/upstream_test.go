package driverconfig

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestAnUpstreamFileIsAcceptedAsItIs(t *testing.T) {
	g := NewWithT(t)
	config, err := Load("testdata/upstream.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.Warnings).To(BeEmpty())
	g.Expect(config.Class.Parameters).To(HaveKeyWithValue("tier", "1"))
	g.Expect(config.Sizes).To(Equal(Sizes{1 << 30, 16 << 40}))
	g.Expect(config.Capabilities).To(Equal(Capabilities{"expansion": On, "offlineExpansion": On, "block": On, "snapshots": Off, "clones": Off, "topology": Off, "singleNode": Off, "fsGroup": Off, "readWriteMany": Off, "readOnlyMany": Off,
		"exec": Off, "readWriteOncePod": Off, "sharedHandles": Off, "mountGroup": Off, "groupSnapshots": Off, "capacity": Off}))
	g.Expect(config.MountOptions).To(ConsistOf("noatime"))
	g.Expect(config.AccessModes).To(ConsistOf(corev1.ReadWriteMany))
	g.Expect(config.Filesystems).To(ContainElement("ext4"))
	g.Expect(config.Untested).To(BeEmpty())
}

func TestEachKeyHasUpstreamsMeaning(t *testing.T) {
	const named = "DriverInfo: {Name: a}\n"
	info := func(fields string) string { return "DriverInfo: {Name: a, " + fields + "}\n" }
	claims := func(fields string) string { return info("Capabilities: {" + fields + "}") }
	warning := func(phrases ...string) OmegaMatcher { return HaveField("Warnings", ConsistOf(testkit.Say(phrases...))) }
	growth := func(online, offline Switch) OmegaMatcher {
		return And(claiming("expansion", online), claiming("offlineExpansion", offline))
	}
	for text, want := range map[string]OmegaMatcher{
		named:                                   And(HaveField("Sizes", Sizes{Min: 5 << 30}), claiming("singleNode", Off), growth(Off, Off)),
		named + "ShortNames: acme":              warning("line 2", "ShortNames", "no effect"),
		claims("nodeExpansoin: true"):           warning("nearest valid key is nodeExpansion"),
		claims("block: false, block: true"):     And(warning("given again"), claiming("block", On)),
		info("SupportedSizeRange: {Max: 16Ti}"): HaveField("Sizes", Sizes{5 << 30, 16 << 40}),
		claims("controllerExpansion: true, onlineExpansion: false"):       growth(Off, On),
		claims("controllerExpansion: true, offlineExpansion: false"):      growth(On, Off),
		claims("controllerExpansion: true, nodeExpansion: true"):          claiming("nodeExpansion", Unset),
		claims("fsGroup: false, seLinuxMount: true, dataSource: false"):   And(claiming("fsGroup", Off), HaveField("Untested", ConsistOf("seLinuxMount"))),
		named + "Timeouts: {PodStart: 12m, PodStartSlow: 1h}":             HaveField("LongestWait", 12*time.Minute),
		named + "Timeouts: {PodStart: 12m, PodDelete: soon}":              And(HaveField("LongestWait", BeZero()), warning("PodDelete")),
		named + "StorageClass: {FromFile: absent.yaml}":                   HaveField("ClassProblem", ContainSubstring("absent.yaml")),
		named + "SnapshotClass: {FromExistingClassName: b}":               HaveField("SnapshotClass", "b"),
		named + "InlineVolumes: [{Attributes: {share: /}, Shared: true}]": HaveField("InlineVolumes", ConsistOf(InlineVolume{Attributes: map[string]string{"share": "/"}, Shared: On})),
		info(`SupportedFsType: {"": {}, xfs: {}}`):                        HaveField("Filesystems", ConsistOf("xfs")),
		named + "VolumeAttributesClass: {FromFile: absent.yaml}":          And(warning("absent.yaml"), HaveField("Attributes", BeNil())),
		named + "NodeSelectors: {disk: ssd}":                              HaveField("Workload.NodeSelector", HaveKeyWithValue("disk", "ssd")),
		named + "snapshotClass: b":                                        HaveField("SnapshotClass", "b"),
		"storageclass: {FromName: true}\ndriverinfo: {name: a}":           HaveField("Class.Provisioner", "a"),
	} {
		NewWithT(t).Expect(loadText(t, text)).To(want, text)
	}
}

func TestASnapshotClassIsReadFromAFolderAbove(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(t, dir, "examples/snapshots.yaml", "{kind: VolumeSnapshotClass, driver: a, parameters: {csi.storage.k8s.io/snapshotter-secret-name: login}}")
	NewWithT(t).Expect(Load(testkit.Write(t, dir, "test/driver.yaml", "DriverInfo: {Name: a}\nSnapshotClass: {FromFile: examples/snapshots.yaml}"))).To(
		HaveField("Snapshots.Parameters", ContainElement("login")))
}

func TestAnUpstreamFileCanBeGivenTheSettingsThatItLacks(t *testing.T) {
	g, upstream := NewWithT(t), "DriverInfo: {Name: a, Capabilities: {controllerExpansion: true, FSResizeFromSourceNotSupported: true}}\n"
	g.Expect(loadText(t, upstream+"capabilities: {attach: false}\nlistVolumes: [ls]")).To(And(HaveField("ListVolumes", Command{"ls"}),
		claiming("attach", Off), claiming("expansion", On), claiming("largerRestore", Off)))
	g.Expect(loadText(t, upstream+"capabilities:")).To(claiming("expansion", On))
	g.Expect(testkit.ErrorOf(loadText(t, upstream+"listVolume: [ls]"))).To(testkit.FailSaying("line 2", "valid key is listVolumes"))
}
