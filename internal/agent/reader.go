package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/redact"
)

const (
	maxActivity = 60
	maxMessage  = 600
	// maxTracked bounds every collection that grows with the stream.
	maxTracked = 256
	// longWait is the longest pause for a rate limit that we leave to the CLI.
	longWait = 15 * time.Second
)

// A format is one CLI's stream. Its methods run under the reader's lock.
type format interface {
	event(line []byte)
	// outcome gives the usage, and the fault that ended the session, if any.
	outcome(exit int, stderr string) (Outcome, fault)
}

// A fault is a Failure with its explanation.
type fault struct {
	kind            Failure
	message, remedy string
	retryAfter      time.Duration
}

// reader is what the formats share.
type reader struct {
	name    string
	launch  Launch
	started time.Time
	format  format
	doomed  chan struct{}

	mu       sync.Mutex
	lines    lines
	activity string
	session  string
	said     string
	cause    fault // why doomed was closed
	work     work
}

func newReader(name string, l Launch, f format) *reader {
	return &reader{
		name: name, launch: l, started: time.Now(), format: f,
		doomed: make(chan struct{}), lines: lines{emit: f.event},
	}
}

func (r *reader) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lines.Write(p)
}

func (r *reader) Activity() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.activity
}

func (r *reader) Doomed() <-chan struct{} { return r.doomed }

func (r *reader) Finish(exit int, stderrTail string) Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines.flush()
	out, f := r.format.outcome(exit, stderrTail)
	// The caller's signal is not the cause. A session that outlived a passing
	// refusal and ran to its end has not failed.
	if r.cause.kind == Permission || r.cause.kind != "" && f.kind == Crashed {
		f = r.cause
	}
	if f.kind == "" && r.couldNotEdit() {
		f = r.notPermitted("every edit was refused, the first to " + r.work.firstRefused)
	}
	out.Session, out.Said = cut(r.session, maxMessage), cut(r.said, maxString)
	out.Failure, out.Message, out.Remedy = f.kind, oneLine(redact.Values(f.message, r.launch.Env), maxMessage), f.remedy
	out.RetryAfter = max(f.retryAfter, 0)
	return out
}

func (r *reader) doom(f fault) {
	if r.cause.kind == "" {
		r.cause = f
		close(r.doomed)
	}
}

func (r *reader) doing(verb, object string) {
	r.activity = oneLine(redact.Values(verb+" "+object, r.launch.Env), maxActivity)
}

// short gives a path relative to the working directory, where it lies in it.
func (r *reader) short(path string) string {
	if rel, err := filepath.Rel(r.launch.Dir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

func (r *reader) loginFailed(detail, remedy string) fault {
	return fault{kind: Login, message: r.name + "'s login was refused: " + detail, remedy: remedy}
}

func (r *reader) outOfCredit(detail string) fault {
	return fault{
		kind: Login, message: r.name + "'s account cannot be billed: " + detail,
		remedy: "Add credit to the account, or use another login.",
	}
}

func (r *reader) rateLimited(detail string, wait time.Duration) fault {
	return fault{
		kind: RateLimit, message: r.name + " is rate limited: " + detail, retryAfter: wait,
		remedy: "Wait for the limit to reset, or choose another --model or --agent.",
	}
}

func (r *reader) notPermitted(detail string) fault {
	return fault{
		kind: Permission, message: r.name + " is not permitted to work: " + detail,
		remedy: fmt.Sprintf("Allow edits and commands in %s's own settings or your organisation's, or choose another --agent.", r.name),
	}
}

func (r *reader) crashed(detail string) fault {
	return fault{
		kind: Crashed, message: r.name + " failed: " + detail,
		remedy: fmt.Sprintf("Check that `%s` works in this project, and that it is up to date.", r.name),
	}
}

// endedEarly is the fault of a process that left no result, or contradicted it.
func (r *reader) endedEarly(exit int, stderr string) fault {
	detail := fmt.Sprintf("it ended with status %d before completing its session", exit)
	if stderr = strings.TrimSpace(stderr); stderr != "" {
		detail += ": " + stderr[max(0, len(stderr)-maxMessage*2/3):]
	}
	return r.crashed(detail)
}

// cut keeps at most limit bytes, of whole characters.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return strings.Clone(text[:limit])
}

// oneLine makes an agent's text safe to print on a line of a terminal.
func oneLine(text string, limit int) string {
	words := strings.FieldsFunc(cut(text, 4*limit), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	text = strings.ToValidUTF8(strings.Join(words, " "), "?")
	if len(text) > limit {
		return cut(text, limit-3) + "..."
	}
	return text
}

// names is a small sorted set, such as the models that ran.
type names []string

func (n *names) add(name string) {
	name = oneLine(name, 200)
	if i, found := slices.BinarySearch(*n, name); !found && name != "" && len(*n) < maxTracked {
		*n = slices.Insert(*n, i, name)
	}
}

func (n names) String() string { return strings.Join(n, ",") }

// recent remembers the latest ids.
type recent []string

// first reports whether id is new.
func (r *recent) first(id string) bool {
	if id = cut(id, maxMessage); slices.Contains(*r, id) {
		return false
	}
	*r = append((*r)[max(0, len(*r)-maxTracked):], id)
	return true
}

var retryPhrase = match.Regexp(`(?i)(?:retry|retrying|try again|reset) (?:in|after) ((?:[\d.]+(?:ms|h|m|s))+)`)

// retryIn finds a wait such as "Please retry in 1m30s" in a provider's error.
func retryIn(message string) time.Duration {
	m := retryPhrase.Groups(message)
	if m == nil {
		return 0
	}
	wait, _ := time.ParseDuration(m[1]) // 0 if malformed, which is "not said"
	return wait
}
