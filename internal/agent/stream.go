package agent

import (
	"path/filepath"
	"sync"
	"time"

	"loopproof/internal/sys/redact"
)

const (
	maxActivity = 60
	maxMessage  = 600
	// maxTracked bounds every collection that grows with the stream.
	maxTracked = 256
)

// A Format understands one CLI's lines of JSON. Its Stream calls one method at a time.
type Format interface {
	// Line takes one line of stdout, which need not be valid JSON.
	Line(line []byte)
	// End gives the usage, and the problem that ended the session, if any.
	End(exit int, stderr string) (Outcome, Problem)
}

// A Stream is the Reader of a CLI that prints lines of JSON. The CLI's Format
// embeds it, and records in it what the lines say. Only Write, Activity, Doomed,
// Finish and Locked may be called from outside the Format's methods.
type Stream struct {
	Launch  Launch
	Started time.Time
	// Session is the CLI's id for the session, and Said the agent's latest message.
	Session, Said string
	// Edited and RanCommand tell whether an edit, and a shell command, has succeeded.
	Edited, RanCommand bool

	name   string
	format Format
	doomed chan struct{}

	mu           sync.Mutex
	lines        lineSplitter
	activity     string
	doomedBy     Problem
	refusedEdits int
	firstRefused string
}

// NewStream starts to follow a session. Its messages call the agent by name.
func NewStream(name string, l Launch, f Format) *Stream {
	return &Stream{
		Launch: l, Started: time.Now(), name: name, format: f,
		doomed: make(chan struct{}), lines: lineSplitter{emit: f.Line},
	}
}

func (s *Stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lines.Write(p)
}

// Activity implements Reader.
func (s *Stream) Activity() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.activity
}

// Doomed implements Reader.
func (s *Stream) Doomed() <-chan struct{} { return s.doomed }

// Finish implements Reader.
func (s *Stream) Finish(exit int, stderrTail string) Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines.flush()
	out, p := s.format.End(exit, stderrTail)
	// The caller ends a doomed session with a signal, which looks like a crash,
	// so the reason for the doom is reported instead. If the session got past a
	// refused login or a rate limit before the signal came, it has not failed.
	signalled := s.DoomedBy() != "" && p.Kind == Crashed
	if signalled || s.DoomedBy() == Permission {
		p = s.doomedBy
	}
	if p.Kind == "" && s.couldNotEdit() {
		p = s.NotPermitted("every edit was refused, the first to " + s.firstRefused)
	}
	if out.Session, out.Said = cut(s.Session, maxMessage), s.Said; len(s.Said) > MaxText {
		out.Said = redactedHead(s.Said, MaxText)
	}
	out.Failure, out.Message, out.Remedy = p.Kind, oneLine(redact.Text(p.Message), maxMessage), p.Remedy
	out.RetryAfter = max(p.RetryAfter, 0)
	return out
}

// Locked runs update as if it were one of the Format's methods. It is for a
// Format that follows a second source, such as a log, on its own goroutine.
func (s *Stream) Locked(update func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update()
}

// Doom asks the caller to end the session. Only the first problem counts.
func (s *Stream) Doom(p Problem) {
	if s.doomedBy.Kind == "" {
		s.doomedBy = p
		close(s.doomed)
	}
}

// DoomedBy is the kind of problem that Doom was given, or "".
func (s *Stream) DoomedBy() Failure { return s.doomedBy.Kind }

// DoomedByRefusal reports whether the provider's refusals doomed the session.
// A refused request is not billed.
func (s *Stream) DoomedByRefusal() bool { return s.DoomedBy() == Login || s.DoomedBy() == RateLimit }

// SetActivity records what the agent is doing, such as "Edit" and "parse.go".
func (s *Stream) SetActivity(verb, object string) {
	s.activity = oneLine(redact.Text(verb+" "+object), maxActivity)
}

// Relative shortens a path that lies in the working directory.
func (s *Stream) Relative(path string) string {
	if rel, err := filepath.Rel(s.Launch.Dir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}
