package agent

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/sys/match"
)

type geminiEvent struct {
	Type, Role, Content, Status, Message, Severity string

	Session    string `json:"session_id"`
	Tool       string `json:"tool_name"`
	ToolID     string `json:"tool_id"`
	Parameters struct {
		Command, Pattern string
		File             string `json:"file_path"`
	}
	Error struct{ Type, Message string }
	Stats *struct {
		// Total is the only count that includes thinking.
		Total  *count `json:"total_tokens"`
		Models map[string]struct {
			Total int64 `json:"total_tokens"`
		}
	}
}

type geminiStream struct {
	*reader
	pending calls
	// spoken is the text since the last tool call.
	spoken    []byte
	result    *geminiEvent
	lastError string
	// unseen holds the images that the model has yet to read.
	unseen   []string
	watching bool
	finished chan struct{}
	finish   func()
}

func (g gemini) NewReader(l Launch) Reader {
	s := &geminiStream{pending: calls{}, finished: make(chan struct{})}
	s.finish = sync.OnceFunc(func() { close(s.finished) })
	for i := range l.Images {
		s.unseen = append(s.unseen, l.imagePath(i))
	}
	s.reader = newReader(g.Name(), l, s)
	return s
}

var geminiVerbs = map[string]string{
	"run_shell_command": "Bash", "write_file": "Write", "replace": "Edit", "read_file": "Read", "grep_search": "Grep", "glob": "Glob",
}

func (s *geminiStream) event(line []byte) {
	var e geminiEvent
	decode(line, &e)
	switch e.Type {
	case "init":
		s.session = e.Session
		if !s.watching && s.launch.Temp != "" {
			s.watching = true
			go s.watchLog()
		}
	case "message":
		if e.Role == "assistant" && len(s.spoken) < maxString {
			s.spoken = append(s.spoken, e.Content...)
		}
	case "tool_use":
		s.spoken = s.spoken[:0]
		p := e.Parameters
		s.doing(cmp.Or(geminiVerbs[e.Tool], e.Tool), cmp.Or(s.short(p.File), p.Command, p.Pattern))
		s.pending.put(e.ToolID, call{
			edit: e.Tool == "write_file" || e.Tool == "replace", shell: e.Tool == "run_shell_command",
			read: e.Tool == "read_file", path: p.File,
		})
	case "tool_result":
		s.returned(s.pending.take(e.ToolID), e)
	case "error":
		s.lastError = e.Message
	case "result":
		s.result = &e
	}
}

func (s *geminiStream) returned(c call, e geminiEvent) {
	if e.Status != "success" {
		if c.edit && slices.Contains([]string{"tool_not_registered", "policy_violation", "permission_denied"}, e.Error.Type) {
			s.editRefused(c.path)
		}
		return
	}
	s.work.succeeded(c)
	if c.read {
		s.unseen = slices.DeleteFunc(s.unseen, func(image string) bool {
			return image == filepath.Clean(c.path) || image == filepath.Join(s.launch.Dir, c.path)
		})
	}
}

// watchLog follows the debug log until Finish. Gemini CLI retries a rate limit
// for four minutes, and says nothing of it on stdout.
func (s *geminiStream) watchLog() {
	file, err := os.OpenFile(s.launch.geminiLog(), os.O_RDWR, 0)
	if err != nil {
		return // the limit still shows, when the retries end
	}
	defer file.Close()
	log := lines{emit: s.logged}
	for {
		if _, err := io.Copy(&log, file); err != nil {
			return
		}
		// The log repeats the whole conversation at each tool call, so it would fill the disk.
		if size, err := file.Seek(0, io.SeekCurrent); err == nil && size > maxLine && file.Truncate(0) == nil {
			if _, err := file.Seek(0, io.SeekStart); err != nil {
				return
			}
		}
		select {
		case <-s.finished:
			return
		case <-time.After(250 * time.Millisecond):
		}
	}
}

var geminiRetry = match.Regexp(`^\[[^]]+\] \[WARN\] (Attempt (\d+) failed.*)`)

func (s *geminiStream) logged(line []byte) {
	m := geminiRetry.Compiled().FindSubmatch(line)
	if m == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	detail := string(m[1])
	s.doing("Retry", detail)
	attempt, _ := strconv.Atoi(string(m[2]))
	if wait := retryIn(detail); geminiLimit.Matches(detail) && (attempt >= 2 || wait > longWait) {
		s.doom(s.rateLimited(detail, wait))
	}
}

var (
	geminiLimit = match.Regexp(`(?i)(status|with|"code":) ?429\b|too many requests|quota|resource.exhausted|exhausted your capacity|please retry in`)
	geminiLogin = match.Regexp(`(?i)API.key.(not valid|invalid|expired)|UNAUTHENTICATED`)
)

// Gemini CLI exits with its own codes, or with the low byte of an HTTP status.
const (
	geminiExitLogin     = 41
	geminiExitUntrusted = 55
)

func (s *geminiStream) outcome(exit int, stderr string) (Outcome, fault) {
	s.finish()
	s.said = string(s.spoken)
	e := cmp.Or(s.result, &geminiEvent{})
	detail := cmp.Or(e.Error.Message, s.lastError, stderr)
	is := func(status int) bool { return exit == status || exit == status%256 && s.result != nil }
	var f fault
	switch {
	case e.Status == "success" && exit == 0:
		// A critic must see its images. A builder may do without.
		if len(s.unseen) > 0 && s.launch.ReadOnly {
			f = s.crashed(fmt.Sprintf("the model did not look at %d of its %d images", len(s.unseen), len(s.launch.Images)))
			f.remedy = "Try again, or use claude or codex, which send images with the prompt."
		}
	case exit == geminiExitLogin || is(http.StatusUnauthorized) || is(http.StatusForbidden) || geminiLogin.Matches(e.Error.Message):
		f = s.loginFailed(detail, "Run `gemini` and log in, or set GEMINI_API_KEY to a valid key.")
	case is(http.StatusTooManyRequests) || geminiLimit.Matches(e.Error.Message):
		f = s.rateLimited(detail, retryIn(detail))
	case exit == geminiExitUntrusted:
		f = s.notPermitted(detail)
	case e.Status == "error":
		f = s.crashed(detail)
	default:
		f = s.endedEarly(exit, stderr)
	}
	// Unless a refusal ended it, an answer may have been cut off, billed and unreported.
	out := s.usage(exit)
	out.Partial = out.Partial || f.kind == Crashed && e.Status != "success" && s.cause.kind == ""
	return out, f
}

func (s *geminiStream) usage(exit int) Outcome {
	e := cmp.Or(s.result, &geminiEvent{})
	if s.session == "" && (exit == geminiExitLogin || exit == geminiExitUntrusted) {
		return Outcome{Usage: budget.Usage{Tokens: new(int64)}} // it never began
	}
	if e.Stats == nil { // on a signal, its exit often outruns its result
		tokens, models := geminiTranscript(geminiHome(s.launch.Env), s.session)
		return Outcome{Usage: budget.Usage{Model: models.String(), Tokens: tokens.total()}, Partial: true}
	}
	var tokens tally
	tokens.add(e.Stats.Total)
	var models names
	for model, used := range e.Stats.Models {
		if used.Total > 0 {
			models.add(model)
		}
	}
	out := Outcome{Partial: tokens.flawed}
	out.Usage.Model, out.Usage.Tokens = models.String(), tokens.total()
	return out
}
