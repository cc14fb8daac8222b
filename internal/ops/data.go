package ops

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// prelude comes before each script. With its umask, the recycler can remove the files even where root is squashed.
// uncached reads past the page cache, which could hide damage below it, wherever the filesystem allows.
const prelude = `set -eu -o pipefail; umask 0; cd "$0"
uncached() {
	file=$1; shift
	if dd if="$file" iflag=direct count=0 2>/dev/null; then set -- "$@" iflag=direct; fi
	dd if="$file" bs=1M status=none "$@"
}
`

const (
	// isDevice keeps dd from making a plain file where the device is missing.
	isDevice = `[ -b "$1" ] || { echo "$1 is no block device" >&2; exit 1; }; `
	// receive lets the data be written in one piece. From a pipe it would be a thousand, each of them a round trip to an NFS server.
	receive        = `cat >/dev/shm/sent; sha256sum </dev/shm/sent; `
	blockSize      = 1 << 20
	commandTimeout = 2 * time.Minute
)

var printedChecksum = regexp.MustCompile(`^[0-9a-f]{64}\b`)

// Checksum is the SHA-256 of some data.
type Checksum string

// Data is a MiB of bytes that look random, and that follow from a workspace's seed.
type Data []byte

// NextData differs from all that came before it.
func (w *Workspace) NextData() Data {
	data := make(Data, blockSize)
	_, _ = w.data.Read(data)
	return data
}

// Checksum is what a pod has to read back.
func (d Data) Checksum() Checksum { return Checksum(fmt.Sprintf("%x", sha256.Sum256(d))) }

// Shell runs a fixed script in the volume's folder, and returns its output. What varies goes in as arguments, and so stays text.
func (p *Pod) Shell(ctx context.Context, script string, arguments ...string) (string, error) {
	return p.run(ctx, quoted(script, arguments), nil, script, arguments...)
}

func quoted(script string, arguments []string) string {
	return fmt.Sprintf("`%s` with the arguments %q", script, arguments)
}

// run says what it was doing if the script fails.
func (p *Pod) run(ctx context.Context, doing string, input []byte, script string, arguments ...string) (string, error) {
	ctx, cancel := poll.Within(ctx, p.w.Cluster.Scale.Of(commandTimeout))
	defer cancel()
	printed, err := p.w.shells.Exec(ctx, p.w.Client, kube.PodID{Namespace: p.w.Space.Name, Name: p.Name, UID: p.UID}, input, append([]string{"sh", "-c", prelude + script, p.Dir}, arguments...)...)
	if err != nil {
		return "", fmt.Errorf("in pod %s, %s: %w", p.Name, doing, err)
	}
	return printed, nil
}

// checksum refuses empty output, which would otherwise equal other empty output.
func checksum(printed string, err error) (Checksum, error) {
	sum := printedChecksum.FindString(printed)
	if err == nil && sum == "" {
		err = fmt.Errorf("the pod printed no checksum, but %q", printed)
	}
	return Checksum(sum), err
}

func (p *Pod) send(ctx context.Context, data Data, script string, arguments ...string) error {
	_, err := p.sendFor(ctx, quoted(script, arguments), data, script, arguments...)
	return err
}

// sendFor gives a script the data as /dev/shm/sent, and returns what it prints.
func (p *Pod) sendFor(ctx context.Context, doing string, data Data, script string, arguments ...string) (string, error) {
	printed, err := p.run(ctx, doing, data, receive+script, arguments...)
	received, err := checksum(printed, err)
	if err == nil && received != data.Checksum() {
		return "", Stopped("the data was damaged on its way to pod " + p.Name)
	}
	return printed, err
}

// Write writes and syncs a file, with the folders above it.
func (p *Pod) Write(ctx context.Context, file string, data Data) error {
	return p.send(ctx, data, `mkdir -p "$(dirname "$1")"; dd if=/dev/shm/sent of="$1" bs=1M conv=fsync status=none`, file)
}

// Read returns a file's checksum.
func (p *Pod) Read(ctx context.Context, file string) (Checksum, error) {
	return checksum(p.Shell(ctx, `uncached "$1" | sha256sum`, file))
}

// WriteAt writes and syncs on the raw device, that many MiB from its start.
func (p *Pod) WriteAt(ctx context.Context, mib int64, data Data) error {
	return p.send(ctx, data, isDevice+`dd if=/dev/shm/sent of="$1" bs=1M seek="$2" conv=notrunc,fsync status=none`, p.Device, strconv.FormatInt(mib, 10))
}

// ReadAt returns the checksum of one MiB of the raw device.
func (p *Pod) ReadAt(ctx context.Context, mib int64) (Checksum, error) {
	return checksum(p.Shell(ctx, isDevice+`uncached "$1" skip="$2" count=1 | sha256sum`, p.Device, strconv.FormatInt(mib, 10)))
}
