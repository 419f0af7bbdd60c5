package copilot

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/core/budget"
	"loopproof/internal/sys/disk"
)

type event struct {
	Type, SessionID string
	// AgentID is set for a subagent's events.
	AgentID  string
	ExitCode *int
	Data     struct {
		Content, ToolCallID, ToolName    string
		Arguments                        struct{ Command, Path, Pattern string }
		Success                          bool
		Error                            struct{ Code string }
		StatusCode                       int
		Message, ErrorMessage, ErrorType string
	}
}

type stream struct {
	*agent.Stream
	pending agent.PendingUses
	// limited counts the refusals for a rate limit since the model last answered.
	limited int
	waiting *time.Timer
	failure *event
	result  *event
	aborted bool
}

func newReader(l agent.Launch) agent.Reader {
	s := &stream{pending: agent.PendingUses{}}
	s.Stream = agent.NewStream(name, l, s)
	return s
}

func (s *stream) Line(line []byte) {
	var e event
	agent.Decode(line, &e)
	switch d := e.Data; e.Type {
	case "assistant.message":
		if s.limited = 0; e.AgentID == "" {
			s.Said, s.failure = d.Content, nil
		}
	case "tool.execution_start":
		s.onToolStart(e)
	case "tool.execution_complete":
		if use := s.pending.Take(d.ToolCallID); d.Success {
			s.Succeeded(use)
		} else if use.Edit && d.Error.Code == "denied" {
			s.EditRefused(use.Path)
		}
	case "model.call_start":
		s.stopWaiting()
	case "model.call_failure":
		if s.SetActivity("Retry", d.ErrorMessage); d.StatusCode == http.StatusTooManyRequests {
			s.onRateLimit(d.ErrorMessage)
		}
	case "session.error":
		if e.AgentID == "" {
			s.failure = &e
		}
	case "abort":
		s.aborted = s.aborted || e.AgentID == ""
	case "result":
		s.Session, s.result = e.SessionID, &e
	}
}

func (s *stream) onToolStart(e event) {
	verbs := map[string]string{
		"bash": "Bash", "powershell": "Bash", "create": "Write", "edit": "Edit", "apply_patch": "Edit", "view": "Read", "grep": "Grep", "glob": "Glob",
	}
	verb, in := cmp.Or(verbs[e.Data.ToolName], e.Data.ToolName), e.Data.Arguments
	s.SetActivity(verb, cmp.Or(in.Command, in.Pattern, s.Relative(in.Path)))
	s.pending.Put(e.Data.ToolCallID, agent.ToolUse{Edit: verb == "Write" || verb == "Edit", Shell: verb == "Bash", Path: in.Path})
}

// onRateLimit leaves a short limit to the CLI. That does not say how long it will wait, so the wait is timed.
func (s *stream) onRateLimit(detail string) {
	p := s.RateLimited(detail, agent.RetryIn(detail))
	if s.limited++; s.limited >= 3 || p.RetryAfter > agent.LongWait {
		s.Doom(p)
		return
	}
	s.stopWaiting()
	s.waiting = time.AfterFunc(agent.LongWait, func() { s.Locked(func() { s.Doom(p) }) })
}

func (s *stream) stopWaiting() {
	if s.waiting != nil {
		s.waiting.Stop()
	}
}

func (s *stream) End(exit int, stderr string) (agent.Outcome, agent.Problem) {
	const login = "Run `copilot login`, or set COPILOT_GITHUB_TOKEN, or COPILOT_PROVIDER_API_KEY for your own provider."
	s.stopWaiting()
	f := cmp.Or(s.failure, &event{}).Data
	var p agent.Problem
	switch {
	case s.failure == nil && !s.aborted && exit == 0 && s.result != nil && s.result.ExitCode != nil && *s.result.ExitCode == 0:
	case s.result == nil && s.Said == "" && strings.Contains(stderr, "No authentication information"):
		return agent.Outcome{Usage: budget.Usage{Tokens: new(int64)}}, s.LoginFailed("there is none", login)
	case f.ErrorType == "quota" || f.StatusCode == http.StatusPaymentRequired:
		p = s.OutOfCredit(f.Message)
	case f.ErrorType == "rate_limit" || f.StatusCode == http.StatusTooManyRequests:
		p = s.RateLimited(f.Message, agent.RetryIn(f.Message))
	case f.ErrorType == "authentication" || f.StatusCode == http.StatusUnauthorized || f.StatusCode == http.StatusForbidden:
		p = s.LoginFailed(f.Message, login)
	case s.failure != nil:
		p = s.Crashed(f.Message)
	default:
		p = s.EndedEarly(exit, stderr)
	}
	// Unless a refusal ended it, an answer may have been cut off, billed and unreported.
	out := s.usage()
	out.Partial = out.Partial || p.Kind == agent.Crashed && !s.DoomedByRefusal()
	return out, p
}

// usage reads the file that the CLI writes as it exits, since its stream has no tokens. Input
// includes what was cached, and output the thinking. A plan's credits are not dollars.
func (s *stream) usage() agent.Outcome {
	var report struct {
		ModelMetrics map[string]struct {
			Usage struct{ InputTokens, OutputTokens *agent.Count }
		}
	}
	if s.Launch.Temp != "" {
		text, _ := disk.ReadText(usageFile(s.Launch)) // What cannot be read is unknown.
		agent.Decode([]byte(text), &report)
	}
	tokens := agent.Tally{Known: report.ModelMetrics != nil && len(report.ModelMetrics) == 0}
	var models agent.NameSet
	for model, used := range report.ModelMetrics {
		tokens.Add(used.Usage.InputTokens, used.Usage.OutputTokens)
		models.Add(model)
	}
	return agent.Outcome{Usage: budget.Usage{Model: models.String(), Tokens: tokens.Total()}, Partial: tokens.Incomplete || !tokens.Known}
}
