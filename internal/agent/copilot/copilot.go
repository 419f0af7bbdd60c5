// Package copilot describes GitHub Copilot CLI, from its documentation.
package copilot

import (
	"time"

	"loopproof/internal/agent"
)

// Descriptor is Copilot CLI, as a host.
var Descriptor = agent.Descriptor{
	Name: "copilot", Title: "GitHub Copilot CLI", Program: "copilot",
	Variables: agent.Variables{Markers: "COPILOT_CLI"},
	Hooks: &agent.Hooks{
		File: ".github/hooks/loopproof.json", Untested: true,
		Layout:      agent.Layout{Flat: true, TimeoutKey: "timeoutSec", TimeoutUnit: time.Second},
		TrustAdvice: "Copilot CLI runs a repository's hooks only in a folder that you trust.",
		// Each event also has a name in camel case. Under these names, Copilot CLI
		// sends the fields that most hosts share, and the tools' names below.
		Events: []agent.HookEvent{
			{Name: "SessionStart", Moment: agent.SessionStart},
			{Name: "UserPromptSubmit", Moment: agent.Prompt},
			{Name: "PreToolUse", Moment: agent.BeforeTool},
			{Name: "PostToolUse", Moment: agent.AfterTool},
			{Name: "Stop", Moment: agent.Stop},
			{Name: "PostToolUseFailure", Moment: agent.AfterTool},
		},
		Tools: agent.Tools{
			Shell: "Bash", Edit: "Write Edit MultiEdit NotebookEdit", Read: "Read",
			Passive: "Grep Glob LS WebFetch WebSearch TodoWrite AskUserQuestion ToolSearch EnterPlanMode ExitPlanMode",
		},
		NewPayload: func() agent.Payload { return new(payload) },
		Reply:      reply,
	},
}

type payload struct {
	agent.Fields
	Result any    `json:"tool_result"`
	Error  string `json:"error"`
}

// Conclude never counts a command as passed: the documented result has no exit code.
func (p *payload) Conclude(c *agent.Call) {
	c.SetResult(p.Result, p.Error, "text_result_for_llm")
	if c.Shell && p.Error == "" {
		c.Exit = -1
		c.SetUnknown("Copilot CLI does not say how a command exited")
	}
}

// reply sends the person's message as a line of progress, ahead of the decision.
func reply(_ agent.Event, a agent.Answer) (lines string) {
	if a.Message != "" {
		lines = agent.JSONLine(agent.Object{"type": "progress", "message": a.Message})
	}
	fields := agent.Object{}
	if a.Block != "" {
		fields["decision"], fields["reason"] = "block", a.Block
	}
	if a.Context != "" {
		fields["additionalContext"] = a.Context
	}
	return lines + agent.JSONLine(fields)
}
