package agenttest

import (
	"os"
	"path/filepath"
	"testing"
)

// copilot names no session in its requests, so all of them take steps of one Conversation.
type copilot struct{}

func (copilot) connect(_ testing.TB, url, _, _ string) []string {
	return []string{
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=claude-sonnet-4.5",
		"COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_BASE_URL=" + url, "COPILOT_PROVIDER_API_KEY=" + madeUpKey,
	}
}

func (copilot) trust(tb testing.TB, env []string, project string) {
	put(tb, filepath.Join(Getenv(env, "HOME"), ".copilot", "config.json"), encode(object{"trustedFolders": []string{project}}), 0o600)
}

// inCopilotTools words a step for Copilot CLI's tools, none of which both creates and replaces a file.
func inCopilotTools(step Step) Step {
	switch step.kind {
	case shell:
		return Tool("bash", object{"command": step.text, "description": "step", "initial_wait": 600})
	case writeFile:
		if old, err := os.ReadFile(step.name); err == nil {
			return Tool("edit", object{"path": step.name, "old_str": string(old), "new_str": step.text})
		}
		return Tool("create", object{"path": step.name, "file_text": step.text})
	}
	return step
}
