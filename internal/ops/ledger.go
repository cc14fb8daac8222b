package ops

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	recordBytes = 512
	recordPause = 500 * time.Millisecond
	// firstRecordOnDevice lies behind a tree's first piece.
	firstRecordOnDevice = spreadBytes / recordBytes
)

// The writer notes each record that fsync has acknowledged in the pod's memory, where the volume cannot change it.
// Its clock is the kernel's, which all nodes of a kind cluster share.
const (
	startWriter = `rm -f /dev/shm/stop /dev/shm/stopped; touch /dev/shm/acknowledged
( set +e; n=$4
until [ -e /dev/shm/stop ]; do
	if printf '%-511s\n' "$3 $n" | dd of="$1" bs=512 seek=$(($2 + n)) conv=notrunc,fsync status=none 2>/dev/shm/error; then
		read -r now _ </proc/uptime; echo "$n $now"; n=$((n + 1))
	else echo "failed $(head -n 1 /dev/shm/error)"; fi >>/dev/shm/acknowledged
	sleep $5
done; touch /dev/shm/stopped ) </dev/null >/dev/null 2>&1 &`
	stopWriter   = `touch /dev/shm/stop; until [ -e /dev/shm/stopped ]; do sleep 0.1; done; `
	listProgress = `cat /dev/shm/acknowledged 2>/dev/null || true`
	listRecords  = `[ ! -e "$1" ] || uncached "$1" count="$2" | tr -cs 'a-z0-9\n' ' ' | grep -o "$3 [0-9]*" || true`
)

// Ledger is a series of numbered, synced records that one pod after another keeps in a volume.
type Ledger struct {
	w   *Workspace
	tag string
	// acknowledged has the time of each record, by its number. Those before audited have been through an audit.
	acknowledged []time.Duration
	audited      int
	failure      string
}

// Audit is what has become of a ledger since the last one.
type Audit struct {
	// Records have been acknowledged in all, and Lost are the numbers of those that the volume lacks.
	Records int
	Lost    []int
	// Stall is the longest time for which no record could be written.
	Stall time.Duration
	// Failure is the error of a write, if one has failed.
	Failure string
}

// NewLedger writes nothing yet.
func (w *Workspace) NewLedger() *Ledger {
	return &Ledger{w: w, tag: "record" + string(w.NextData().Checksum()[:12])}
}

func placeOfRecords(p *Pod) (path string, first int) {
	if p.Block {
		return p.Device, firstRecordOnDevice
	}
	return "records", 0
}

// Start has a pod go on with the records in the background. It follows Stop, or the end of the writer's container.
func (l *Ledger) Start(ctx context.Context, p *Pod) error {
	if err := l.follow(ctx, p, listProgress); err != nil {
		return err
	}
	path, first := placeOfRecords(p)
	_, err := p.run(ctx, "starting a writer", nil, startWriter, path, strconv.Itoa(first), l.tag, strconv.Itoa(len(l.acknowledged)), fmt.Sprint(recordPause.Seconds()))
	return err
}

// Stop ends the pod's writer, as an application ends when its pod is evicted.
func (l *Ledger) Stop(ctx context.Context, p *Pod) error {
	return l.follow(ctx, p, stopWriter+listProgress)
}

// Rest follows Stop. The time until the next record then counts as no stall.
func (l *Ledger) Rest() { l.audited = len(l.acknowledged) + 1 }

func (l *Ledger) follow(ctx context.Context, p *Pod, script string) error {
	printed, err := p.run(ctx, "asking the writer", nil, script)
	l.take(printed)
	return err
}

// take may be given the same lines again, and a last one that is cut short.
func (l *Ledger) take(progress string) {
	for line := range strings.SplitSeq(progress, "\n") {
		number, rest, _ := strings.Cut(line, " ")
		_, hundredths, _ := strings.Cut(rest, ".")
		if at, err := time.ParseDuration(rest + "s"); number == "failed" {
			l.failure = line
		} else if err == nil && number == strconv.Itoa(len(l.acknowledged)) && len(hundredths) == 2 {
			l.acknowledged = append(l.acknowledged, at)
		}
	}
}

// Audit waits until the pod's writer has got one more record through, and then reads all of them back.
func (l *Ledger) Audit(ctx context.Context, p *Pod) (Audit, error) {
	if err := l.follow(ctx, p, listProgress); err != nil {
		return Audit{}, err
	}
	before := len(l.acknowledged)
	if _, err := await(ctx, l.w, func(ctx context.Context) (int, error) {
		err := l.follow(ctx, p, "sleep 0.3; "+listProgress)
		return len(l.acknowledged), err
	}, goal[int]{wanted: "pod " + p.Name + " to write and sync one more record",
		holds:    func(records int) bool { return records > before || l.failure != "" },
		describe: func(records int) string { return fmt.Sprintf("it is stuck after %d", records) }}); err != nil {
		return Audit{}, err
	}
	path, first := placeOfRecords(p)
	printed, err := p.run(ctx, "reading the records back", nil, listRecords, path, strconv.Itoa((first+len(l.acknowledged))*recordBytes/blockSize+1), l.tag)
	return l.audit(printed), err
}

func (l *Ledger) audit(found string) Audit {
	audit, present := Audit{Records: len(l.acknowledged), Failure: l.failure}, map[string]bool{}
	for line := range strings.SplitSeq(found, "\n") {
		present[line] = true
	}
	for number, at := range l.acknowledged {
		if !present[fmt.Sprint(l.tag, " ", number)] {
			audit.Lost = append(audit.Lost, number)
		}
		if number >= max(l.audited, 1) {
			audit.Stall = max(audit.Stall, at-l.acknowledged[number-1]-recordPause)
		}
	}
	l.audited = len(l.acknowledged)
	return audit
}
