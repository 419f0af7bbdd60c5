package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// A State is the folder in which a CLI keeps its settings, login and sessions.
type State struct {
	dir string
	// variable moves it. The CLI then keeps it in the subfolder within.
	variable, within string
	// settings are paths under dir, or absolute ones. login is rewritten
	// whenever its token is renewed.
	settings []string
	login    string
}

func (claude) State(env []string) State {
	return State{dir: claudeHome(env), variable: "CLAUDE_CONFIG_DIR", login: ".credentials.json", settings: []string{
		filepath.Join(cmp.Or(getenv(env, "CLAUDE_CONFIG_DIR"), underHome(env, "")), ".claude.json"),
		"settings.json", "CLAUDE.md", "agents", "commands", "output-styles", "plugins", "rules", "skills",
	}}
}

func (codex) State(env []string) State {
	return State{dir: codexHome(env), variable: "CODEX_HOME", login: "auth.json", settings: []string{
		"config.toml", ".env", "hooks.json", "AGENTS.md", "AGENTS.override.md", "agents", "prompts", "rules", "skills",
	}}
}

func (gemini) State(env []string) State {
	return State{dir: geminiHome(env), variable: "GEMINI_CLI_HOME", within: ".gemini", login: "oauth_creds.json", settings: []string{
		"settings.json", ".env", "GEMINI.md", "google_accounts.json", "trustedFolders.json", "agents", "commands", "extensions", "policies", "skills",
	}}
}

// Lodge makes a stand-in for the state in an empty folder, with copies of the
// user's settings files and links to their folders. It returns the environment
// that selects it, and the places at which the user's own files must appear.
func (s State) Lodge(dir string, env []string) (_ []string, lent map[string]string, err error) {
	env, dir = with(env, s.variable, dir), filepath.Join(dir, s.within)
	if err := os.MkdirAll(dir, 0o700); err != nil || s.dir == "" {
		return env, nil, err
	}
	for _, path := range s.settings {
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.dir, path)
		}
		if err := carry(path, filepath.Join(dir, filepath.Base(path))); err != nil {
			return nil, nil, fmt.Errorf("cannot give the agent your settings: %w", err)
		}
	}
	if login, err := filepath.EvalSymlinks(filepath.Join(s.dir, s.login)); err == nil {
		lent = map[string]string{filepath.Join(dir, s.login): login}
	}
	return env, lent, nil
}

func carry(from, to string) error {
	info, err := os.Stat(from)
	switch {
	case os.IsNotExist(err):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return os.Symlink(from, to)
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}
