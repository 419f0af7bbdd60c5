package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

type gemini struct{}

func (gemini) Name() string       { return "gemini" }
func (gemini) ReportsMoney() bool { return false }

func (gemini) InstallHint() string {
	return "Install Gemini CLI with `npm install -g @google/gemini-cli`, then run `gemini` once to log in."
}

func geminiHome(env []string) string {
	if home := getenv(env, "GEMINI_CLI_HOME"); home != "" {
		return filepath.Join(home, ".gemini")
	}
	return underHome(env, ".gemini")
}

// geminiAuth is the way of logging in: the user's settings outrank the environment.
func geminiAuth(env []string) string {
	var settings struct {
		Security struct{ Auth struct{ SelectedType string } }
	}
	if home := geminiHome(env); home != "" {
		if data, err := os.ReadFile(filepath.Join(home, "settings.json")); err == nil {
			data, _ = hujson.Standardize(data) // a broken file is for Gemini CLI to explain
			decode(data, &settings)
		}
	}
	switch selected := settings.Security.Auth.SelectedType; {
	case selected != "":
		return selected
	case getenv(env, "GOOGLE_GENAI_USE_GCA") == "true":
		return "oauth-personal"
	case getenv(env, "GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return "vertex-ai"
	}
	return "gemini-api-key"
}

func (gemini) Billing(env []string) string {
	switch auth, key := geminiAuth(env), getenv(env, "GEMINI_API_KEY") != ""; {
	case auth == "vertex-ai" && getenv(env, "GOOGLE_API_KEY") != "":
		return "Gemini CLI is set to use Vertex AI, so the Google Cloud account of GOOGLE_API_KEY will be billed."
	case auth == "vertex-ai" || auth == "compute-default-credentials":
		return "Gemini CLI is set to use Google Cloud, so your account there will be billed."
	case key && auth == "oauth-personal":
		return "Gemini CLI is set to use its own login, so GEMINI_API_KEY will not be billed."
	case key:
		return "GEMINI_API_KEY is set, so that API key will be billed."
	}
	return "No API key is in the environment, so Gemini CLI's own login will be used."
}

// At priority 0, any rule of the user's own comes first.
const geminiBuilderPolicy = `[[rule]]
toolName = ["write_file", "replace", "run_shell_command"]
decision = "allow"
priority = 0
allowRedirection = true
allowCommandSubstitution = true

# Unattended, leaving plan mode switches every approval off.
[[rule]]
toolName = "enter_plan_mode"
decision = "deny"
priority = 999
`

const geminiCriticPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`

func (l Launch) geminiLog() string { return filepath.Join(l.Temp, "gemini.log") }

func (gemini) Command(l Launch) (Command, error) {
	if err := l.check(); err != nil {
		return Command{}, err
	}
	if err := l.needPlainTemp(); err != nil {
		return Command{}, err
	}
	if err := l.stageImages(); err != nil {
		return Command{}, err
	}
	// --skip-trust lasts for this process, and loads none of the project's hooks or servers.
	cmd := Command{
		Argv:    []string{"gemini", "--output-format", "stream-json", "--skip-trust", "--approval-mode", "default"},
		Preface: geminiPreface(l), Interrupt: true, Logs: []string{l.geminiLog()},
	}
	if l.Model != "" {
		cmd.Argv = append(cmd.Argv, "--model", l.Model)
	}
	var dirs []string
	if !l.ReadOnly {
		// A comma would split the path. The shell can write there all the same.
		dirs = slices.DeleteFunc(slices.Clone(l.Writable), func(dir string) bool { return strings.Contains(dir, ",") })
	}
	if len(l.Images) > 0 {
		dirs = append(dirs, l.imageDir())
	}
	for _, dir := range dirs {
		cmd.Argv = append(cmd.Argv, "--include-directories", dir)
	}
	policies, err := geminiPolicies(l)
	if err == nil {
		cmd.Env, err = geminiEnv(l)
	}
	if err != nil {
		return Command{}, fmt.Errorf("cannot prepare Gemini CLI's files: %w", err)
	}
	cmd.Argv = append(cmd.Argv, policies...)
	return cmd, nil
}

// geminiPreface asks the model to fetch the images, since Gemini CLI drops one
// that is attached with "@". The reader holds it to that.
func geminiPreface(l Launch) string {
	if len(l.Images) == 0 {
		return ""
	}
	preface := l.imagePreface() + "Before anything else, look at every one of them with read_file, at these paths:\n"
	for i := range l.Images {
		preface += l.imagePath(i) + "\n"
	}
	return preface + "\n"
}

func geminiPolicies(l Launch) ([]string, error) {
	path, policy := filepath.Join(l.Temp, "policy.toml"), geminiBuilderPolicy
	if l.ReadOnly {
		policy = geminiCriticPolicy
	}
	argv := []string{"--policy", path}
	// Naming any policy unloads the user's own, unless they are named too.
	if home := geminiHome(l.Env); home != "" {
		argv = append(argv, "--policy", filepath.Join(home, "policies"))
	}
	return argv, os.WriteFile(path, []byte(policy), 0o600)
}

func geminiEnv(l Launch) ([]string, error) {
	env := detached(l.Env)
	if l.ReadOnly || getenv(l.Env, "GEMINI_CLI") != "" {
		env = without(env, "GEMINI_CLI_TRUST_WORKSPACE")
	}
	// One process, so that our interrupt reaches it once.
	env = with(env, "GEMINI_CLI_NO_RELAUNCH", "true")
	env = with(env, "GEMINI_DEBUG_LOG_FILE", l.geminiLog())
	if err := os.WriteFile(l.geminiLog(), nil, 0o600); err != nil {
		return nil, err
	}
	onGitHub := getenv(env, "GITHUB_SHA") != "" || getenv(env, "SURFACE") == "Github"
	if !onGitHub || l.ReadOnly || runtime.GOOS == "windows" {
		return env, nil
	}
	return withRunVarsInBash(env, filepath.Join(l.Temp, "bin"))
}

// withRunVarsInBash is for GitHub Actions, where Gemini CLI keeps nearly every
// variable from its shell. That is left in force for the job's secrets: a bash
// of ours, first on PATH, adds only the run's variables.
func withRunVarsInBash(env []string, bin string) ([]string, error) {
	script := "#!/bin/sh\n"
	for _, name := range append(runVars(env), "PATH") {
		script += fmt.Sprintf("export %s='%s'\n", name, strings.ReplaceAll(getenv(env, name), "'", `'\''`))
	}
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return nil, err
	}
	err := os.WriteFile(filepath.Join(bin, "bash"), []byte(script+`exec bash "$@"`+"\n"), 0o700)
	return with(env, "PATH", bin+":"+getenv(env, "PATH")), err
}
