package codex

import (
	"cmp"
	"time"

	"loopproof/internal/agent"
)

var hooks = agent.Hooks{
	File:         ".codex/hooks.json",
	Layout:       agent.Layout{TimeoutKey: "timeout", TimeoutUnit: time.Second},
	Worktrees:    agent.MainFile,
	LeastVersion: "0.130.0",
	TrustAdvice:  "Codex asks whether you trust this folder, and then says \"Hooks need review\". Until you approve them, it skips them without a word.",
	Obstacles:    obstacles,
	Events: []agent.HookEvent{
		{Name: "SessionStart", Moment: agent.SessionStart},
		{Name: "UserPromptSubmit", Moment: agent.Prompt},
		{Name: "PreToolUse", Moment: agent.BeforeTool},
		{Name: "PostToolUse", Moment: agent.AfterTool},
		{Name: "Stop", Moment: agent.Stop},
	},
	Tools: agent.Tools{
		Shell: "Bash", Edit: "apply_patch", Read: "view_image",
		Passive: "update_plan web_search request_user_input list_mcp_resources list_mcp_resource_templates read_mcp_resource clocksleep " +
			// A subagent's own tools have events of their own. A namespace is joined to a tool's name with nothing between.
			"spawn_agent wait_agent send_input resume_agent close_agent collaborationspawn_agent collaborationwait_agent collaborationlist_agents " +
			"collaborationlist_agent_models collaborationsend_message collaborationfollowup_task collaborationinterrupt_agent",
	},
	NewPayload: func() agent.Payload { return new(payload) },
	Reply:      agent.CommonReply,
}

type payload struct {
	agent.Fields
	TurnID     string `json:"turn_id"`
	Transcript string `json:"transcript_path"`
	Response   any    `json:"tool_response"`
}

func (p *payload) Common() agent.Fields {
	fields := p.Fields
	fields.PromptID = cmp.Or(p.PromptID, p.TurnID)
	return fields
}

// Conclude looks in the transcript, because the payload of a command that
// failed is just like that of one that passed.
func (p *payload) Conclude(c *agent.Call) {
	if !c.Shell {
		c.SetResult(p.Response, "")
		return
	}
	c.Output, _ = p.Response.(string)
	if code := readExitCode(p.Transcript, p.CallID); code != nil {
		c.SetExit(*code)
		return
	}
	c.SetUnknown("Codex did not say how it exited; run it with `loopproof exec -- CMD`")
}
