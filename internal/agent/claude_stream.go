package agent

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/budget"
)

type claudeEvent struct {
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

	Message claudeMessage
	Parent  string `json:"parent_tool_use_id"`

	IsError        *bool  `json:"is_error"`
	TerminalReason string `json:"terminal_reason"`
	APIStatus      int    `json:"api_error_status"`
	Result         string
	Errors         []string
	Cost           *price `json:"total_cost_usd"`
	ModelUsage     map[string]claudeModelUsage
	Denials        []struct {
		Tool  string      `json:"tool_name"`
		Input claudeInput `json:"tool_input"`
	} `json:"permission_denials"`
}

type claudeMessage struct {
	ID, Model string
	Content   []struct {
		Type, Text, ID, Name string
		Input                claudeInput
		ToolUseID            string `json:"tool_use_id"`
		IsError              bool   `json:"is_error"`
	}
	Usage struct {
		Input      *count `json:"input_tokens"`
		Output     *count `json:"output_tokens"`
		CacheRead  *count `json:"cache_read_input_tokens"`
		CacheWrite *count `json:"cache_creation_input_tokens"`
	}
}

type claudeInput struct {
	Command, Pattern, Description string
	File                          string `json:"file_path"`
	Notebook                      string `json:"notebook_path"`
}

func (in claudeInput) path() string { return cmp.Or(in.File, in.Notebook) }

type claudeModelUsage struct {
	InputTokens, OutputTokens                      *count
	CacheReadInputTokens, CacheCreationInputTokens *count
	CostUSD                                        *price
	CostBasis                                      string
}

func claudeEdits(tool string) bool {
	return tool == "Edit" || tool == "Write" || tool == "MultiEdit" || tool == "NotebookEdit"
}

type claudeStream struct {
	*reader
	tools   []string
	pending calls
	// result is the latest: a session may give several, each with running totals.
	result *claudeEvent
	// unsettled counts the messages since result. Each comes once per block.
	unsettled tally
	messages  recent
	models    names
	apiError  string
	resetsAt  int64
}

func (c claude) NewReader(l Launch) Reader {
	s := &claudeStream{pending: calls{}}
	s.reader = newReader(c.Name(), l, s)
	return s
}

func (s *claudeStream) event(line []byte) {
	var e claudeEvent
	decode(line, &e)
	s.session = cmp.Or(s.session, e.Session)
	switch {
	case e.Type == "system" && e.Subtype == "init":
		s.began(e)
	case e.Type == "system" && e.Subtype == "api_retry":
		s.retrying(e)
	case e.Type == "rate_limit_event" && e.RateLimit.Status == "rejected":
		s.resetsAt = e.RateLimit.ResetsAt
	case e.Type == "assistant" && e.Message.Model == "<synthetic>":
		s.apiError = e.Error
	case e.Type == "assistant":
		s.answered(e)
	case e.Type == "user":
		for _, block := range e.Message.Content {
			if c := s.pending.take(block.ToolUseID); !block.IsError {
				s.work.succeeded(c)
			}
		}
	case e.Type == "result":
		s.settled(e)
	}
}

func (s *claudeStream) began(e claudeEvent) {
	s.tools = e.Tools
	switch {
	case s.launch.ReadOnly:
	case slices.Contains([]string{"default", "manual", "dontAsk", "plan"}, e.PermissionMode):
		s.doom(s.notPermitted(fmt.Sprintf("it was asked for the permission mode acceptEdits, and took %s", e.PermissionMode)))
	case len(e.Tools) > 0 && !slices.ContainsFunc(e.Tools, func(tool string) bool { return claudeEdits(tool) || tool == "Bash" }):
		s.doom(s.notPermitted("its Edit, Write and Bash tools are all denied"))
	}
}

// retrying cuts short three minutes of retries. The first are let through:
// that is how an expired token is renewed, and how a burst passes.
func (s *claudeStream) retrying(e claudeEvent) {
	s.doing("Retry", e.Error)
	wait := time.Duration(min(e.RetryDelay, 1e12)) * time.Millisecond
	f := s.refusal(e.ErrorStatus, e.Error, fmt.Sprintf("%s (HTTP %d)", e.Error, e.ErrorStatus))
	if f.kind == RateLimit && wait > longWait {
		f.retryAfter = max(f.retryAfter, wait)
		s.doom(f)
	}
	if f.kind == Login && e.Attempt >= 2 || f.kind == RateLimit && e.Attempt >= 3 {
		s.doom(f)
	}
}

func (s *claudeStream) refusal(status int, kind, detail string) fault {
	switch {
	case kind == "billing_error" || status == http.StatusPaymentRequired:
		return s.outOfCredit(detail)
	case kind == "authentication_failed" || status == http.StatusUnauthorized || status == http.StatusForbidden:
		if key := firstSet(s.launch.Env, claudeKeys...); key != "" {
			return s.loginFailed(detail, fmt.Sprintf("Correct %s, or unset it and run `claude auth login`.", key))
		}
		return s.loginFailed(detail, "Run `claude auth login`, or set ANTHROPIC_API_KEY.")
	case status == http.StatusTooManyRequests || kind == "rate_limit" && status < http.StatusInternalServerError:
		return s.rateLimited(detail, max(0, time.Until(time.Unix(s.resetsAt, 0))))
	}
	return s.crashed(detail)
}

func (s *claudeStream) answered(e claudeEvent) {
	m := e.Message
	s.apiError = ""
	s.models.add(claudeModel(m.Model))
	if s.messages.first(m.ID) {
		s.unsettled.add(m.Usage.Input, m.Usage.Output, m.Usage.CacheRead, m.Usage.CacheWrite)
	}
	for _, block := range m.Content {
		switch in := block.Input; {
		case block.Type == "text" && e.Parent == "":
			s.said = block.Text
		case block.Type == "tool_use":
			s.doing(block.Name, cmp.Or(s.short(in.path()), in.Command, in.Pattern, in.Description))
			s.pending.put(block.ID, call{edit: claudeEdits(block.Name), shell: block.Name == "Bash"})
			// A tool that is denied outright is not on offer, and so not among the denials.
			if claudeEdits(block.Name) && len(s.tools) > 0 && !slices.Contains(s.tools, block.Name) {
				s.editRefused(in.path())
			}
		}
	}
}

func (s *claudeStream) settled(e claudeEvent) {
	for _, denial := range e.Denials {
		if claudeEdits(denial.Tool) {
			s.editRefused(denial.Input.path())
		}
	}
	if e.succeeded() && e.Result != "" {
		s.said = e.Result
	}
	if len(e.ModelUsage) > 0 {
		s.unsettled = tally{}
	} else if s.result != nil {
		e.ModelUsage, e.Cost = s.result.ModelUsage, s.result.Cost
	}
	s.result = &e
}

// succeeded does not trust the subtype alone, which is "success" after an API error.
func (e claudeEvent) succeeded() bool {
	return e.IsError != nil && !*e.IsError && e.Subtype == "success"
}

func (s *claudeStream) outcome(exit int, stderr string) (Outcome, fault) {
	out, e := s.usage(), s.result
	switch {
	case e == nil:
		return out, s.endedEarly(exit, stderr)
	case e.Subtype == "error_max_budget_usd" || e.TerminalReason == "budget_exhausted":
		return out, fault{
			kind: MoneyLimit, message: "claude stopped at its money limit of " + s.launch.MaxMoney.String(),
			remedy: "Raise --budget-usd to let it go on.",
		}
	case strings.HasPrefix(e.TerminalReason, "aborted"):
		return out, s.crashed("it was interrupted")
	case !e.succeeded():
		return out, s.refusal(e.APIStatus, s.apiError, cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.TerminalReason, e.Subtype))
	case exit != 0:
		return out, s.endedEarly(exit, stderr)
	}
	return out, fault{}
}

// usage reads modelUsage, since the result's own usage leaves out subagents.
func (s *claudeStream) usage() Outcome {
	tokens, models := s.unsettled, slices.Clone(s.models)
	var money tally
	partial := s.result == nil || s.unsettled.any
	if e := s.result; e != nil {
		for model, u := range e.ModelUsage {
			models.add(claudeModel(model))
			tokens.add(u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens)
			if u.CostBasis == "unknown" {
				u.CostUSD = nil // the CLI made a price up
			}
			money.add((*count)(u.CostUSD))
		}
		if len(e.ModelUsage) == 0 && !partial && e.Cost != nil && *e.Cost == 0 {
			tokens.any, money.any = true, true // refused before anything was billed
		}
		// An answer cut off midway is billed and not reported. A refused one is not billed.
		partial = partial || e.TerminalReason == "aborted_streaming" && s.cause.kind != Login && s.cause.kind != RateLimit
	}
	return Outcome{
		Usage: budget.Usage{
			Model: models.String(), Reasoning: claudeEfforts(claudeHome(s.launch.Env), s.session).String(),
			Tokens: tokens.total(), Money: (*budget.Money)(money.total()),
		},
		Partial: partial || tokens.flawed || money.flawed && money.any,
	}
}

// claudeModel drops a suffix such as "[1m]", which only some events carry.
func claudeModel(name string) string {
	name, _, _ = strings.Cut(name, "[")
	return name
}
