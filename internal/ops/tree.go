package ops

import (
	"context"
	"crypto/md5" //nolint:gosec // See listTree.
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// TreeFolder holds a tree within a volume's folder.
const TreeFolder = "tree"

// Tree is realistic data that a pod has written: files of many sizes, modes and links, or pieces all along a raw device.
type Tree struct {
	// entries are keyed by path, or on a device by offset.
	entries map[string]entry
	offsets []string
	// Omitted names what the filesystem would not make, and so cannot be asked to keep.
	Omitted []string
}

// piece is count units of the data, from the unit from on, at the unit at of a file.
type piece struct{ unit, from, count, at int }

const (
	// spreadFiles start at even distances all over a filesystem that has a device to itself.
	spreadFiles = 8
	spreadBytes = blockSize / spreadFiles
	// oddMiB fits no block size, so that a block in the wrong place shows.
	oddMiB = 1000003
)

// treeFiles has each plain file's pieces. Between them are holes.
var treeFiles = func() map[string][]piece {
	files := map[string][]piece{
		"empty":                   {{1, 0, 0, 0}},
		"one byte":                {{1, 7, 1, 0}},
		".hidden":                 {{511, 3, 1, 0}},
		"private":                 {{4097, 1, 1, 0}},
		"program":                 {{4096, 5, 1, 0}},
		"given-away":              {{300, 11, 1, 0}},
		"shared/größe":            {{65537, 2, 1, 0}},
		"closed/deep/down/nested": {{blockSize, 0, 1, 0}},
		"sparse":                  {{65536, 9, 1, 0}, {65536, 10, 1, 30}, {65536, 11, 1, 60}},
	}
	for at := range 5 {
		files["large"] = append(files["large"], piece{oddMiB, 0, 1, at})
	}
	for i := range spreadFiles {
		files[fmt.Sprint("spread/", i)] = []piece{{spreadBytes, i, 1, 0}}
	}
	return files
}()

// writeTree overwrites an earlier tree in place, so that a copy which shares its blocks changes too. $1 names a
// file that only this tree has. Each spread file first reserves its share of the volume, which pushes the next one along.
// That is left to two filesystems, since on others reserving means writing.
var writeTree = func() string {
	script := fmt.Sprintf(`whole=$(grep -E " / $PWD .* - (xfs|ext4) /dev/" /proc/self/mountinfo || true)
mkdir -p %[1]s; cd %[1]s; mkdir -p spread shared closed/deep/down nothing; rm -f only-* given-away; : >"$1"
if [ -n "$whole" ] && [ ! -e spread/0 ]; then
	share=$(( $(stat -f -c '%%a * %%S' .) * 9 / 10 / %[2]d ))
	for i in $(seq 0 %[3]d); do fallocate -l $share spread/$i 2>/dev/null || break; done
	for file in spread/*; do [ ! -e "$file" ] || truncate -s %[4]d "$file"; done
fi
put() { dd if=/dev/shm/sent of="$1" bs=$2 skip=$3 count=$4 seek=$5 conv=notrunc status=none; }
try() { what=$1; shift; "$@" 2>/dev/null || echo "omitted $what"; }
`, TreeFolder, spreadFiles, spreadFiles-1, spreadBytes)
	for _, name := range slices.Sorted(maps.Keys(treeFiles)) {
		for _, p := range treeFiles[name] {
			script += fmt.Sprintf("put '%s' %d %d %d %d\n", name, p.unit, p.from, p.count, p.at)
		}
	}
	return script + `modes() { chmod 600 private && chmod 751 program && chmod 644 given-away && chmod 700 closed && chmod 1777 shared; }
links() { ln -s closed/deep/down/nested link && ln -s closed/deep link-to-folder && ln -s /no/such/file dangling; }
try modes modes
[ -L link ] || try "symbolic links" links
[ -e hard-link ] || try "hard links" ln private hard-link
chown 1234:5678 given-away 2>/dev/null || true
find . ! -type l -print0 | xargs -0 sync ..
cd ..
`
}()

const writePieces = `device=$1; shift; from=0
for at; do dd if=/dev/shm/sent of="$device" bs=131072 skip=$from count=1 seek=$at conv=notrunc,fsync status=none; from=$((from + 1)); done
`

// file has the size and the checksum of what the pieces make of the data. It holds none of that in memory, where many specs at once would add up.
func (d Data) file(pieces ...piece) (size int64, checksum string) {
	sum, hole := md5.New(), make([]byte, 4096) //nolint:gosec // See listTree.
	for _, p := range pieces {
		for start := int64(p.at * p.unit); size < start; {
			written, _ := sum.Write(hole[:min(int64(len(hole)), start-size)])
			size += int64(written)
		}
		written, _ := sum.Write(d[p.from*p.unit : (p.from+p.count)*p.unit])
		size += int64(written)
	}
	return size, hex.EncodeToString(sum.Sum(nil))
}

// WriteTree writes and syncs a new tree, over the last one if there is one. Contents are known from the seed.
// Owners, modes and links are as the pod then sees them, since CSI promises none.
func (p *Pod) WriteTree(ctx context.Context) (Tree, error) {
	if p.Block {
		return p.writeOnDevice(ctx)
	}
	data := p.w.NextData()
	own := "only-" + string(data.Checksum()[:8])
	printed, err := p.sendFor(ctx, "writing a tree of files", data, writeTree+listTree, own)
	if err != nil {
		return Tree{}, err
	}
	seen := parseListing(printed)
	tree := Tree{entries: maps.Clone(seen)}
	for line := range strings.Lines(printed) {
		if what, omitted := strings.CutPrefix(line, "omitted "); omitted {
			tree.Omitted = append(tree.Omitted, strings.TrimSpace(what))
		}
	}
	files := maps.Clone(treeFiles)
	if files[own] = nil; !slices.Contains(tree.Omitted, "hard links") {
		files["hard-link"] = files["private"]
	}
	for name, pieces := range files {
		file := seen[name]
		file.kind = plainFile
		file.size, file.content = data.file(pieces...)
		tree.entries[name] = file
	}
	return tree, tree.readBack(seen)
}

func (p *Pod) writeOnDevice(ctx context.Context) (Tree, error) {
	size, err := p.DeviceSize(ctx)
	if err != nil {
		return Tree{}, err
	}
	data, tree := p.w.NextData(), Tree{entries: map[string]entry{}}
	for i := range spreadFiles {
		at := strconv.FormatInt((size/spreadBytes-1)*int64(i)/(spreadFiles-1), 10)
		tree.offsets = append(tree.offsets, at)
		_, checksum := data.file(piece{spreadBytes, i, 1, 0})
		tree.entries[at] = entry{kind: devicePiece, content: checksum}
	}
	printed, err := p.sendFor(ctx, "writing along the raw device", data, isDevice+writePieces+listPieces, append([]string{p.Device}, tree.offsets...)...)
	if err != nil {
		return tree, err
	}
	return tree, tree.readBack(parseListing(printed))
}

func (t Tree) readBack(seen map[string]entry) error {
	if found := t.compare(seen, nil); len(found.Differences) > 0 {
		return errors.New("what the pod has just written and synced reads back otherwise:\n" + found.String())
	}
	return nil
}
