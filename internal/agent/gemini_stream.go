package agent

import (
	"cmp"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"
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
		Total  *int64 `json:"total_tokens"`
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
	watching  bool
	finished  bool
}

func (g gemini) NewReader(l Launch) Reader {
	s := &geminiStream{pending: calls{}}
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
		s.pending.put(e.ToolID, call{edit: e.Tool == "write_file" || e.Tool == "replace", shell: e.Tool == "run_shell_command", path: p.File})
	case "tool_result":
		c := s.pending.take(e.ToolID)
		if e.Status == "success" {
			s.work.succeeded(c)
		} else if c.edit && (e.Error.Type == "tool_not_registered" || e.Error.Type == "policy_violation" || e.Error.Type == "permission_denied") {
			s.editRefused(c.path)
		}
	case "error":
		s.lastError = e.Message
	case "result":
		s.result = &e
	}
}

// watchLog follows the debug log until Finish. Gemini CLI retries a rate limit
// for four minutes, and says nothing of it on stdout.
func (s *geminiStream) watchLog() {
	log := lines{emit: s.logged}
	var offset int64
	buffer := make([]byte, 64<<10)
	for {
		n := readAt(s.launch.geminiLog(), buffer, offset)
		offset += int64(n)
		s.mu.Lock()
		finished := s.finished
		if !finished {
			_, _ = log.Write(buffer[:n]) // never fails
		}
		s.mu.Unlock()
		if finished {
			return
		}
		if n < len(buffer) {
			time.Sleep(250 * time.Millisecond)
		}
	}
}

// readAt reads nothing from a file that is not there yet.
func readAt(path string, buffer []byte, offset int64) int {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	n, _ := io.NewSectionReader(file, offset, int64(len(buffer))).Read(buffer)
	return n
}

var geminiRetry = regexp.MustCompile(`^\[[^]]+\] \[WARN\] (Attempt (\d+) failed.*)`)

func (s *geminiStream) logged(line []byte) {
	m := geminiRetry.FindSubmatch(line)
	if m == nil {
		return
	}
	detail := string(m[1])
	s.doing("Retry", detail)
	attempt, _ := strconv.Atoi(string(m[2]))
	if wait := retryIn(detail); geminiLimit.MatchString(detail) && (attempt >= 2 || wait > longWait) {
		s.doom(s.rateLimited(detail, wait))
	}
}

var (
	geminiLimit = regexp.MustCompile(`(?i)(status|with|"code":) ?429\b|too many requests|quota|resource.exhausted|exhausted your capacity|please retry in`)
	geminiLogin = regexp.MustCompile(`(?i)API.key.(not valid|invalid|expired)|UNAUTHENTICATED`)
)

// Gemini CLI exits with its own codes, or with the low byte of an HTTP status.
const (
	geminiExitLogin     = 41
	geminiExitUntrusted = 55
)

func (s *geminiStream) outcome(exit int, stderr string) (Outcome, fault) {
	s.finished, s.said = true, string(s.spoken)
	e := cmp.Or(s.result, &geminiEvent{})
	detail := cmp.Or(e.Error.Message, s.lastError, stderr)
	is := func(status int) bool { return exit == status || exit == status%256 && s.result != nil }
	var f fault
	switch {
	case e.Status == "success" && exit == 0:
	case exit == geminiExitLogin || is(http.StatusUnauthorized) || is(http.StatusForbidden) || geminiLogin.MatchString(e.Error.Message):
		f = s.loginFailed(detail, "Run `gemini` and log in, or set GEMINI_API_KEY to a valid key.")
	case is(http.StatusTooManyRequests) || geminiLimit.MatchString(e.Error.Message):
		f = s.rateLimited(detail, retryIn(detail))
	case exit == geminiExitUntrusted:
		f = s.notPermitted(detail)
	case e.Status == "error":
		f = s.crashed(detail)
	default:
		f = s.endedEarly(exit, stderr)
	}
	out := e.usage()
	// Unless a refusal ended it, an answer may have been cut off, billed and unreported.
	out.Partial = out.Partial || f.kind == Crashed && s.cause.kind == ""
	return out, f
}

func (e geminiEvent) usage() Outcome {
	if e.Stats == nil {
		return Outcome{Partial: true}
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
