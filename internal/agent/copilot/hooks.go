package copilot

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

var hooks = agent.Hooks{
	File:         ".github/hooks/loopproof.json",
	Layout:       agent.Layout{Flat: true, TimeoutKey: "timeoutSec", TimeoutUnit: time.Second},
	LeastVersion: "1.0.102",
	TrustAdvice:  "Copilot CLI asks whether you trust this folder. Have it remember that, or `copilot -p` runs no hooks.",
	Obstacles:    obstacles,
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
		Shell: "Bash", Edit: "Write Edit", Read: "Read",
		Passive: "Grep Glob WebFetch WebSearch TodoWrite AskUserQuestion Skill skill sql session_store_sql fetch_copilot_cli_documentation " +
			// What a subagent or a command in the background writes is not these tools' doing.
			"Agent read_agent write_agent list_agents read_bash list_bash stop_bash read_powershell list_powershell stop_powershell",
	},
	NewPayload: func() agent.Payload { return new(payload) },
	Reply:      reply,
	Borrows:    borrows,
}

// borrows recognises an event that Copilot CLI sends to a hook in Claude Code's settings.
// Its variable is not enough, since a Claude Code that it started has that too.
func borrows(owner string, event []byte, env agent.Env) bool {
	if owner != "claude" || env.Get(marker) == "" {
		return false
	}
	var fields struct{ Timestamp any }
	agent.Decode(event, &fields)
	return fields.Timestamp != nil
}

type payload struct {
	agent.Fields
	Parent     string `json:"parent_agent_id"`
	Transcript string `json:"transcript_path"`
	Result     any    `json:"tool_result"`
	Error      string `json:"error"`
}

// Common gives a subagent, which has a session of its own, to its parent's conversation.
func (p *payload) Common() agent.Fields {
	fields := p.Fields
	fields.Notice = strings.HasPrefix(strings.TrimSpace(p.Prompt), "<system_notification>")
	if p.Parent != "" {
		fields.Session, fields.Subagent, fields.Delegated = p.Parent, cmp.Or(p.Subagent, p.Session), true
	} else if p.Event == "Stop" && subagentsWork(p.Transcript) {
		fields.Running = &agent.Running{Subagents: true}
	}
	return fields
}

// subagentsWork reads in the transcript whether a subagent is still at work in the
// background, which a stop does not say. The transcript is written with a delay, and may
// lack a subagent's start or its end, so it is given a moment to reach this stop.
func subagentsWork(transcript string) bool {
	const tries, pause = 40, 50 * time.Millisecond
	working, current := readSubagents(transcript)
	for try := 0; transcript != "" && !current && try < tries; try++ {
		time.Sleep(pause)
		working, current = readSubagents(transcript)
	}
	return working
}

// readSubagents also reports whether the transcript has reached a stop that is still unanswered.
func readSubagents(transcript string) (busy, current bool) {
	working := match.Set{}
	agent.ReadLines(transcript, func(line []byte) {
		if bytes.Contains(line, []byte(`"agentStop"`)) {
			current = bytes.Contains(line, []byte(`"hook.start"`))
		}
		if !bytes.Contains(line, []byte(`"subagent.`)) && !bytes.Contains(line, []byte(`"session.resume"`)) && !bytes.Contains(line, []byte(`"abort"`)) {
			return
		}
		var record struct {
			Type, AgentID string
			Data          struct{ ExecutionMode string }
		}
		switch agent.Decode(line, &record); record.Type {
		case "subagent.started":
			if record.Data.ExecutionMode == "background" {
				working[record.AgentID] = true
			}
		case "subagent.completed", "subagent.failed":
			delete(working, record.AgentID)
		case "session.resume", "abort":
			clear(working)
		}
	})
	return len(working) > 0, current
}

// completed matches the line that Copilot CLI puts after the output of a command that has ended.
var completed = match.Regexp(`\n?<shellId: \S+ completed with exit code (\d+)>\s*$`)

// Conclude does not take PostToolUse for a pass: it also comes for a command that failed.
func (p *payload) Conclude(c *agent.Call) {
	if !c.Shell {
		c.SetResult(p.Result, p.Error, "text_result_for_llm")
		return
	}
	result, _ := p.Result.(agent.Object)
	c.Output, _ = result["text_result_for_llm"].(string)
	switch ending := completed.Groups(c.Output); {
	case p.Error != "":
		c.Output, c.Outcome, c.Reason = p.Error, proof.Errored, "it did not run to its end"
	case ending != nil:
		code, _ := strconv.Atoi(ending[1])
		c.Output = strings.TrimSuffix(c.Output, ending[0])
		c.SetExit(code)
	case c.Output != "":
		c.SetUnknown(agent.InBackground)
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

func obstacles(in agent.Installation) (found []agent.Obstacle) {
	var settings struct {
		DisableAllHooks bool
		TrustedFolders  []string
	}
	agent.ReadSettings(filepath.Join(state.Dir(in.Env), "config.json"), &settings)
	trusted := slices.ContainsFunc(settings.TrustedFolders, in.Within)
	// The last file that has the setting decides.
	project := filepath.Join(in.Project, ".github", "copilot")
	for _, file := range []string{filepath.Join(state.Dir(in.Env), "settings.json"), filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json")} {
		agent.ReadSettings(file, &settings)
	}
	if settings.DisableAllHooks {
		found = append(found, agent.Obstacle{Code: "disabled", Problem: "its settings have disableAllHooks", Remedy: "Remove that setting."})
	}
	if !trusted {
		found = append(found, agent.Obstacle{
			Code: "untrusted", Problem: "you have not yet trusted this folder for good", Remedy: "Start `copilot` here, and have it remember your answer.",
		})
	}
	return found
}
