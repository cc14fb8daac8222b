package cli

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

const checkout = "../.."

func manual(t *testing.T) map[string]string {
	paths, err := filepath.Glob(checkout + "/docs/*.md")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	pages := map[string]string{}
	for _, path := range append(paths, checkout+"/README.md", checkout+"/CHANGELOG.md") {
		pages[path] = testkit.Read(t, path)
	}
	return pages
}

func TestThePagesOfFlagsAndKeysFollowTheCode(t *testing.T) {
	for page, flag := range map[string]string{"commands.md": "--commands", "config-keys.md": "--config-keys"} {
		NewWithT(t).Expect(testkit.Read(t, checkout, "docs", page)).To(Equal(listed(t, flag)), "run `make docs`")
	}
}

var (
	shellBlock   = regexp.MustCompile("(?s)```sh\n(.*?)```")
	shownCommand = regexp.MustCompile(`(?m)(?:^|&& )(?:bin/)?(claimcheck|make) ([^#>\n]*?)(?: && (?:bin/)?claimcheck .*| *[#>].*)?$`)
	shellWord    = regexp.MustCompile(`'[^']*'|\S+`)
)

// A command that needs nothing of the reader's is also run, as a dry run.
func TestTheCommandsThatTheManualShowsAreAccepted(t *testing.T) {
	g, makefile, pages := NewWithT(t), testkit.Read(t, checkout, "Makefile"), manual(t)
	t.Chdir(t.TempDir())
	shown := 0
	for path, page := range pages {
		for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
			for _, line := range shownCommand.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", ""), -1) {
				var words []string
				for _, word := range shellWord.FindAllString(line[2], -1) {
					words = append(words, strings.Trim(word, "'"))
				}
				if shown++; line[1] == "make" {
					g.Expect(makefile).To(ContainSubstring("\n"+words[0]+":"), "%s shows %s", path, line[0])
					continue
				}
				cmd, rest, err := newRootCommand().Find(words)
				g.Expect(errors.Join(err, cmd.ParseFlags(rest), cmd.ValidateArgs(cmd.Flags().Args()))).To(Succeed(), "%s shows %s", path, line[0])
				g.Expect(cmd.HasParent()).To(BeTrue(), "%s shows %s", path, line[0])
				if cmd.Flags().Lookup("report-dir") != nil && !regexp.MustCompile(`--(kubeconfig|install|replay|driver-config|node-image)`).MatchString(line[2]) {
					var out strings.Builder
					g.Expect(Execute(append(words, "--dry-run"), &out, &out)).To(BeZero(), "%s shows %s: %s", path, line[0], &out)
				}
			}
		}
	}
	g.Expect(shown).To(BeNumerically(">", 40))
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	g, pages := NewWithT(t), manual(t)
	link, heading, dropped := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^a-z0-9-]`)
	for path, page := range pages {
		for _, found := range link.FindAllStringSubmatch(page, -1) {
			target := path
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			_, err := os.Stat(target)
			g.Expect(err).NotTo(HaveOccurred(), path)
			anchors := []string{""}
			for _, title := range heading.FindAllStringSubmatch(pages[target], -1) {
				anchors = append(anchors, dropped.ReplaceAllString(strings.ReplaceAll(strings.ToLower(title[1]), " ", "-"), ""))
			}
			g.Expect(anchors).To(ContainElement(found[2]), "%s links to %s", path, found[0])
		}
	}
}
