package ops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	plainFile   = "file"
	folder      = "folder"
	symlink     = "link"
	devicePiece = "piece"
)

// Both scripts print a line for each entry: its kind, mode, user, group, size, links, content and name, with tabs between.
// The content is an MD5, which shows damage as surely as any checksum, and which BusyBox works out several times as fast as a SHA-256.
const (
	listTree = `[ ! -d ` + TreeFolder + ` ] || { cd ` + TreeFolder + `; direct=; ! dd if=large iflag=direct count=0 2>/dev/null || direct=iflag=direct
{ find . -print0 2>/dev/null || true; } | xargs -0 stat -c '%a %u %g %s %h %n' |
while read -r mode user group size links name; do
	if [ -L "$name" ]; then kind=link; content=$(readlink "$name")
	elif [ -d "$name" ]; then kind=folder; content=-
	else kind=file; content=$(dd if="$name" bs=1M status=none $direct 2>/dev/null | md5sum) || content=unreadable; fi
	printf '%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n' $kind $mode $user $group $size $links "${content%  -}" "${name#./}"
done; }
echo listed`
	listPieces = `for at; do
	content=$(uncached "$device" bs=131072 skip=$at count=1 | md5sum)
	printf 'piece\t0\t0\t0\t0\t0\t%s\t%s\n' "${content%  -}" $at
done
echo listed`
)

type entry struct {
	kind                           string
	mode, user, group, size, links int64
	// content is a checksum, or where a link leads.
	content string
}

func parseListing(printed string) map[string]entry {
	entries := map[string]entry{}
	for line := range strings.SplitSeq(printed, "\n") {
		if fields := strings.SplitN(line, "\t", 8); len(fields) == 8 {
			number := func(i, base int) int64 {
				value, _ := strconv.ParseInt(fields[i], base, 64)
				return value
			}
			entries[fields[7]] = entry{fields[0], number(1, 8), number(2, 10), number(3, 10), number(4, 10), number(5, 10), fields[6]}
		}
	}
	return entries
}

// Comparison is how a volume stands to a tree.
type Comparison struct {
	// Differences has a line for each entry that is not as it was written.
	Differences []string
	// Traces counts the entries that have the tree's random data.
	Traces int
	// Unlinked says that hard links have become copies, which loses no data.
	Unlinked bool
}

func (c Comparison) String() string {
	const most = 6
	lines := slices.Clone(c.Differences[:min(most, len(c.Differences))])
	if rest := len(c.Differences) - most; rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return "  " + strings.Join(lines, "\n  ")
}

// Compare reads all of the tree's place in the pod's volume, past the page cache.
func (p *Pod) Compare(ctx context.Context, tree Tree) (Comparison, error) {
	script, arguments := listTree, []string(nil)
	if p.Block {
		script, arguments = isDevice+`device=$1; shift; `+listPieces, append([]string{p.Device}, tree.offsets...)
	}
	printed, err := p.run(ctx, "reading the data back", nil, script, arguments...)
	if err == nil && (!strings.HasSuffix(printed, "listed") || len(tree.entries) == 0 || p.Block != (len(tree.offsets) > 0)) {
		err = errors.New("pod " + p.Name + " printed no listing, or has the other kind of volume than the tree")
	}
	return tree.compare(parseListing(printed), p.fsGroup), err
}

func (t Tree) compare(seen map[string]entry, fsGroup *int64) (c Comparison) {
	if len(seen) == 0 {
		return Comparison{Differences: []string{"all of the files are missing"}}
	}
	for _, name := range slices.Sorted(maps.Keys(t.entries)) {
		was, is := t.entries[name], seen[name]
		if difference := was.differenceTo(is, fsGroup); difference != "" {
			c.Differences = append(c.Differences, was.called(name)+" "+difference)
		}
		if was.content == is.content && (was.kind == devicePiece || was.kind == plainFile && was.size >= spreadBytes) {
			c.Traces++
		}
		c.Unlinked = c.Unlinked || was.kind == plainFile && is.kind == plainFile && is.links < was.links
	}
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		if _, written := t.entries[name]; !written {
			c.Differences = append(c.Differences, seen[name].called(name)+" should not be there")
		}
	}
	return c
}

func (e entry) called(name string) string {
	if at, err := strconv.ParseInt(name, 10, 64); e.kind == devicePiece && err == nil {
		return fmt.Sprintf("the device at %dMi", at*spreadBytes>>20)
	}
	return fmt.Sprintf("the %s %q", e.kind, name)
}

// differenceTo allows for what a kubelet does to a volume whose pod has an fsGroup.
func (e entry) differenceTo(is entry, fsGroup *int64) string {
	opened := e.mode
	if fsGroup != nil {
		if opened |= 0o660; e.kind == folder {
			opened |= 0o2110
		}
	}
	switch {
	case is.kind == "":
		return "is missing"
	case is.kind != e.kind:
		return "has become a " + is.kind
	case is.user != e.user:
		return fmt.Sprintf("belongs to user %d, and belonged to %d", is.user, e.user)
	case is.group != e.group && (fsGroup == nil || is.group != *fsGroup):
		return fmt.Sprintf("has the group %d, and had %d", is.group, e.group)
	case e.kind == symlink && is.content != e.content:
		return fmt.Sprintf("leads to %q, and led to %q", is.content, e.content)
	case e.kind != symlink && is.mode != e.mode && is.mode != opened:
		return fmt.Sprintf("has the mode %o, and had %o", is.mode, e.mode)
	case e.kind == plainFile && is.size != e.size:
		return fmt.Sprintf("has %d bytes, and had %d", is.size, e.size)
	case is.content == "unreadable":
		return "cannot be read"
	case is.content != e.content:
		return "has other contents"
	}
	return ""
}
