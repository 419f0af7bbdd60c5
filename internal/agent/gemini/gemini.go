// Package gemini describes Gemini CLI.
package gemini

import (
	"loopproof/internal/agent"
	"loopproof/internal/sys/match"
)

const name = "gemini"

const (
	shellTool             = "run_shell_command"
	readTool              = "read_file"
	editTools match.Words = "write_file replace"
)

// Descriptor is Gemini CLI, as a builder, a critic and a host.
var Descriptor = agent.Descriptor{
	Name: name, Title: "Gemini CLI", Program: name,
	Variables: agent.Variables{
		Markers: "GEMINI_CLI GEMINI_SESSION_ID",
		PerSession: `GEMINI_CLI_IDE_AUTH_TOKEN GEMINI_CLI_IDE_PID GEMINI_CLI_IDE_SERVER_PORT GEMINI_CLI_IDE_WORKSPACE_PATH
			GEMINI_CLI_IN_SHELL GEMINI_CLI_NO_RELAUNCH GEMINI_DEBUG_LOG_FILE GEMINI_CWD GEMINI_PROJECT_DIR`,
		SessionID:  "GEMINI_SESSION_ID",
		ProjectDir: "GEMINI_PROJECT_DIR",
		APIKeys:    "GEMINI_API_KEY GOOGLE_API_KEY",
	},
	Instructions: agent.Instructions{Files: "GEMINI.md", Folders: ".gemini"},
	Launcher: &agent.Launcher{
		Command: command, NewReader: newReader, Billing: billing, State: &state,
		Reserved:    "-w --worktree -o --output-format --acp",
		InstallHint: "Install Gemini CLI with `npm install -g @google/gemini-cli`, then run `gemini` once to log in.",
	},
	Hooks: &hooks,
}

var state = agent.State{
	Folder: ".gemini", Variable: "GEMINI_CLI_HOME", ReplacesHome: true, Login: "oauth_creds.json",
	Settings: "settings.json .env GEMINI.md google_accounts.json trustedFolders.json agents commands extensions policies skills",
}
