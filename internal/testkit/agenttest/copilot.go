package agenttest

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// copilot names no session in its requests. A wrapper names those that a run starts, and
// all others take steps of one Conversation.
type copilot struct{}

func (copilot) connect(tb testing.TB, url, _, bin string) []string {
	path := filepath.Join(bin, "copilot")
	must(tb, os.Rename(path, path+".real"))
	// It would unpack itself into each fresh home. It masks a header's value wherever that stands
	// in its output, so the value must be no bare number.
	put(tb, path, "#!/bin/sh\n"+exportCache("COPILOT_PKG_CACHE_HOME")+"case \"$*\" in *--usage-output-file*) export COPILOT_PROVIDER_HEADERS=\""+scriptedSession+": scripted-$$\" ;; esac\nexec \"$0.real\" \"$@\"\n", 0o700)
	return []string{
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=claude-sonnet-4.5",
		"COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_BASE_URL=" + url, "COPILOT_PROVIDER_API_KEY=" + madeUpKey,
	}
}

func (copilot) trust(tb testing.TB, env []string, project string) {
	put(tb, filepath.Join(Getenv(env, "HOME"), ".copilot", "config.json"), encode(object{"trustedFolders": []string{project}}), 0o600)
}

// inCopilotTools words a step for Copilot CLI's tools, none of which both creates and replaces a file.
func inCopilotTools(step Step, request []byte) Step {
	switch step.kind {
	case shell:
		return Tool("bash", object{"command": step.text, "description": "step", "initial_wait": 600})
	case writeFile:
		if dir := regexp.MustCompile(`Current working directory: ([^\\"]+)`).FindSubmatch(request); dir != nil && !filepath.IsAbs(step.name) {
			step.name = filepath.Join(string(dir[1]), step.name)
		}
		if old, err := os.ReadFile(step.name); err == nil {
			return Tool("edit", object{"path": step.name, "old_str": string(old), "new_str": step.text})
		}
		return Tool("create", object{"path": step.name, "file_text": step.text})
	}
	return step
}
