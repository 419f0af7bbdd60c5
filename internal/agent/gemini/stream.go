package gemini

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

	"loopproof/internal/agent"
	"loopproof/internal/core/budget"
	"loopproof/internal/sys/match"
)

type event struct {
	Type, Role, Content, Status, Message string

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
		Total  *agent.Count `json:"total_tokens"`
		Models map[string]struct {
			Total int64 `json:"total_tokens"`
		}
	}
}

type stream struct {
	*agent.Stream
	pending agent.PendingUses
	// spoken is the text since the last tool call.
	spoken    []byte
	result    *event
	lastError string
	// unseen holds the images that the model has yet to read.
	unseen   []string
	watching bool
	finished chan struct{}
	finish   func()
}

func newReader(l agent.Launch) agent.Reader {
	s := &stream{pending: agent.PendingUses{}, finished: make(chan struct{})}
	s.finish = sync.OnceFunc(func() { close(s.finished) })
	for i := range l.Images {
		s.unseen = append(s.unseen, l.ImagePath(i))
	}
	s.Stream = agent.NewStream(name, l, s)
	return s
}

// verb words a tool for the activity line.
func verb(tool string) string {
	verbs := map[string]string{shellTool: "Bash", "write_file": "Write", "replace": "Edit", readTool: "Read", "grep_search": "Grep", "glob": "Glob"}
	return cmp.Or(verbs[tool], tool)
}

func (s *stream) Line(line []byte) {
	var e event
	agent.Decode(line, &e)
	switch e.Type {
	case "init":
		s.Session = e.Session
		if !s.watching && s.Launch.Temp != "" {
			s.watching = true
			go s.watchLog()
		}
	case "message":
		if e.Role == "assistant" && len(s.spoken) < agent.MaxText+agent.SecretMargin {
			s.spoken = append(s.spoken, e.Content...)
		}
	case "tool_use":
		s.spoken = s.spoken[:0]
		in := e.Parameters
		s.SetActivity(verb(e.Tool), cmp.Or(s.Relative(in.File), in.Command, in.Pattern))
		s.pending.Put(e.ToolID, agent.ToolUse{
			Edit: editTools.Has(e.Tool), Shell: e.Tool == shellTool,
			Read: e.Tool == readTool, Path: in.File,
		})
	case "tool_result":
		s.onToolResult(s.pending.Take(e.ToolID), e)
	case "error":
		s.lastError = e.Message
	case "result":
		s.result = &e
	}
}

func (s *stream) onToolResult(c agent.ToolUse, e event) {
	if e.Status != "success" {
		if c.Edit && slices.Contains([]string{"tool_not_registered", "policy_violation", "permission_denied"}, e.Error.Type) {
			s.EditRefused(c.Path)
		}
		return
	}
	s.Succeeded(c)
	if c.Read {
		s.unseen = slices.DeleteFunc(s.unseen, func(image string) bool {
			return image == filepath.Clean(c.Path) || image == filepath.Join(s.Launch.Dir, c.Path)
		})
	}
}

// watchLog follows the debug log until Finish. Gemini CLI retries a rate limit
// for four minutes, and says nothing of it on stdout.
func (s *stream) watchLog() {
	file, err := os.OpenFile(logFile(s.Launch), os.O_RDWR, 0)
	if err != nil {
		return // the limit still shows, when the retries end
	}
	defer file.Close()
	const maxSize = 4 << 20
	log := agent.SplitLines(func(line []byte) { s.Locked(func() { s.onLogLine(line) }) })
	for {
		if _, err := io.Copy(log, file); err != nil {
			return
		}
		// The log repeats the whole conversation at each tool call, so it would fill the disk.
		if size, err := file.Seek(0, io.SeekCurrent); err == nil && size > maxSize && file.Truncate(0) == nil {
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

var retryLine = match.Regexp(`^\[[^]]+\] \[WARN\] (Attempt (\d+) failed.*)`)

func (s *stream) onLogLine(line []byte) {
	m := retryLine.Compiled().FindSubmatch(line)
	if m == nil {
		return
	}
	detail := string(m[1])
	s.SetActivity("Retry", detail)
	attempt, _ := strconv.Atoi(string(m[2]))
	if wait := agent.RetryIn(detail); limitError.Matches(detail) && (attempt >= 2 || wait > agent.LongWait) {
		s.Doom(s.RateLimited(detail, wait))
	}
}

var (
	limitError = match.Regexp(`(?i)(status|with|"code":) ?429\b|too many requests|quota|resource.exhausted|exhausted your capacity|please retry in`)
	loginError = match.Regexp(`(?i)API.key.(not valid|invalid|expired)|UNAUTHENTICATED`)
)

// Gemini CLI exits with its own codes, or with the low byte of an HTTP status.
const (
	exitLogin     = 41
	exitUntrusted = 55
)

func (s *stream) End(exit int, stderr string) (agent.Outcome, agent.Problem) {
	s.finish()
	s.Said = string(s.spoken)
	e := cmp.Or(s.result, &event{})
	detail := cmp.Or(e.Error.Message, s.lastError, stderr)
	is := func(status int) bool { return exit == status || exit == status%256 && s.result != nil }
	var p agent.Problem
	switch {
	case e.Status == "success" && exit == 0:
		// A critic must see its images. A builder may do without.
		if len(s.unseen) > 0 && s.Launch.ReadOnly {
			p = s.Crashed(fmt.Sprintf("the model did not look at %d of its %d images", len(s.unseen), len(s.Launch.Images)))
			p.Remedy = "Try again, or use another agent as the critic: the others send images with the prompt."
		}
	case exit == exitLogin || is(http.StatusUnauthorized) || is(http.StatusForbidden) || loginError.Matches(e.Error.Message):
		p = s.LoginFailed(detail, "Run `gemini` and log in, or set GEMINI_API_KEY to a valid key.")
	case is(http.StatusTooManyRequests) || limitError.Matches(e.Error.Message):
		p = s.RateLimited(detail, agent.RetryIn(detail))
	case exit == exitUntrusted:
		p = s.NotPermitted(detail)
	case e.Status == "error":
		p = s.Crashed(detail)
	default:
		p = s.EndedEarly(exit, stderr)
	}
	// Unless a refusal ended it, an answer may have been cut off, billed and unreported.
	out := s.usage(exit)
	cutShort := p.Kind == agent.Crashed && e.Status != "success"
	out.Partial = out.Partial || cutShort && s.DoomedBy() == ""
	return out, p
}

func (s *stream) usage(exit int) agent.Outcome {
	e := cmp.Or(s.result, &event{})
	if s.Session == "" && (exit == exitLogin || exit == exitUntrusted) {
		return agent.Outcome{Usage: budget.Usage{Tokens: new(int64)}} // it never began
	}
	if e.Stats == nil { // on a signal, it often exits before it prints its result
		tokens, models := readTranscript(state.Dir(s.Launch.Env), s.Session)
		return agent.Outcome{Usage: budget.Usage{Model: models.String(), Tokens: tokens.Total()}, Partial: true}
	}
	var tokens agent.Tally
	tokens.Add(e.Stats.Total)
	var models agent.NameSet
	for model, used := range e.Stats.Models {
		if used.Total > 0 {
			models.Add(model)
		}
	}
	out := agent.Outcome{Partial: tokens.Incomplete}
	out.Usage.Model, out.Usage.Tokens = models.String(), tokens.Total()
	return out
}
