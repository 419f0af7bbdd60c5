// Package claude describes Claude Code.
package claude

import (
	"loopproof/internal/agent"
	"loopproof/internal/sys/match"
)

const (
	name                  = "claude"
	editTools match.Words = "Write Edit MultiEdit NotebookEdit"
)

// Descriptor is Claude Code, as a builder, a critic and a host.
var Descriptor = agent.Descriptor{
	Name: name, Title: "Claude Code", Program: name,
	Variables: agent.Variables{
		Markers: "CLAUDECODE CLAUDE_CODE_SESSION_ID",
		PerSession: `AI_AGENT CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH CLAUDE_CODE_MESSAGING_SOCKET
			CLAUDE_CODE_MESSAGING_TOKEN CLAUDE_CODE_SESSION_ATTENDED CLAUDE_CODE_SSE_PORT CLAUDE_CODE_TOOL_USE_ID
			CLAUDE_CODE_CHILD_NOTES_DIR CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS
			CLAUDE_EFFORT CLAUDE_ENV_FILE CLAUDE_PID CLAUDE_PROJECT_DIR`,
		SessionID:  "CLAUDE_CODE_SESSION_ID",
		ProjectDir: "CLAUDE_PROJECT_DIR",
		APIKeys:    "ANTHROPIC_API_KEY",
	},
	Instructions: agent.Instructions{Files: "CLAUDE.md CLAUDE.local.md"},
	AddMCP:       "claude mcp add loopproof -- loopproof mcp",
	Launcher: &agent.Launcher{
		Command: command, NewReader: newReader, Billing: billing, ReportsMoney: true, State: &state,
		Reserved:    "-w --worktree --output-format --input-format --max-budget-usd",
		InstallHint: "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, then log in with `claude auth login`.",
	},
	Hooks: &hooks,
}

var state = agent.State{
	Folder: ".claude", Variable: "CLAUDE_CONFIG_DIR", Login: ".credentials.json",
	Settings:     "settings.json CLAUDE.md agents commands output-styles plugins rules skills",
	HomeSettings: ".claude.json",
}
