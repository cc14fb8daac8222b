package driverconfig

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

const firstFormat = "testdata/version-1.yaml"

var commentedExample = regexp.MustCompile(`(?m)^( *)#(\w| {2}[-\w#]| {4}\w)`)

var inFirstFormat = Config{
	Version: 1, StorageClass: "fast",
	Capabilities: Capabilities{"attach": Off, "expansion": On, "nodeExpansion": On, "quota": Off, "singleNode": On, "inspection": Off},
	Sizes:        Sizes{Min: 4 << 30, Max: 1 << 40},
	ExpandSecret: ExpandSecret{Namespace: "acme", Name: "login", CheckedKey: "password"},
	NFS:          Export{Server: "nfs.example.com", Path: "/exports/scratch"},
	DriverPods:   []Pods{{Namespace: "acme", Selector: "app=acme-csi"}},
	ListVolumes:  Command{"sh", "-c", "acme volumes list"},
	MountStatus:  MountStatus{Status: "example.com/status", Device: "example.com/device", Path: "example.com/path"},
	Workload:     Workload{Node: "worker-1", RunAsUser: new(int64(1000))},
}

func loadText(t *testing.T, text string) (Config, error) {
	t.Helper()
	config, err := Load(testkit.Write(t, t.TempDir(), "driver.yaml", text))
	config.Dir = ""
	return config, err
}

func TestTheFirstFormatOpensWhole(t *testing.T) {
	NewWithT(t).Expect(loadText(t, testkit.Read(t, firstFormat))).To(Equal(inFirstFormat))
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := strings.Split(testkit.Read(t, firstFormat), "\n")
	testkit.Check(t, func(rt *rapid.T) {
		oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(rt, "form") }
		text := oneOf("", "---\n", "\n\n# Größe\n")
		for _, line := range clean {
			text += strings.Replace(line, "true", oneOf("true", "True", "yes", `"true"`), 1) + oneOf("\n", "  \n", " # why\n", "\n\n", "\n\t\n")
		}
		text = strings.ReplaceAll(text+oneOf("", "---\n", "...\n"), "\n", oneOf("\n", "\r\n", "\r"))
		switch oneOf("plain", "BOM", "UTF-16") {
		case "BOM":
			text = "\ufeff" + text
		case "UTF-16":
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		}
		NewWithT(rt).Expect(loadText(t, text)).To(Equal(inFirstFormat))
	})
}

func TestAnyMisspeltKeyIsNamedWithItsLineAndTheNearestKey(t *testing.T) {
	sample := testkit.Read(t, firstFormat)
	keys := regexp.MustCompile(`(?m)^[ -]*(\w+):`).FindAllStringSubmatchIndex(sample, -1)
	testkit.Check(t, func(rt *rapid.T) {
		key := rapid.SampledFrom(keys).Draw(rt, "key")
		at := rapid.IntRange(key[2], key[3]).Draw(rt, "at")
		line := 1 + strings.Count(sample[:at], "\n")
		NewWithT(rt).Expect(testkit.ErrorOf(loadText(t, sample[:at]+"z"+sample[at:]))).To(
			testkit.FailSaying(fmt.Sprintf("line %d: unknown key", line), "the nearest valid key is "+sample[key[2]:key[3]]))
	})
}

func TestDamageGivesAValidConfigOrAnErrorThatNamesTheFile(t *testing.T) {
	samples := []string{testkit.Read(t, firstFormat), testkit.Read(t, "testdata/upstream.yaml")}
	testkit.Check(t, func(rt *rapid.T) {
		sample := rapid.SampledFrom(samples).Draw(rt, "sample")
		from := rapid.IntRange(0, len(sample)).Draw(rt, "from")
		to := rapid.IntRange(from, len(sample)).Draw(rt, "to")
		config, err := loadText(t, sample[:from]+rapid.StringMatching(`[-:&*!<\[\]{}"'\n\t a1]{0,6}`).Draw(rt, "noise")+sample[to:])
		if err == nil {
			NewWithT(rt).Expect(config.validate()).To(Succeed())
		} else {
			NewWithT(rt).Expect(err).To(testkit.FailSaying("driver.yaml: "))
		}
	})
}

func TestBadFilesAreExplained(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for says, text := range map[string]string{
		"limit of 1 MiB":                 strings.Repeat("#", maxFileSize+1),
		"limit of 10000 values":          bomb,
		"with its aliases expanded":      "nfs: &a {server: *a}",
		"it has no settings":             "# nothing\n",
		"a Markdown fence":               "```yaml\nversion: 1\n```",
		"it is not text":                 "a\x00",
		"line 2 is indented with a tab":  "nfs:\n\tserver: a",
		"line 3: a second document":      "version: 1\n---\nversion: 1",
		"upgrade claimcheck":             "newKey: 1\nversion: 2",
		"already defined":                "storageClass: a\nstorageClass: b",
		"neither true nor false":         "capabilities: {attach: maybe}",
		`"5m" is not a size`:             "sizes: {min: 5m}",
		"below the smallest":             "sizes: {min: 2Gi, max: 1Gi}",
		"does it lack a unit":            "sizes: {max: 100}",
		"nfs needs server and path":      "nfs: {server: a}",
		"driverPods takes a list":        "driverPods: acme",
		"listVolumes is not in UTF-8":    "listVolumes: ls gr\xf6\xdfe",
		"straight quotes":                "storageClass: “fast”",
		"capabilities.expansion is fals": "capabilities: {expansion: no, nodeExpansion: yes}",
		"DriverInfo.Name is missing":     "DriverInfo: {}",
		`unknown field "efect"`:          "workload: {tolerations: [{efect: NoSchedule}]}",
		"claims.labels":                  "claims: {labels: {team: two words}}",
		"needs a spec and a reason":      "accept: [{spec: a/b}]",
		"unknown Kubernetes version":     "accept: [{spec: a/b, reason: c, versions: 1.3}]",
	} {
		NewWithT(t).Expect(testkit.ErrorOf(loadText(t, text))).To(testkit.FailSaying(says))
	}
}

func TestWhatInitWritesLoadsAndSoDoItsExamples(t *testing.T) {
	g := NewWithT(t)
	text, err := Findings{StorageClass: "no", Capabilities: map[capability.Need]Finding{"expansion": {On, "a\nblock: true"}}, Remarks: []string{"a\nstorageClass: injected"}}.Render()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(loadText(t, text)).To(Equal(Config{Version: 1, StorageClass: "no", Capabilities: Capabilities{"expansion": On}}))

	examples := commentedExample.ReplaceAllString(text, "$1$2")
	g.Expect(loadText(t, examples)).To(And(HaveField("NFS.Path", "/exports/scratch"), claiming("quota", On), HaveField("DriverPods", HaveLen(1))))
}

func TestSizesFit(t *testing.T) {
	g, sizes := NewWithT(t), Sizes{Min: 2 << 30, Max: 8 << 30}
	bytes := func(fit func(resource.Quantity) resource.Quantity, wanted string) int64 {
		return new(fit(resource.MustParse(wanted))).Value()
	}
	g.Expect(bytes(sizes.Fit, "1Gi")).To(BeEquivalentTo(2 << 30))
	g.Expect(bytes(sizes.Fit, "20Gi")).To(BeEquivalentTo(8 << 30))
	g.Expect(bytes(sizes.FitWithRoom, "20Gi")).To(BeEquivalentTo(4 << 30))
	g.Expect(sizes.AllowGrowth()).To(BeTrue())
	g.Expect(Sizes{Min: 7 << 30, Max: 8 << 30}.AllowGrowth()).To(BeFalse())

	narrow := Sizes{Min: 20 << 30, Max: 30 << 30}
	g.Expect(narrow.AllowGrowth()).To(BeTrue())
	g.Expect(bytes(narrow.FitWithRoom, "1Gi")).To(BeEquivalentTo(20 << 30))
}

func claiming(need capability.Need, position Switch) OmegaMatcher {
	return WithTransform(func(config Config) Switch { return config.Capabilities[need] }, Equal(position))
}

func TestValuesKeepTheirSpacesAndACommentMayHaveAnyBytes(t *testing.T) {
	NewWithT(t).Expect(loadText(t, "sizes:\n\u00a0\u00a0min:\u00a04Gi")).To(HaveField("Sizes.Min", Size(4<<30)))
	const script = "printf 'a\u00a0b'\n\t# kept\n"
	NewWithT(t).Expect(loadText(t, "# Gr\xf6\xdfe\nlistVolumes: |\n  printf 'a\u00a0b'\n  \t# kept\n")).To(HaveField("ListVolumes", Command{"sh", "-c", script}))
}

func TestWhatTheReleasesInitWroteOpensWithItsExamples(t *testing.T) {
	g, text := NewWithT(t), testkit.Read(t, "testdata/version-1-init.yaml")
	g.Expect(loadText(t, text)).To(Equal(Config{Version: 1, StorageClass: "fast", Capabilities: Capabilities{"attach": Off, "expansion": On},
		DriverPods: []Pods{{Namespace: "acme", Selector: "app=acme-csi"}}}))
	g.Expect(loadText(t, commentedExample.ReplaceAllString(text, "$1$2"))).To(And(HaveField("Capabilities", HaveLen(11)), HaveField("ExpandSecret.CheckedKey", "password")))
}
