package claude

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/core/budget"
)

type event struct {
	Type, Subtype string
	Session       string `json:"session_id"`
	// Error is a kind, such as "rate_limit".
	Error string

	PermissionMode string
	Tools          []string

	Attempt     int
	ErrorStatus int     `json:"error_status"`
	RetryDelay  float64 `json:"retry_delay_ms"`
	RateLimit   struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	Message message
	Parent  string `json:"parent_tool_use_id"`

	IsError        *bool  `json:"is_error"`
	TerminalReason string `json:"terminal_reason"`
	APIStatus      int    `json:"api_error_status"`
	Result         string
	Errors         []string
	Cost           *agent.Price `json:"total_cost_usd"`
	ModelUsage     map[string]modelUsage
	Denials        []struct {
		Tool  string    `json:"tool_name"`
		Input toolInput `json:"tool_input"`
	} `json:"permission_denials"`
}

type message struct {
	ID, Model string
	Content   []struct {
		Type, Text, ID, Name string
		Input                toolInput
		ToolUseID            string `json:"tool_use_id"`
		IsError              bool   `json:"is_error"`
	}
	Usage struct {
		Input      *agent.Count `json:"input_tokens"`
		Output     *agent.Count `json:"output_tokens"`
		CacheRead  *agent.Count `json:"cache_read_input_tokens"`
		CacheWrite *agent.Count `json:"cache_creation_input_tokens"`
	}
}

type toolInput struct {
	Command, Pattern, Description string
	File                          string `json:"file_path"`
	Notebook                      string `json:"notebook_path"`
}

func (in toolInput) path() string { return cmp.Or(in.File, in.Notebook) }

type modelUsage struct {
	InputTokens, OutputTokens                      *agent.Count
	CacheReadInputTokens, CacheCreationInputTokens *agent.Count
	CostUSD                                        *agent.Price
	CostBasis                                      string
}

type stream struct {
	*agent.Stream
	tools   []string
	pending agent.PendingUses
	// result is the latest: a session may give several, each with running totals.
	result *event
	// sinceResult counts the tokens of the messages that no result covers yet. A
	// message is repeated for each of its blocks, so messages holds their ids.
	sinceResult agent.Tally
	messages    agent.RecentIDs
	models      agent.NameSet
	apiError    string
	resetsAt    int64
}

func newReader(l agent.Launch) agent.Reader {
	s := &stream{pending: agent.PendingUses{}}
	s.Stream = agent.NewStream(name, l, s)
	return s
}

func (s *stream) Line(line []byte) {
	var e event
	agent.Decode(line, &e)
	s.Session = cmp.Or(s.Session, e.Session)
	switch {
	case e.Type == "system" && e.Subtype == "init":
		s.onInit(e)
	case e.Type == "system" && e.Subtype == "api_retry":
		s.onRetry(e)
	case e.Type == "rate_limit_event" && e.RateLimit.Status == "rejected":
		s.resetsAt = e.RateLimit.ResetsAt
	case e.Type == "assistant" && e.Message.Model == "<synthetic>":
		s.apiError = e.Error
	case e.Type == "assistant":
		s.onMessage(e)
	case e.Type == "user":
		for _, block := range e.Message.Content {
			if c := s.pending.Take(block.ToolUseID); !block.IsError {
				s.Succeeded(c)
			}
		}
	case e.Type == "result":
		s.onResult(e)
	}
}

func (s *stream) onInit(e event) {
	s.tools = e.Tools
	switch {
	case s.Launch.ReadOnly:
	case slices.Contains([]string{"default", "manual", "dontAsk", "plan"}, e.PermissionMode):
		s.Doom(s.NotPermitted(fmt.Sprintf("it was asked for the permission mode acceptEdits, and took %s", e.PermissionMode)))
	case len(e.Tools) > 0 && !slices.ContainsFunc(e.Tools, func(tool string) bool { return editTools.Has(tool) || tool == "Bash" }):
		s.Doom(s.NotPermitted("its Edit, Write and Bash tools are all denied"))
	}
}

// onRetry dooms a session that would otherwise retry for three minutes. It lets
// the first retries go ahead: they renew an expired token, or outlast a brief limit.
func (s *stream) onRetry(e event) {
	s.SetActivity("Retry", e.Error)
	wait := time.Duration(min(e.RetryDelay, 1e12)) * time.Millisecond
	p := s.classify(e.ErrorStatus, e.Error, fmt.Sprintf("%s (HTTP %d)", e.Error, e.ErrorStatus))
	if p.Kind == agent.RateLimit && wait > agent.LongWait {
		p.RetryAfter = max(p.RetryAfter, wait)
		s.Doom(p)
	}
	loginStillRefused := p.Kind == agent.Login && e.Attempt >= 2
	stillLimited := p.Kind == agent.RateLimit && e.Attempt >= 3
	if loginStillRefused || stillLimited {
		s.Doom(p)
	}
}

func (s *stream) classify(status int, kind, detail string) agent.Problem {
	switch {
	case kind == "billing_error" || status == http.StatusPaymentRequired:
		return s.OutOfCredit(detail)
	case kind == "authentication_failed" || status == http.StatusUnauthorized || status == http.StatusForbidden:
		if key := s.Launch.Env.FirstSet(keyVariables...); key != "" {
			return s.LoginFailed(detail, fmt.Sprintf("Correct %s, or unset it and run `claude auth login`.", key))
		}
		return s.LoginFailed(detail, "Run `claude auth login`, or set ANTHROPIC_API_KEY.")
	case status == http.StatusTooManyRequests || kind == "rate_limit" && status < http.StatusInternalServerError:
		return s.RateLimited(detail, max(0, time.Until(time.Unix(s.resetsAt, 0))))
	}
	return s.Crashed(detail)
}

func (s *stream) onMessage(e event) {
	m := e.Message
	s.apiError = ""
	s.models.Add(modelName(m.Model))
	if s.messages.Add(m.ID) {
		s.sinceResult.Add(m.Usage.Input, m.Usage.Output, m.Usage.CacheRead, m.Usage.CacheWrite)
	}
	for _, block := range m.Content {
		switch in := block.Input; {
		case block.Type == "text" && e.Parent == "":
			s.Said = block.Text
		case block.Type == "tool_use":
			s.SetActivity(block.Name, cmp.Or(s.Relative(in.path()), in.Command, in.Pattern, in.Description))
			s.pending.Put(block.ID, agent.ToolUse{Edit: editTools.Has(block.Name), Shell: block.Name == "Bash"})
			// A tool that the settings deny outright is missing from the session's tools,
			// and a call to it is not listed in the result's denials.
			if editTools.Has(block.Name) && len(s.tools) > 0 && !slices.Contains(s.tools, block.Name) {
				s.EditRefused(in.path())
			}
		}
	}
}

func (s *stream) onResult(e event) {
	for _, denial := range e.Denials {
		if editTools.Has(denial.Tool) {
			s.EditRefused(denial.Input.path())
		}
	}
	if e.succeeded() && e.Result != "" {
		s.Said = e.Result
	}
	if len(e.ModelUsage) > 0 {
		s.sinceResult = agent.Tally{}
	} else if s.result != nil {
		e.ModelUsage, e.Cost = s.result.ModelUsage, s.result.Cost
	}
	s.result = &e
}

// succeeded does not trust the subtype alone, which is "success" after an API error.
func (e event) succeeded() bool {
	return e.IsError != nil && !*e.IsError && e.Subtype == "success"
}

func (s *stream) End(exit int, stderr string) (agent.Outcome, agent.Problem) {
	out, e := s.usage(), s.result
	switch {
	case e == nil:
		return out, s.EndedEarly(exit, stderr)
	case e.Subtype == "error_max_budget_usd" || e.TerminalReason == "budget_exhausted":
		return out, agent.Problem{
			Kind: agent.MoneyLimit, Message: "claude stopped at its money limit of " + s.Launch.MaxMoney.String(),
			Remedy: "Raise --budget-usd to let it go on.",
		}
	case strings.HasPrefix(e.TerminalReason, "aborted"):
		return out, s.Crashed("it was interrupted")
	case !e.succeeded():
		return out, s.classify(e.APIStatus, s.apiError, cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.TerminalReason, e.Subtype))
	case exit != 0:
		return out, s.EndedEarly(exit, stderr)
	}
	return out, agent.Problem{}
}

// usage reads modelUsage, since the result's own usage leaves out subagents.
func (s *stream) usage() agent.Outcome {
	tokens, models := s.sinceResult, slices.Clone(s.models)
	var money agent.Tally
	partial := s.result == nil || s.sinceResult.Known
	if e := s.result; e != nil {
		for model, u := range e.ModelUsage {
			models.Add(modelName(model))
			tokens.Add(u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens)
			if u.CostBasis == "unknown" {
				u.CostUSD = nil // the CLI made a price up
			}
			money.Add((*agent.Count)(u.CostUSD))
		}
		free := e.Cost != nil && *e.Cost == 0
		if free && len(e.ModelUsage) == 0 && !partial {
			tokens.Known, money.Known = true, true // refused before anything was billed
		}
		// An answer cut off midway is billed and not reported. A refused one is not billed.
		partial = partial || e.TerminalReason == "aborted_streaming" && !s.DoomedByRefusal()
	}
	return agent.Outcome{
		Usage: budget.Usage{
			Model: models.String(), Reasoning: readEfforts(state.Dir(s.Launch.Env), s.Session).String(),
			Tokens: tokens.Total(), Money: (*budget.Money)(money.Total()),
		},
		Partial: partial || tokens.Incomplete || money.Incomplete && money.Known,
	}
}

// modelName drops a suffix such as "[1m]", which only some events carry.
func modelName(name string) string {
	name, _, _ = strings.Cut(name, "[")
	return name
}
