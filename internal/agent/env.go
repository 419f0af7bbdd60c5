package agent

import (
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/redact"
)

// hosts lists the variables that each agent sets for the commands that it runs.
// An editor's variables are no marker: a person's own terminal has them too.
var hosts = []struct {
	name    string
	markers []string
}{
	{"claude", []string{"CLAUDECODE", "CLAUDE_CODE_SESSION_ID"}},
	{"codex", []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"}},
	{"gemini", []string{"GEMINI_CLI", "GEMINI_SESSION_ID"}},
	{"cursor", []string{"CURSOR_AGENT"}},
	{"copilot", []string{"COPILOT_CLI"}},
}

// sessionVars, like the markers, describe one running session. Logins and
// preferences share their prefixes, so they are listed by name.
var sessionVars = []string{
	"AI_AGENT",
	"CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_MESSAGING_SOCKET",
	"CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_TOOL_USE_ID",
	"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
	"CLAUDE_EFFORT", "CLAUDE_ENV_FILE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR",
	"CODEX_CI", "CODEX_INTERNAL_ORIGINATOR_OVERRIDE", "CODEX_PERMISSION_PROFILE", "CODEX_TOOL_CALL_ID", "CODEX_VERSION",
	"GEMINI_CLI_IDE_AUTH_TOKEN", "GEMINI_CLI_IDE_PID", "GEMINI_CLI_IDE_SERVER_PORT", "GEMINI_CLI_IDE_WORKSPACE_PATH",
	"GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_DEBUG_LOG_FILE", "GEMINI_CWD", "GEMINI_PROJECT_DIR",
}

// Inside reports whether env is that of a command run by an agent, and which.
// It guards against mistakes only: an agent can unset a variable.
func Inside(env []string) (host string, ok bool) {
	for _, h := range hosts {
		if firstSet(env, h.markers...) != "" {
			return h.name, true
		}
	}
	return "", false
}

// detached copies env without the session of any agent that started us.
func detached(env []string) []string {
	for _, h := range hosts {
		env = without(env, h.markers...)
	}
	return without(env, sessionVars...)
}

var (
	ourVar = match.Regexp(`^LOOPPROOF_\w+$`)
)

// runVars names the variables that an agent's shell needs to find its run.
// They may be put on a command line, so those that hold secrets are left out.
func runVars(env []string) (found names) {
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); ourVar.Matches(name) && !redact.SecretName(name) {
			found.add(name)
		}
	}
	return found
}

// getenv takes the last entry for a name, as a started process would.
func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// firstSet returns the first of names that has a value, or "".
func firstSet(env []string, names ...string) string {
	for _, name := range names {
		if getenv(env, name) != "" {
			return name
		}
	}
	return ""
}

func switchedOn(env []string, name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(getenv(env, name)))
}

// without never returns nil, which os/exec would take for our own environment.
func without(env []string, names ...string) []string {
	return slices.DeleteFunc(append([]string{}, env...), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, key)
	})
}

func with(env []string, name, value string) []string {
	return append(without(env, name), name+"="+value)
}

// underHome is a path in the home folder that env names, or "" if it names none.
func underHome(env []string, path string) string {
	name := firstSet(env, "HOME", "USERPROFILE")
	if name == "" {
		return ""
	}
	return filepath.Join(getenv(env, name), path)
}
