package agent

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"loopproof/internal/sys/match"
)

type codexEvent struct {
	Type, Message string
	Thread        string `json:"thread_id"`
	Error         struct{ Message string }
	Usage         *codexUsage
	Item          codexItem
}

type codexItem struct {
	Type, Status, Text, Command, Tool, Query string

	Output  string `json:"aggregated_output"`
	Changes []struct{ Path string }
}

// codexUsage's input includes what was cached, and its output the reasoning.
type codexUsage struct {
	Input  *count `json:"input_tokens"`
	Output *count `json:"output_tokens"`
}

type codexStream struct {
	*reader
	completed bool
	failure   string
	tokens    tally
	refusals  int // in a row
}

func (c codex) NewReader(l Launch) Reader {
	s := &codexStream{}
	s.reader = newReader(c.Name(), l, s)
	return s
}

func (s *codexStream) event(line []byte) {
	var e codexEvent
	decode(line, &e)
	switch e.Type {
	case "thread.started":
		s.session = e.Thread
	case "turn.started":
		s.completed, s.failure = false, ""
	case "item.started", "item.completed":
		s.item(e.Item)
	case "error":
		s.retrying(e.Message)
	case "turn.failed":
		s.completed, s.failure = false, cmp.Or(e.Error.Message, "its turn failed")
	case "turn.completed":
		s.completed = true
		if e.Usage != nil {
			s.tokens = tally{} // the totals are cumulative
			s.tokens.add(e.Usage.Input, e.Usage.Output)
		}
	}
}

var (
	codexShellWrapper = match.Regexp(`^\S*sh -l?c `)
	codexNoSandbox    = match.Regexp(`^(bwrap|sandbox-exec): `)
)

func (s *codexStream) item(item codexItem) {
	if item.Type != "error" {
		s.refusals = 0
	}
	switch item.Type {
	case "agent_message":
		s.said = item.Text
	case "command_execution":
		s.doing("Bash", strings.Trim(codexShellWrapper.Compiled().ReplaceAllString(item.Command, ""), `'"`))
		s.work.succeeded(call{shell: item.Status == "completed"})
		if item.Status == "failed" && !s.work.ran && !s.work.edited && !s.launch.ReadOnly && codexNoSandbox.Matches(item.Output) {
			f := s.notPermitted("its sandbox cannot start: " + item.Output)
			f.remedy = "Allow unprivileged user namespaces on this machine or container, or choose another --agent."
			s.doom(f)
		}
	case "file_change":
		s.work.succeeded(call{edit: item.Status == "completed"})
		if len(item.Changes) > 0 {
			s.doing("Edit", s.short(item.Changes[0].Path))
			if item.Status == "failed" {
				s.editRefused(item.Changes[0].Path)
			}
		}
	case "mcp_tool_call", "collab_tool_call":
		s.doing("Call", item.Tool)
	case "web_search":
		s.doing("Search", item.Query)
	}
}

// retrying lets the first refusals pass: that is how an expired token is renewed.
func (s *codexStream) retrying(message string) {
	s.doing("Retry", strings.TrimPrefix(message, "Reconnecting... "))
	if f := s.classify(message); f.kind != Crashed {
		if s.refusals++; s.refusals >= 3 {
			s.doom(f)
		}
	}
}

// Codex gives an error only as text.
var (
	codexCredit = match.Regexp(`(?i)quota exceeded|insufficient_quota|out of credits|status:? 402\b`)
	codexLogin  = match.Regexp(`(?i)status:? 401\b|missing environment variable|not logged in|(sign|log) in again|could not be refreshed`)
	codexLimit  = match.Regexp(`(?i)status:? 429\b|usage limit|rate limit`)
)

func (s *codexStream) classify(message string) fault {
	switch {
	case codexCredit.Matches(message):
		return s.outOfCredit(message)
	case codexLogin.Matches(message):
		config := readCodexConfig(s.launch.Env)
		if key := cmp.Or(config.Providers[config.Provider].EnvKey, config.key(s.launch.Env)); key != "" {
			return s.loginFailed(message, fmt.Sprintf("Set %s to a valid key.", key))
		}
		return s.loginFailed(message, "Run `codex login`, or set CODEX_API_KEY.")
	case codexLimit.Matches(message):
		return s.rateLimited(message, cmp.Or(retryIn(message), codexRetryAt(message, time.Now())))
	}
	return s.crashed(message)
}

var codexResetTime = match.Regexp(`(?i)try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)`)

// codexRetryAt reads a local time, which has a date unless it is today. Its
// seconds are dropped, so the limit may last to the end of that minute.
func codexRetryAt(message string, now time.Time) time.Duration {
	m := codexResetTime.Groups(message)
	if m == nil {
		return 0
	}
	const day = "Jan 2, 2006"
	at, err := time.ParseInLocation(day+" 3:04 PM", cmp.Or(m[1]+m[2], now.Format(day))+" "+m[3], now.Location())
	if err != nil {
		return 0
	}
	return max(0, at.Add(time.Minute).Sub(now))
}

func (s *codexStream) outcome(exit int, stderr string) (Outcome, fault) {
	out := s.usage()
	switch {
	case s.failure != "":
		return out, s.classify(s.failure)
	case s.session == "" && codexLogin.Matches(stderr):
		return out, s.classify(stderr)
	case !s.completed || exit != 0:
		return out, s.endedEarly(exit, stderr)
	}
	return out, fault{}
}

// usage prefers the transcripts: the stream has no model, nothing of
// subagents, and no tokens at all after a failure or a signal.
func (s *codexStream) usage() Outcome {
	t := readCodexTranscripts(codexHome(s.launch.Env), s.session, s.started)
	tokens := s.tokens
	if t.tokens.any && t.tokens.sum >= tokens.sum {
		tokens = t.tokens
	}
	refused := s.cause.kind == Login || s.cause.kind == RateLimit || s.failure != "" && s.classify(s.failure).kind != Crashed
	if refused && t.found && !t.answered && !s.work.ran && !s.work.edited {
		tokens.any = true // nothing was billed
	}
	var out Outcome
	out.Usage.Model, out.Usage.Reasoning = t.models.String(), t.efforts.String()
	out.Usage.Tokens = tokens.total()
	out.Partial = tokens.flawed || !s.completed && (!refused || !t.found)
	return out
}
