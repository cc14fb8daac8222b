// Package record keeps a node's calls, within a bound, in memory and in files that outlast a reboot.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/claimcheck/claimcheck/internal/tap"
)

// Bound is the most that a record holds, in bytes. When it is full, its older half goes.
const Bound = 32 << 20

const fileFormat = "calls-%09d.jsonl"

// Record is safe for concurrent use.
type Record struct {
	dir  string
	half int

	mu           sync.Mutex
	older, newer []tap.Call
	open         map[*tap.Call]bool
	// file has the newer half, which is the generation'th, and size bytes long.
	file             *os.File
	generation, size int
}

// Open reads what an earlier process has left in the folder.
func Open(dir string, bound int) (*Record, error) {
	r := &Record{dir: dir, half: bound / 2, open: map[*tap.Call]bool{}}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if _, err := fmt.Sscanf(file.Name(), fileFormat, &r.generation); err != nil {
			continue
		}
		text, err := os.ReadFile(r.path(r.generation))
		if err != nil {
			return nil, err
		}
		r.older, r.newer, r.size = r.newer, nil, len(text)
		for line := range bytes.Lines(text) {
			// What does not decode was torn when the node stopped.
			var call tap.Call
			if json.Unmarshal(line, &call) == nil {
				r.newer = append(r.newer, call)
			}
		}
	}
	return r, r.openFile()
}

func (r *Record) path(generation int) string {
	return filepath.Join(r.dir, fmt.Sprintf(fileFormat, generation))
}

func (r *Record) openFile() (err error) {
	r.file, err = os.OpenFile(r.path(r.generation), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return err
}

// Close ends the writing.
func (r *Record) Close() error { return r.file.Close() }

// Begin shows a call as open, until end is given what became of it.
func (r *Record) Begin(call tap.Call) (end func(tap.Call)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[&call] = true
	return func(ended tap.Call) {
		line, err := json.Marshal(ended)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, &call)
		// The call has had its effect, so a full disk must not turn it into a failure.
		if err := errors.Join(err, r.add(ended, line)); err != nil {
			slog.Error("saving a call", "method", ended.FullMethod, "error", err)
		}
	}
}

func (r *Record) add(call tap.Call, line []byte) (err error) {
	if r.size+len(line)+1 > r.half {
		r.older, r.newer, r.size = r.newer, nil, 0
		r.generation++
		err = errors.Join(r.file.Close(), os.RemoveAll(r.path(r.generation-2)), r.openFile())
	}
	r.newer, r.size = append(r.newer, call), r.size+len(line)+1
	// The newline leads, so that a torn line cannot spoil the next.
	_, writeErr := r.file.Write(append([]byte{'\n'}, line...))
	return errors.Join(err, writeErr)
}

// Find answers a query, open calls included.
func (r *Record) Find(query tap.Query) (page tap.Page) {
	r.mu.Lock()
	// Both halves only grow at their ends, so they can be searched without holding up a call.
	halves := [][]tap.Call{r.older, r.newer, nil}
	for call := range r.open {
		open := *call
		open.Took = time.Since(open.Began)
		halves[2] = append(halves[2], open)
	}
	if r.generation > 1 && len(r.older) > 0 {
		page.CompleteSince = r.older[0].Began.Add(r.older[0].Took)
	}
	r.mu.Unlock()

	for _, half := range halves {
		for _, call := range half {
			if !call.Began.Before(query.Since) && query.Include(call) {
				page.Calls = append(page.Calls, call)
			}
		}
	}
	slices.SortStableFunc(page.Calls, func(a, b tap.Call) int { return a.Began.Compare(b.Began) })
	return page
}
