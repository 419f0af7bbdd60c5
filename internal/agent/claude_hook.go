package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/disk"
)

var claudeEvents = []hookEvent{
	{"SessionStart", SessionStart}, {"UserPromptSubmit", Prompt}, {"PreToolUse", BeforeTool},
	{"PostToolUse", AfterTool}, {"Stop", Stop}, {"PostToolUseFailure", AfterTool},
}

var claudeTools = toolNames{
	shell: "Bash", edit: "Write Edit MultiEdit NotebookEdit", read: "Read",
	inert: "Grep Glob LS WebFetch WebSearch TodoWrite AskUserQuestion ToolSearch EnterPlanMode ExitPlanMode",
}

var claudeHost = Host{
	Name: "claude", Title: "Claude Code",
	// Hooks in settings.json do not fire when Claude Code starts in a subfolder. These do.
	File:     ".claude/settings.local.json",
	Prompts:  "Claude Code asks once whether you trust this folder, and may ask before it runs `loopproof claim`.",
	events:   claudeEvents,
	tools:    claudeTools,
	finish:   finishClaude,
	layout:   layout{timeout: "timeout", perSecond: 1},
	programs: []string{"claude"}, folder: ".claude",
	obstacles: claudeObstacles,
}

// finishClaude knows that Claude Code also reports success for a command that
// timed out, and for exit 1 from the likes of grep and diff.
func finishClaude(p *payload, c *Call) {
	if !c.shell {
		c.returned(p.Response, p.Error)
		return
	}
	if p.Event == "PostToolUseFailure" {
		c.Output = p.Error
		var code int
		if _, err := fmt.Sscanf(p.Error, "Exit code %d", &code); err != nil || code == 0 {
			c.Outcome, c.Reason = proof.Errored, "it did not run to its end"
			return
		}
		c.exited(code)
		return
	}
	r, _ := p.Response.(object)
	stdout, reported := r["stdout"].(string)
	stderr, _ := r["stderr"].(string)
	c.Output = strings.TrimSpace(stdout + "\n" + stderr)
	switch {
	case !reported:
	case r["timedOutAfterMs"] != nil:
		c.unknown("it timed out")
	case r["backgroundTaskId"] != nil:
		c.unknown(inBackground)
	case r["interrupted"] == true:
		c.unknown("it was interrupted")
	case r["returnCodeInterpretation"] != nil || r["exitMeaning"] != nil:
		c.exited(1)
	default:
		// No version that we know gives a code here, but one that is given is believed.
		code, _ := r["exit_code"].(float64)
		camel, _ := r["exitCode"].(float64)
		c.exited(int(cmp.Or(code, camel)))
	}
}

func claudeObstacles(s site) (found []Obstacle) {
	// The first file that has the setting decides.
	for _, file := range []string{s.file, filepath.Join(s.project, ".claude", "settings.json"), filepath.Join(claudeHome(s.env), "settings.json")} {
		var settings struct{ DisableAllHooks *bool }
		if readJSON(file, &settings); settings.DisableAllHooks == nil {
			continue
		}
		if *settings.DisableAllHooks {
			found = append(found, Obstacle{Code: "disabled", Problem: file + " sets disableAllHooks", Remedy: "Remove that setting."})
		}
		break
	}
	var state struct {
		Projects map[string]struct{ HasTrustDialogAccepted bool }
	}
	readJSON(filepath.Join(cmp.Or(getenv(s.env, "CLAUDE_CONFIG_DIR"), underHome(s.env, "")), ".claude.json"), &state)
	for dir, project := range state.Projects {
		if project.HasTrustDialogAccepted && disk.Holds(dir, s.project) {
			return found
		}
	}
	return append(found, Obstacle{
		Code: "untrusted", Problem: "you have not yet trusted this folder, so the hooks fire only under `claude -p`",
		Remedy: "Start `claude` here, and answer its question.",
	})
}
