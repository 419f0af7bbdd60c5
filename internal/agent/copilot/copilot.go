// Package copilot describes GitHub Copilot CLI.
package copilot

import "loopproof/internal/agent"

const (
	name   = "copilot"
	marker = "COPILOT_CLI"
)

// Descriptor is Copilot CLI, as a builder, a critic and a host.
var Descriptor = agent.Descriptor{
	Name: name, Title: "GitHub Copilot CLI", Program: name,
	Variables: agent.Variables{
		Markers:    marker + " COPILOT_AGENT_SESSION_ID",
		PerSession: "COPILOT_CLI_BINARY_VERSION COPILOT_CLI_RESOLVED_DIST_DIR COPILOT_HOOK_DIR COPILOT_PROJECT_DIR",
		SessionID:  "COPILOT_AGENT_SESSION_ID",
		ProjectDir: "COPILOT_PROJECT_DIR",
	},
	Launcher: &agent.Launcher{
		Command: command, NewReader: newReader, Billing: billing, State: &state,
		Reserved:    "-C -w --worktree --output-format --usage-output-file --acp",
		InstallHint: "Install GitHub Copilot CLI with `npm install -g @github/copilot`, then log in with `copilot login`.",
	},
	Hooks: &hooks,
}

// Its login lasts, and lies in config.json with the trusted folders, so a copy of that will do.
var state = agent.State{
	Folder: ".copilot", Variable: "COPILOT_HOME",
	Settings: "settings.json config.json mcp-config.json copilot-instructions.md agents hooks installed-plugins instructions skills",
}
