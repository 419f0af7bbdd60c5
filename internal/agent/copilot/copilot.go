// Package copilot describes GitHub Copilot CLI.
package copilot

import "loopproof/internal/agent"

const marker = "COPILOT_CLI"

// Descriptor is Copilot CLI, as a host.
var Descriptor = agent.Descriptor{
	Name: "copilot", Title: "GitHub Copilot CLI", Program: "copilot",
	Variables: agent.Variables{
		Markers:    marker + " COPILOT_AGENT_SESSION_ID",
		PerSession: "COPILOT_CLI_BINARY_VERSION COPILOT_CLI_RESOLVED_DIST_DIR COPILOT_HOOK_DIR COPILOT_PROJECT_DIR",
		SessionID:  "COPILOT_AGENT_SESSION_ID",
		ProjectDir: "COPILOT_PROJECT_DIR",
	},
	Hooks: &hooks,
}

var state = agent.State{Folder: ".copilot", Variable: "COPILOT_HOME"}
