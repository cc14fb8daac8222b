package ops

import (
	"crypto/md5" //nolint:gosec // See listTree.
	"fmt"
	"maps"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEveryChangeToATreeIsNamed(t *testing.T) {
	tree := Tree{entries: parseListing("file\t600\t7\t7\t131072\t2\tabc\ta file\nfolder\t700\t7\t7\t6\t2\t-\tdir\nlink\t777\t7\t7\t3\t1\tdir\tlink\nlisted")}
	after := func(name string, fsGroup *int64, change func(*entry)) Comparison {
		seen := maps.Clone(tree.entries)
		changed := seen[name]
		change(&changed)
		seen[name] = changed
		return tree.compare(seen, fsGroup)
	}
	g, group := NewWithT(t), new(int64(9))
	for want, got := range map[string]Comparison{
		`the file "a file" belongs to user 0, and belonged to 7`: after("a file", group, func(e *entry) { e.user = 0 }),
		`the file "a file" has the group 0, and had 7`:           after("a file", group, func(e *entry) { e.group = 0 }),
		`the file "a file" has the mode 664, and had 600`:        after("a file", group, func(e *entry) { e.mode = 0o664 }),
		`the file "a file" has the mode 660, and had 600`:        after("a file", nil, func(e *entry) { e.mode = 0o660 }),
		`the file "a file" has 1 bytes, and had 131072`:          after("a file", nil, func(e *entry) { e.size = 1 }),
		`the file "a file" has other contents`:                   after("a file", nil, func(e *entry) { e.content = "abd" }),
		`the link "link" has become a folder`:                    after("link", nil, func(e *entry) { e.kind = folder }),
		`the link "link" leads to "/dir", and led to "dir"`:      after("link", nil, func(e *entry) { e.content = "/dir" }),
		`the folder "dir" is missing`:                            after("dir", nil, func(e *entry) { *e = entry{} }),
		`the file "new" should not be there`:                     after("new", nil, func(e *entry) { e.kind = plainFile }),
		`all of the files are missing`:                           tree.compare(nil, nil),
	} {
		g.Expect(got.Differences).To(ConsistOf(want))
	}
	g.Expect(after("dir", group, func(e *entry) { e.mode, e.group, e.size = 0o2770, 9, 4096 })).To(Equal(Comparison{Traces: 1}), "what a kubelet does for fsGroup")
	g.Expect(after("a file", nil, func(e *entry) { e.links = 1 })).To(Equal(Comparison{Traces: 1, Unlinked: true}))
}

func TestASparseFileHasZerosBetweenItsPieces(t *testing.T) {
	g, want := NewWithT(t), Data("ef"+strings.Repeat("\x00", 9998)+"abcd")
	size, checksum := Data("abcdef").file(piece{2, 2, 1, 0}, piece{2, 0, 2, 5000})
	g.Expect(size).To(BeEquivalentTo(len(want)))
	g.Expect(checksum).To(Equal(fmt.Sprintf("%x", md5.Sum(want)))) //nolint:gosec // See listTree.
}
