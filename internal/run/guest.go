package run

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
)

const orderFile = "order.json"

// order is one column of a job, as a VM's guest is given it.
type order struct {
	Job  Job
	Node images.Node
	// Run has what an earlier attempt has finished.
	Run    results.Run
	Parcel json.RawMessage
}

// message is one of the things that a guest tells its host.
type message struct {
	// Line is progress.
	Line string `json:",omitempty"`
	// Path and Content are a file of evidence, which comes before the results that name it.
	Path    string       `json:",omitempty"`
	Content []byte       `json:",omitempty"`
	Run     *results.Run `json:",omitempty"`
	Done    bool         `json:",omitempty"`
}

// sender writes a guest's messages. A failed write needs no handling, since only the host could hear of it.
type sender struct {
	mu   sync.Mutex
	port *json.Encoder
	// sent has the size and time of each file of evidence that has been sent from dir.
	dir  string
	sent map[string]string
}

func (s *sender) send(m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.port.Encode(m)
}

func (s *sender) sendResults(file results.File) {
	folder := os.DirFS(s.dir)
	_ = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if stamp := fmt.Sprint(info.Size(), info.ModTime()); s.sent[path] != stamp {
			content, _ := fs.ReadFile(folder, path)
			s.sent[path] = stamp
			s.send(message{Path: path, Content: content})
		}
		return nil
	})
	s.send(message{Run: &file.Runs[0]})
}

// ServeGuest carries out the order in the working folder, in a VM. It returns when the host has closed the port.
func ServeGuest(ctx context.Context, port io.ReadWriter, unpack provider.Unpack) error {
	c, err := readOrder(unpack)
	if err != nil {
		return err
	}
	out := &sender{port: json.NewEncoder(port), dir: c.job.ReportDir, sent: map[string]string{}}
	c.entry.ledger.save = out.sendResults
	c.log = progress.Relay(func(line string) { out.send(message{Line: line}) })
	go func() {
		c.runGroups(ctx)
		out.send(message{Done: true})
	}()
	_, err = io.Copy(io.Discard, port)
	return err
}

func readOrder(unpack provider.Unpack) (column, error) {
	var o order
	text, err := os.ReadFile(orderFile)
	if err != nil {
		return column{}, err
	}
	if err := json.Unmarshal(text, &o); err != nil {
		return column{}, err
	}
	here, err := os.Getwd()
	if err != nil {
		return column{}, err
	}
	o.Job.Executable, o.Job.ReportDir = filepath.Join(here, vm.Program), filepath.Join(here, "report")
	o.Job.Specs = o.Job.Command.specs()
	o.Job.Clusters, err = unpack(o.Job.Settings, o.Parcel, o.Job.Executable)
	book := &ledger{file: results.File{Runs: []results.Run{o.Run}}}
	return column{job: o.Job, node: o.Node, entry: book.entry(0)}, err
}
