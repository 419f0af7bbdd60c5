package agent

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"loopproof/internal/sys/disk"
)

var geminiHost = Host{
	Name: "gemini", Title: "Gemini CLI", File: ".gemini/settings.json",
	Prompts: "Gemini CLI asks whether you trust this folder, restarts, and lists the hooks. Start it in this folder: from a subfolder, or with --skip-trust, it loads none.",
	events: []hookEvent{
		{"SessionStart", SessionStart}, {"BeforeAgent", Prompt}, {"BeforeTool", BeforeTool}, {"AfterTool", AfterTool}, {"AfterAgent", Stop},
	},
	tools: toolNames{
		shell: "run_shell_command", edit: "write_file replace", read: "read_file",
		inert: "read_many_files list_directory glob grep_search search_file_content web_fetch google_web_search write_todos ask_user",
	},
	finish: finishGemini,
	// Each message is signed with its hook's name, or else with the whole command.
	layout:   layout{timeout: "timeout", perSecond: 1000, comments: true, onStop: object{"name": "loopproof"}},
	programs: []string{"gemini"}, folder: ".gemini",
	obstacles: geminiObstacles,
}

// finishGemini reads the lines that Gemini CLI puts after a command's output,
// in the same text. A command that ran to its end is headed "Output", and only
// one that failed has an exit code.
func finishGemini(p *payload, c *Call) {
	if !c.shell {
		c.returned(p.Response, "")
		return
	}
	r, _ := p.Response.(object)
	text, _ := r["llmContent"].(string)
	if text == "" {
		return
	}
	text, opened := strings.CutPrefix(strings.TrimRight(text, "\n"), "<untrusted_context>\n")
	text, closed := strings.CutSuffix(text, "\n</untrusted_context>")
	if c.Output = text; opened != closed || !strings.HasPrefix(text, "Output:") {
		c.unknown("it timed out, was cancelled, or went on in the background")
		return
	}
	takeLine(&c.Output, "Process Group PGID: ")
	_, leftovers := takeLine(&c.Output, "Background PIDs: ")
	_, signalled := takeLine(&c.Output, "Signal: ")
	// Where the output as shown ends in such a line, it may be the command's own.
	shown, _ := r["returnDisplay"].(string)
	if strings.TrimSpace(strings.TrimPrefix(c.Output, "Output: ")) == strings.TrimSpace(shown) {
		c.Output += "\n"
	}
	code, failed := takeLine(&c.Output, "Exit Code: ")
	c.Output = strings.TrimPrefix(c.Output, "Output: ")
	switch exit, _ := strconv.Atoi(code); {
	case failed && code != "0" || signalled || r["error"] != nil:
		c.exited(cmp.Or(exit, 1))
	case leftovers:
		c.unknown(inBackground)
	default:
		c.exited(0)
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

func geminiObstacles(s site) (found []Obstacle) {
	var settings struct {
		HooksConfig struct{ Enabled *bool }
		Security    struct{ FolderTrust struct{ Enabled *bool } }
	}
	readJSON(filepath.Join(geminiHome(s.env), "settings.json"), &settings)
	asksTrust := settings.Security.FolderTrust.Enabled == nil || *settings.Security.FolderTrust.Enabled
	if readJSON(s.file, &settings); settings.HooksConfig.Enabled != nil && !*settings.HooksConfig.Enabled {
		found = append(found, Obstacle{Code: "disabled", Problem: "its settings turn hooksConfig.enabled off", Remedy: "Remove that setting."})
	}
	if asksTrust && getenv(s.env, "GEMINI_CLI_TRUST_WORKSPACE") != "true" && !geminiTrusts(s) {
		found = append(found, Obstacle{Code: "untrusted", Problem: "you have not yet trusted this folder", Remedy: "Start `gemini` here, and answer its question."})
	}
	if s.dir != s.project && disk.Holds(s.project, s.dir) {
		found = append(found, Obstacle{Code: "subdirectory", Problem: "it loads no hooks when it starts in a subfolder, such as this one", Remedy: "Start it in " + s.project + "."})
	}
	return found
}

// geminiTrusts lets the rule for the nearest folder decide.
func geminiTrusts(s site) (trusted bool) {
	var rules map[string]string
	readJSON(cmp.Or(getenv(s.env, "GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(geminiHome(s.env), "trustedFolders.json")), &rules)
	nearest := ""
	for path, rule := range rules {
		dir := path
		if rule == "TRUST_PARENT" {
			dir = filepath.Dir(path)
		}
		if disk.Holds(dir, s.project) && len(path) > len(nearest) {
			nearest, trusted = path, rule != "DO_NOT_TRUST"
		}
	}
	return trusted
}
