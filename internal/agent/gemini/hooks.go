package gemini

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/sys/disk"
)

var hooks = agent.Hooks{
	File: ".gemini/settings.json",
	// Gemini CLI labels each message with its hook's name, or else with the whole command.
	Layout:       agent.Layout{TimeoutKey: "timeout", TimeoutUnit: time.Millisecond, Comments: true, StopFields: `{"name": "loopproof"}`},
	LeastVersion: "0.40.0",
	TrustAdvice:  "Gemini CLI asks whether you trust this folder, restarts, and lists the hooks. Start it in this folder: from a subfolder, or with --skip-trust, it loads none.",
	Obstacles:    obstacles,
	Events: []agent.HookEvent{
		{Name: "SessionStart", Moment: agent.SessionStart},
		{Name: "BeforeAgent", Moment: agent.Prompt},
		{Name: "BeforeTool", Moment: agent.BeforeTool},
		{Name: "AfterTool", Moment: agent.AfterTool},
		{Name: "AfterAgent", Moment: agent.Stop},
	},
	Tools: agent.Tools{
		Shell: shellTool, Edit: editTools, Read: readTool,
		Passive: "read_many_files list_directory glob grep_search search_file_content web_fetch google_web_search write_todos ask_user " +
			// A subagent's own tools have events of their own.
			"invoke_agent activate_skill update_topic enter_plan_mode exit_plan_mode list_background_processes read_background_output",
	},
	NewPayload: func() agent.Payload { return new(payload) },
	Reply:      agent.CommonReply,
}

type payload struct {
	agent.Fields
	Response any `json:"tool_response"`
}

// Common leaves out what hooks added to a prompt, which Gemini CLI hands back
// in front of the person's own words.
func (p *payload) Common() agent.Fields {
	fields := p.Fields
	for strings.HasPrefix(fields.Prompt, "<hook_context>") {
		_, rest, closed := strings.Cut(fields.Prompt, "</hook_context>")
		if !closed {
			break
		}
		fields.Prompt = strings.TrimSpace(rest)
	}
	return fields
}

// Conclude reads the lines that Gemini CLI puts after a command's output,
// in the same text. A command that ran to its end is headed "Output", and only
// one that failed has an exit code.
func (p *payload) Conclude(c *agent.Call) {
	if !c.Shell {
		c.SetResult(p.Response, "", "llmContent")
		return
	}
	r, _ := p.Response.(agent.Object)
	text, _ := r["llmContent"].(string)
	if text == "" {
		return
	}
	text, opened := strings.CutPrefix(strings.TrimRight(text, "\n"), "<untrusted_context>\n")
	text, closed := strings.CutSuffix(text, "\n</untrusted_context>")
	if c.Output = text; opened != closed || !strings.HasPrefix(text, "Output:") {
		c.SetUnknown("it timed out, was cancelled, or went on in the background")
		return
	}
	takeLine(&c.Output, "Process Group PGID: ")
	_, leftovers := takeLine(&c.Output, "Background PIDs: ")
	_, signalled := takeLine(&c.Output, "Signal: ")
	// returnDisplay is the output alone. If that is all that is left, a last line
	// "Exit Code: N" was printed by the command, and the newline hides it from takeLine.
	shown, _ := r["returnDisplay"].(string)
	if strings.TrimSpace(strings.TrimPrefix(c.Output, "Output: ")) == strings.TrimSpace(shown) {
		c.Output += "\n"
	}
	code, failed := takeLine(&c.Output, "Exit Code: ")
	c.Output = strings.TrimPrefix(c.Output, "Output: ")
	switch exit, _ := strconv.Atoi(code); {
	case failed && code != "0" || signalled || r["error"] != nil:
		c.SetExit(cmp.Or(exit, 1))
	case leftovers:
		c.SetUnknown(agent.InBackground)
	default:
		c.SetExit(0)
	}
}

// takeLine removes the last line of a text if it has the label, and returns
// what follows the label.
func takeLine(text *string, label string) (value string, found bool) {
	i := strings.LastIndexByte(*text, '\n')
	if value, found = strings.CutPrefix((*text)[i+1:], label); !found || i < 0 {
		return "", false
	}
	*text = (*text)[:i]
	return value, true
}

func obstacles(in agent.Installation) (found []agent.Obstacle) {
	var settings struct {
		HooksConfig struct{ Enabled *bool }
		Security    struct{ FolderTrust struct{ Enabled *bool } }
	}
	agent.ReadSettings(filepath.Join(state.Dir(in.Env), "settings.json"), &settings)
	asksTrust := settings.Security.FolderTrust.Enabled == nil || *settings.Security.FolderTrust.Enabled
	if agent.ReadSettings(in.File, &settings); settings.HooksConfig.Enabled != nil && !*settings.HooksConfig.Enabled {
		found = append(found, agent.Obstacle{Code: "disabled", Problem: "its settings turn hooksConfig.enabled off", Remedy: "Remove that setting."})
	}
	if asksTrust && in.Env.Get("GEMINI_CLI_TRUST_WORKSPACE") != "true" && !trustsProject(in) {
		found = append(found, agent.Obstacle{Code: "untrusted", Problem: "you have not yet trusted this folder", Remedy: "Start `gemini` here, and answer its question."})
	}
	if in.Dir != in.Project && disk.Holds(in.Project, in.Dir) {
		found = append(found, agent.Obstacle{Code: "subdirectory", Problem: "it loads no hooks when it starts in a subfolder, such as this one", Remedy: "Start it in " + in.Project + "."})
	}
	return found
}

// trustsProject lets the rule for the nearest folder decide.
func trustsProject(in agent.Installation) (trusted bool) {
	var rules map[string]string
	agent.ReadSettings(cmp.Or(in.Env.Get("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(state.Dir(in.Env), "trustedFolders.json")), &rules)
	nearest := ""
	for path, rule := range rules {
		dir := path
		if rule == "TRUST_PARENT" {
			dir = filepath.Dir(path)
		}
		if disk.Holds(dir, in.Project) && len(path) > len(nearest) {
			nearest, trusted = path, rule != "DO_NOT_TRUST"
		}
	}
	return trusted
}
