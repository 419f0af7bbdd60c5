package gemini

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"loopproof/internal/agent"
)

// authType is the way of logging in: the user's settings outrank the environment.
func authType(env agent.Env) string {
	var settings struct {
		Security struct{ Auth struct{ SelectedType string } }
	}
	if home := state.Dir(env); home != "" {
		agent.ReadSettings(filepath.Join(home, "settings.json"), &settings)
	}
	switch selected := settings.Security.Auth.SelectedType; {
	case selected != "":
		return selected
	case env.Get("GOOGLE_GENAI_USE_GCA") == "true":
		return "oauth-personal"
	case env.Get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return "vertex-ai"
	}
	return "gemini-api-key"
}

func billing(env agent.Env) string {
	switch auth, key := authType(env), env.Get("GEMINI_API_KEY") != ""; {
	case auth == "vertex-ai" && env.Get("GOOGLE_API_KEY") != "":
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
const builderPolicy = `[[rule]]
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

const criticPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`

func logFile(l agent.Launch) string { return filepath.Join(l.Temp, "gemini.log") }

func command(l agent.Launch, env agent.Env) (agent.Command, error) {
	if err := l.RefuseCommaInTemp(); err != nil {
		return agent.Command{}, err
	}
	if err := l.CopyImages(); err != nil {
		return agent.Command{}, err
	}
	// --skip-trust lasts for this process, and loads none of the project's hooks or servers.
	cmd := agent.Command{
		Argv:    []string{name, "--output-format", "stream-json", "--skip-trust", "--approval-mode", "default"},
		Preface: imagePreface(l), Interrupt: true, Logs: []string{logFile(l)},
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
		dirs = append(dirs, l.ImageDir())
	}
	for _, dir := range dirs {
		cmd.Argv = append(cmd.Argv, "--include-directories", dir)
	}
	policies, err := writePolicy(l)
	if err == nil {
		cmd.Env, err = prepareEnv(l, env)
	}
	if err != nil {
		return agent.Command{}, fmt.Errorf("cannot prepare Gemini CLI's files: %w", err)
	}
	cmd.Argv = slices.Concat(cmd.Argv, policies, l.Args)
	return cmd, nil
}

// imagePreface asks the model to fetch the images, since Gemini CLI drops one
// that is attached with "@". The stream checks that it did.
func imagePreface(l agent.Launch) string {
	if len(l.Images) == 0 {
		return ""
	}
	preface := l.ImagePreface() + "Before anything else, look at every one of them with read_file, at these paths:\n"
	for i := range l.Images {
		preface += l.ImagePath(i) + "\n"
	}
	return preface + "\n"
}

// writePolicy writes the rules for the session's tools, and returns the arguments that load them.
func writePolicy(l agent.Launch) ([]string, error) {
	path, policy := filepath.Join(l.Temp, "policy.toml"), builderPolicy
	if l.ReadOnly {
		policy = criticPolicy
	}
	argv := []string{"--policy", path}
	// Naming any policy unloads the user's own, unless they are named too.
	if home := state.Dir(l.Env); home != "" {
		argv = append(argv, "--policy", filepath.Join(home, "policies"))
	}
	return argv, os.WriteFile(path, []byte(policy), 0o600)
}

func prepareEnv(l agent.Launch, env agent.Env) (agent.Env, error) {
	// A critic loads nothing from the project, and no session inherits the trust of one that started us.
	if l.ReadOnly || l.Env.Get("GEMINI_CLI") != "" {
		env = env.Without("GEMINI_CLI_TRUST_WORKSPACE")
	}
	// One process, so that our interrupt reaches it once.
	env = env.With("GEMINI_CLI_NO_RELAUNCH", "true")
	env = env.With("GEMINI_DEBUG_LOG_FILE", logFile(l))
	if err := os.WriteFile(logFile(l), nil, 0o600); err != nil {
		return nil, err
	}
	onGitHub := env.Get("GITHUB_SHA") != "" || env.Get("SURFACE") == "Github"
	if !onGitHub || l.ReadOnly || runtime.GOOS == "windows" {
		return env, nil
	}
	return withRunVarsInBash(env, filepath.Join(l.Temp, "bin"))
}

// withRunVarsInBash is for GitHub Actions, where Gemini CLI keeps nearly every
// variable from its shell. That protects the job's secrets, so it stays on, and a
// bash of ours, first on PATH, puts back only the run's variables.
func withRunVarsInBash(env agent.Env, bin string) (agent.Env, error) {
	script := "#!/bin/sh\n"
	for _, name := range append(env.RunVariables(), "PATH") {
		script += fmt.Sprintf("export %s='%s'\n", name, strings.ReplaceAll(env.Get(name), "'", `'\''`))
	}
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return nil, err
	}
	err := os.WriteFile(filepath.Join(bin, "bash"), []byte(script+`exec bash "$@"`+"\n"), 0o700)
	return env.With("PATH", bin+":"+env.Get("PATH")), err
}
