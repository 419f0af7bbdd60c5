// Package cursor describes Cursor, from its documentation.
package cursor

import (
	"cmp"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/core/proof"
)

// Descriptor is Cursor, as a host.
var Descriptor = agent.Descriptor{
	Name: "cursor", Title: "Cursor", Program: "cursor-agent",
	Variables: agent.Variables{Markers: "CURSOR_AGENT"},
	Hooks: &agent.Hooks{
		File: ".cursor/hooks.json", Untested: true,
		// Cursor's own limit on follow-ups is below ours, and would silently end a turn.
		Layout:      agent.Layout{Flat: true, TimeoutKey: "timeout", TimeoutUnit: time.Second, StopFields: `{"loop_limit": null}`},
		TrustAdvice: "Cursor runs hooks only in a workspace that you trust. It shows no closing message, so read the verdict with `loopproof status`.",
		Events: []agent.HookEvent{
			{Name: "sessionStart", Moment: agent.SessionStart},
			{Name: "beforeSubmitPrompt", Moment: agent.Prompt},
			{Name: "preToolUse", Moment: agent.BeforeTool},
			{Name: "postToolUse", Moment: agent.AfterTool},
			{Name: "postToolUseFailure", Moment: agent.AfterTool},
			{Name: "stop", Moment: agent.Stop},
		},
		Tools:      agent.Tools{Shell: "Shell", Edit: "Write Edit Delete", Read: "Read", Passive: "Grep Glob WebSearch WebFetch"},
		NewPayload: func() agent.Payload { return new(payload) },
		Reply:      reply,
	},
}

type payload struct {
	agent.Fields
	Conversation string   `json:"conversation_id"`
	Roots        []string `json:"workspace_roots"`
	Status       string   `json:"status"`

	Output       any    `json:"tool_output"`
	ErrorMessage string `json:"error_message"`
	FailureType  string `json:"failure_type"`
}

func (p *payload) Common() agent.Fields {
	fields := p.Fields
	fields.Session = cmp.Or(p.Conversation, p.Session)
	if fields.Dir == "" && len(p.Roots) > 0 {
		fields.Dir = p.Roots[0]
	}
	fields.Aborted = p.Status == "aborted" || p.Status == "error"
	return fields
}

func (p *payload) Conclude(c *agent.Call) {
	switch {
	case !c.Shell:
		c.SetResult(p.Output, p.ErrorMessage)
	case p.Event == "postToolUseFailure" && p.FailureType == "error":
		c.Output = p.ErrorMessage
		c.SetExit(1)
	case p.Event == "postToolUseFailure":
		c.Output, c.Outcome, c.Reason = p.ErrorMessage, proof.Errored, "it did not run to its end"
	default:
		// A command's result is JSON inside a string.
		var result struct {
			ExitCode       any
			Stdout, Stderr string
		}
		c.Output, _ = p.Output.(string)
		agent.Decode([]byte(c.Output), &result)
		if code, ok := result.ExitCode.(float64); ok {
			c.Output = result.Stdout + result.Stderr
			c.SetExit(int(code))
		}
	}
}

func reply(e agent.Event, a agent.Answer) string {
	fields := agent.Object{}
	if e.Moment == agent.Prompt {
		fields["continue"], a.Context = true, ""
	}
	for key, text := range map[string]string{"followup_message": a.Block, "additional_context": a.Context, "user_message": a.Message} {
		if text != "" {
			fields[key] = text
		}
	}
	return agent.JSONLine(fields)
}
