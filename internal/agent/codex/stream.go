package codex

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/sys/match"
)

type event struct {
	Type, Message string
	Thread        string `json:"thread_id"`
	Error         struct{ Message string }
	Usage         *tokenUsage
	Item          streamItem
}

type streamItem struct {
	Type, Status, Text, Command, Tool, Query string

	Output  string `json:"aggregated_output"`
	Changes []struct{ Path string }
}

// tokenUsage's input includes what was cached, and its output the reasoning.
type tokenUsage struct {
	Input  *agent.Count `json:"input_tokens"`
	Output *agent.Count `json:"output_tokens"`
}

type stream struct {
	*agent.Stream
	completed bool
	failure   string
	tokens    agent.Tally
	refusals  int // in a row
}

func newReader(l agent.Launch) agent.Reader {
	s := &stream{}
	s.Stream = agent.NewStream(name, l, s)
	return s
}

func (s *stream) Line(line []byte) {
	var e event
	agent.Decode(line, &e)
	switch e.Type {
	case "thread.started":
		s.Session = e.Thread
	case "turn.started":
		s.completed, s.failure = false, ""
	case "item.started", "item.completed":
		s.onItem(e.Item)
	case "error":
		s.onRetry(e.Message)
	case "turn.failed":
		s.completed, s.failure = false, cmp.Or(e.Error.Message, "its turn failed")
	case "turn.completed":
		s.completed = true
		if e.Usage != nil {
			s.tokens = agent.Tally{} // the totals are cumulative
			s.tokens.Add(e.Usage.Input, e.Usage.Output)
		}
	}
}

var (
	shellWrapper = match.Regexp(`^\S*sh -l?c `)
	sandboxError = match.Regexp(`^(bwrap|sandbox-exec): `)
)

func (s *stream) onItem(item streamItem) {
	if item.Type != "error" {
		s.refusals = 0
	}
	switch item.Type {
	case "agent_message":
		s.Said = item.Text
	case "command_execution":
		s.SetActivity("Bash", strings.Trim(shellWrapper.Compiled().ReplaceAllString(item.Command, ""), `'"`))
		s.Succeeded(agent.ToolUse{Shell: item.Status == "completed"})
		nothingWorked := !s.RanCommand && !s.Edited && !s.Launch.ReadOnly
		if item.Status == "failed" && nothingWorked && sandboxError.Matches(item.Output) {
			p := s.NotPermitted("its sandbox cannot start: " + item.Output)
			p.Remedy = "Allow unprivileged user namespaces on this machine or container, or choose another --agent."
			s.Doom(p)
		}
	case "file_change":
		s.Succeeded(agent.ToolUse{Edit: item.Status == "completed"})
		if len(item.Changes) > 0 {
			s.SetActivity("Edit", s.Relative(item.Changes[0].Path))
			if item.Status == "failed" {
				s.EditRefused(item.Changes[0].Path)
			}
		}
	case "mcp_tool_call", "collab_tool_call":
		s.SetActivity("Call", item.Tool)
	case "web_search":
		s.SetActivity("Search", item.Query)
	}
}

// onRetry dooms a session at its third refusal in a row. The first retries may
// be renewing an expired token.
func (s *stream) onRetry(message string) {
	s.SetActivity("Retry", strings.TrimPrefix(message, "Reconnecting... "))
	if p := s.classify(message); p.Kind != agent.Crashed {
		if s.refusals++; s.refusals >= 3 {
			s.Doom(p)
		}
	}
}

// Codex gives an error only as text.
var (
	creditError = match.Regexp(`(?i)quota exceeded|insufficient_quota|out of credits|status:? 402\b`)
	loginError  = match.Regexp(`(?i)status:? 401\b|missing environment variable|not logged in|(sign|log) in again|could not be refreshed`)
	limitError  = match.Regexp(`(?i)status:? 429\b|usage limit|rate limit`)
)

func (s *stream) classify(message string) agent.Problem {
	switch {
	case creditError.Matches(message):
		return s.OutOfCredit(message)
	case loginError.Matches(message):
		config := readConfig(s.Launch.Env)
		if key := cmp.Or(config.Providers[config.Provider].EnvKey, config.key(s.Launch.Env)); key != "" {
			return s.LoginFailed(message, fmt.Sprintf("Set %s to a valid key.", key))
		}
		return s.LoginFailed(message, "Run `codex login`, or set CODEX_API_KEY.")
	case limitError.Matches(message):
		return s.RateLimited(message, cmp.Or(agent.RetryIn(message), retryAt(message, time.Now())))
	}
	return s.Crashed(message)
}

var resetTime = match.Regexp(`(?i)try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)`)

// retryAt reads a local time, which has a date unless it is today. Its
// seconds are dropped, so the limit may last to the end of that minute.
func retryAt(message string, now time.Time) time.Duration {
	m := resetTime.Groups(message)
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

func (s *stream) End(exit int, stderr string) (agent.Outcome, agent.Problem) {
	out := s.usage()
	switch {
	case s.failure != "":
		return out, s.classify(s.failure)
	case s.Session == "" && loginError.Matches(stderr):
		return out, s.classify(stderr)
	case !s.completed || exit != 0:
		return out, s.EndedEarly(exit, stderr)
	}
	return out, agent.Problem{}
}

// usage prefers the transcripts: the stream has no model, nothing of
// subagents, and no tokens at all after a failure or a signal.
func (s *stream) usage() agent.Outcome {
	t := readTranscripts(state.Dir(s.Launch.Env), s.Session, s.Started)
	tokens := s.tokens
	if t.tokens.Known && t.tokens.Sum >= tokens.Sum {
		tokens = t.tokens
	}
	refused := s.DoomedByRefusal() || s.failure != "" && s.classify(s.failure).Kind != agent.Crashed
	answered := t.answered || s.RanCommand || s.Edited
	if refused && t.found && !answered {
		tokens.Known = true // nothing was billed
	}
	var out agent.Outcome
	out.Usage.Model, out.Usage.Reasoning = t.models.String(), t.efforts.String()
	out.Usage.Tokens = tokens.Total()
	// A session that was cut short may have been billed for an answer that it never
	// recorded. A refused request is not billed, so then the transcript is whole.
	whole := s.completed || refused && t.found
	out.Partial = tokens.Incomplete || !whole
	return out
}
