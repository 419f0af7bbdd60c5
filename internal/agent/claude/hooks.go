package claude

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/core/proof"
)

var hooks = agent.Hooks{
	// Hooks in settings.json do not fire when Claude Code starts in a subfolder. These do.
	File:      ".claude/settings.local.json",
	Layout:    agent.Layout{TimeoutKey: "timeout", TimeoutUnit: time.Second},
	Worktrees: agent.EitherFile,
	// Some older ones fire no hook at all once the settings have an event that they do not know.
	LeastVersion: "2.1.0",
	TrustAdvice:  "Claude Code asks once whether you trust this folder, and may ask before it runs `loopproof claim`.",
	Obstacles:    obstacles,
	Events: []agent.HookEvent{
		{Name: "SessionStart", Moment: agent.SessionStart},
		{Name: "UserPromptSubmit", Moment: agent.Prompt},
		{Name: "PreToolUse", Moment: agent.BeforeTool},
		{Name: "PostToolUse", Moment: agent.AfterTool},
		{Name: "Stop", Moment: agent.Stop},
		{Name: "PostToolUseFailure", Moment: agent.AfterTool},
	},
	Tools: agent.Tools{
		Shell: "Bash PowerShell", Edit: editTools, Read: "Read",
		Passive: "Grep Glob LS WebFetch WebSearch TodoWrite AskUserQuestion ToolSearch EnterPlanMode ExitPlanMode " +
			// A subagent's own tools have events of their own.
			"Agent Task Skill TaskCreate TaskUpdate TaskGet TaskList TaskOutput TaskStop BashOutput KillShell SendMessage " +
			"LSP ListMcpResourcesTool ReadMcpResourceTool CronCreate CronList CronDelete ScheduleWakeup",
	},
	NewPayload: func() agent.Payload { return new(payload) },
	Reply:      agent.CommonReply,
}

type payload struct {
	agent.Fields
	Response any                             `json:"tool_response"`
	Error    string                          `json:"error"`
	Tasks    []struct{ Type, Status string } `json:"background_tasks"`
}

// Common recognises the prompt that Claude Code writes when a background task ends, and
// reads the tasks that a stop lists.
func (p *payload) Common() agent.Fields {
	fields := p.Fields
	fields.Notice = strings.HasPrefix(strings.TrimSpace(p.Prompt), "<task-notification>")
	if p.Tasks != nil {
		fields.Running = &agent.Running{}
	}
	for _, task := range p.Tasks {
		switch {
		case task.Status != "running" && task.Status != "pending":
		case task.Type == "subagent":
			fields.Running.Subagents = true
		default:
			fields.Running.Commands = true
		}
	}
	return fields
}

// Conclude does not take PostToolUse for a pass. Claude Code also sends it for a
// command that timed out, and for exit 1 from the likes of grep and diff.
func (p *payload) Conclude(c *agent.Call) {
	if !c.Shell {
		c.SetResult(p.Response, p.Error)
		return
	}
	if p.Event == "PostToolUseFailure" {
		c.Output = p.Error
		var code int
		if _, err := fmt.Sscanf(p.Error, "Exit code %d", &code); err != nil || code == 0 {
			c.Outcome, c.Reason = proof.Errored, "it did not run to its end"
			return
		}
		c.SetExit(code)
		return
	}
	r, _ := p.Response.(agent.Object)
	stdout, reported := r["stdout"].(string)
	stderr, _ := r["stderr"].(string)
	c.Output = strings.TrimSpace(stdout + "\n" + stderr)
	switch {
	case !reported:
	case r["timedOutAfterMs"] != nil:
		c.SetUnknown("it timed out")
	case r["backgroundTaskId"] != nil:
		c.SetUnknown(agent.InBackground)
	case r["interrupted"] == true:
		c.SetUnknown("it was interrupted")
	case r["returnCodeInterpretation"] != nil || r["exitMeaning"] != nil:
		c.SetExit(1)
	default:
		// No version that we know gives a code here, but one that is given is believed.
		code, _ := r["exit_code"].(float64)
		camel, _ := r["exitCode"].(float64)
		c.SetExit(int(cmp.Or(code, camel)))
	}
}

func obstacles(in agent.Installation) (found []agent.Obstacle) {
	// The first file that has the setting decides.
	for _, file := range []string{in.File, filepath.Join(in.Project, ".claude", "settings.json"), filepath.Join(state.Dir(in.Env), "settings.json")} {
		var settings struct{ DisableAllHooks *bool }
		if agent.ReadSettings(file, &settings); settings.DisableAllHooks == nil {
			continue
		}
		if *settings.DisableAllHooks {
			found = append(found, agent.Obstacle{Code: "disabled", Problem: file + " sets disableAllHooks", Remedy: "Remove that setting."})
		}
		break
	}
	var trust struct {
		Projects map[string]struct{ HasTrustDialogAccepted bool }
	}
	agent.ReadSettings(state.HomeFile(in.Env, ".claude.json"), &trust)
	for dir, project := range trust.Projects {
		if project.HasTrustDialogAccepted && in.Within(dir) {
			return found
		}
	}
	return append(found, agent.Obstacle{
		Code: "untrusted", Problem: "you have not yet trusted this folder, so the hooks fire only under `claude -p`",
		Remedy: "Start `claude` here, and answer its question.",
	})
}
