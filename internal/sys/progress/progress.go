// Package progress tells the user what is going on: with a live status line on
// a terminal, and with a line now and then in a log.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

const (
	refresh = 500 * time.Millisecond
	// A CI log gets a sign of life after this much silence.
	heartbeat = 15 * time.Second
	eraseLine = "\r\x1b[K"
)

// Log writes progress. It is safe for concurrent use.
type Log struct {
	screen *screen
	prefix string
}

type screen struct {
	mu       sync.Mutex
	out      io.Writer
	relay    func(string) // if set, it gets each line instead
	width    func() int   // zero unless out is a terminal
	started  time.Time
	lastLine time.Time
	active   []*activity
	timer    *time.Timer
}

type activity struct {
	text  string
	since time.Time
}

// New returns a Log that writes to out.
func New(out io.Writer) Log {
	s := &screen{out: out, started: time.Now(), lastLine: time.Now(), width: func() int { return 0 }}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		s.width = func() int {
			width, _, _ := term.GetSize(int(file.Fd()))
			return width
		}
	}
	return Log{screen: s}
}

// Relay returns a Log that hands its lines on, for another to say.
func Relay(say func(string)) Log {
	log := New(io.Discard)
	log.screen.relay = say
	return log
}

// For returns a Log whose lines start with name.
func (l Log) For(name string) Log { return Log{screen: l.screen, prefix: name + " "} }

// Say writes a message, with its credentials masked.
func (l Log) Say(message string) { l.Announce(redact.Text(message)) }

// Announce writes a message that its author has masked, and of which no more may be hidden.
func (l Log) Announce(message string) {
	l.screen.mu.Lock()
	defer l.screen.mu.Unlock()
	l.screen.line(l.prefix + message)
}

// Step announces a piece of work, shows it while it lasts, and says how long it took.
func (l Log) Step(text string, work func() error) error {
	l.Say(text + " ...")
	started := time.Now()
	defer l.Show(text)()
	if err := work(); err != nil {
		return err
	}
	l.Say(fmt.Sprintf("%s: done in %s", text, time.Since(started).Round(time.Second)))
	return nil
}

// Show lists text among the things in progress until the returned function is called.
func (l Log) Show(text string) (done func()) {
	s := l.screen
	s.mu.Lock()
	defer s.mu.Unlock()
	shown := &activity{text: l.prefix + text, since: time.Now()}
	s.active = append(s.active, shown)
	if s.timer == nil {
		s.timer = time.AfterFunc(refresh, s.tick)
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.active = slices.DeleteFunc(s.active, func(a *activity) bool { return a == shown })
		if s.width() > 0 {
			s.write(eraseLine)
		}
	}
}

func (s *screen) tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.active) == 0 {
		s.timer = nil
		return
	}
	s.timer.Reset(refresh)
	if width := s.width(); width > 0 {
		status := []rune(Printable(s.status()))
		s.write(eraseLine + string(status[:min(len(status), width-1)]))
	} else if time.Since(s.lastLine) >= heartbeat {
		s.line(s.status())
	}
}

func (s *screen) status() string {
	var parts []string
	for _, a := range s.active {
		parts = append(parts, fmt.Sprintf("%s (%s)", a.text, time.Since(a.since).Round(time.Second)))
	}
	return "in progress: " + strings.Join(parts, ", ")
}

func (s *screen) line(text string) {
	if s.width() > 0 {
		s.write(eraseLine)
	}
	s.lastLine = time.Now()
	if s.relay != nil {
		s.relay(text)
		return
	}
	elapsed := int(time.Since(s.started).Seconds())
	s.write(fmt.Sprintf("[%2d:%02d] %s\n", elapsed/60, elapsed%60, Printable(text)))
}

// write ignores errors: a closed stderr must not stop a run from cleaning up.
func (s *screen) write(text string) { _, _ = io.WriteString(s.out, text) }

// Printable replaces control characters, so that text from a cluster cannot steer a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
