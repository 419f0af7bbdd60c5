// Package codex describes Codex.
package codex

import "loopproof/internal/agent"

const name = "codex"

// Descriptor is Codex, as a builder, a critic and a host.
var Descriptor = agent.Descriptor{
	Name: name, Title: "Codex", Program: name,
	Variables: agent.Variables{
		Markers:    "CODEX_THREAD_ID CODEX_SESSION_ID CODEX_SANDBOX CODEX_SANDBOX_NETWORK_DISABLED",
		PerSession: "CODEX_CI CODEX_INTERNAL_ORIGINATOR_OVERRIDE CODEX_PERMISSION_PROFILE CODEX_TOOL_CALL_ID CODEX_VERSION",
		// Other agents often run Codex for a second opinion, and it passes their variables on.
		SessionID: "CODEX_SESSION_ID CODEX_THREAD_ID", SessionIDFirst: true,
		APIKeys: "OPENAI_API_KEY CODEX_API_KEY",
	},
	Instructions: agent.Instructions{Files: "AGENTS.md AGENTS.override.md", Folders: ".codex"},
	Launcher: &agent.Launcher{
		Command: command, NewReader: newReader, Billing: billing, State: &state,
		Reserved:    "-C --cd --worktree",
		InstallHint: "Install Codex with `npm install -g @openai/codex`, then log in with `codex login`.",
	},
	Hooks: &hooks,
}

var state = agent.State{
	Folder: ".codex", Variable: "CODEX_HOME", Login: "auth.json",
	Settings: "config.toml .env hooks.json AGENTS.md AGENTS.override.md agents prompts rules skills",
}
