package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/report"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
)

// ledger owns the report folder, and saves results.json after each change.
type ledger struct {
	dir  string
	lock *flock.Flock

	mu   sync.Mutex
	file results.File
	// save is called after each change.
	save func(results.File)
}

// CheckReportDir says whether a job may replace the report in dir.
func CheckReportDir(dir string) error {
	if err := report.CheckFolder(dir); err != nil {
		return fmt.Errorf("%w\nIt is left alone; remove it, or choose another --report-dir", err)
	}
	return nil
}

// SetAsideReport keeps an earlier report from being taken for that of a job whose cluster or engine is away.
// After a mistake of the user's it does nothing, nor while another run writes to dir.
func SetAsideReport(dir string, cause error) error {
	if !errors.As(cause, new(kube.UnusableError)) && !errors.Is(cause, engine.ErrSilent) && !errors.Is(cause, driverconfig.ErrListing) {
		return nil
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if locked, _ := lock.TryLock(); !locked {
		return nil
	}
	aside, err := report.SetAside(dir)
	if aside != "" {
		err = errors.Join(err, fmt.Errorf("the earlier run's results are now in %s", aside))
	}
	return errors.Join(err, lock.Unlock())
}

func openLedger(dir string, planned results.File, resume bool) (_ *ledger, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot make the report folder; choose another with --report-dir: %w", err)
	}
	l := &ledger{dir: dir, file: planned, lock: flock.New(dir, flock.SetFlag(os.O_RDONLY))}
	// A failed save is ignored: the next one has all that it had, and close reports the last.
	l.save = func(file results.File) { _ = results.Save(dir, file) }
	if locked, err := l.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another run is writing to %s; choose another folder with --report-dir", dir)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, l.lock.Unlock())
		}
	}()

	if err := CheckReportDir(dir); err != nil {
		return nil, err
	}
	earlier, err := results.Load(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case resume:
		if l.file, err = resumed(earlier, planned); err != nil {
			return nil, fmt.Errorf("cannot resume %s: %w. Run without --resume to start again", dir, err)
		}
	default:
		removeEvidence(dir, earlier)
	}
	// All formats, so that none of an earlier run's can be taken for this one's.
	return l, report.Write(dir, l.file)
}

// removeEvidence removes the files that an earlier report lists, and nothing else.
func removeEvidence(dir string, earlier results.File) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer func() { _ = root.Close() }()
	for _, run := range earlier.Runs {
		for _, spec := range run.Specs {
			for _, evidence := range spec.Evidence {
				// Removing a folder fails unless it is empty, which ends the climb.
				for path := filepath.FromSlash(evidence.Path); path != "." && root.Remove(path) == nil; {
					path = filepath.Dir(path)
				}
			}
		}
	}
}

// resumed keeps each result that a spec reached, failures too, and plans the rest again.
func resumed(earlier, planned results.File) (results.File, error) {
	if !slices.EqualFunc(earlier.Runs, planned.Runs, func(a, b results.Run) bool {
		return a.Fingerprint == b.Fingerprint && len(a.Specs) == len(b.Specs)
	}) {
		return planned, errors.New("its results come from another claimcheck binary, driver or plan")
	}
	for i, run := range earlier.Runs {
		var keptErrors []string
		for s, spec := range run.Specs {
			// A spec whose rounds were cut short starts again, but what it left in one of them still counts.
			counts := spec.Outcome.Executed() || run.Repeat > 1 && spec.Attempts > 0
			for _, text := range run.Errors {
				if counts && strings.HasPrefix(text, leftoversPrefix(spec.ID)) {
					keptErrors = append(keptErrors, text)
				}
			}
			if !spec.Outcome.Executed() {
				run.Specs[s] = planned.Runs[i].Specs[s]
			}
		}
		run.Errors, run.Unavailable, run.AllowUnavailable = keptErrors, "", false
		planned.Runs[i] = run
	}
	return planned, nil
}

func leftoversPrefix(id string) string { return id + " did not clean up: " }

// entry is one version's part of the ledger.
type entry struct {
	ledger *ledger
	index  int
	// zero, if set, is when the run would have begun had it never been stopped. Each change then counts its seconds, so a kill loses few.
	zero time.Time
}

func (l *ledger) entry(index int) entry { return entry{ledger: l, index: index} }

func (e entry) read() results.Run {
	e.ledger.mu.Lock()
	defer e.ledger.mu.Unlock()
	run := e.ledger.file.Runs[e.index]
	run.Specs = slices.Clone(run.Specs)
	return run
}

func (e entry) update(change func(*results.Run)) {
	e.ledger.mu.Lock()
	defer e.ledger.mu.Unlock()
	run := &e.ledger.file.Runs[e.index]
	if change(run); !e.zero.IsZero() {
		run.Seconds = time.Since(e.zero).Round(time.Second).Seconds()
	}
	e.ledger.save(e.ledger.file)
}

func (l *ledger) close() (results.File, error) {
	return l.file, errors.Join(report.Write(l.dir, l.file), l.lock.Unlock())
}
