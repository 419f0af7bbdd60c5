package copilot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"loopproof/internal/agent"
)

func billing(env agent.Env) string {
	if env.Get("COPILOT_PROVIDER_BASE_URL") != "" {
		return "COPILOT_PROVIDER_BASE_URL is set, so your account with that provider will be billed."
	}
	if token := env.FirstSet("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"); token != "" {
		return token + " is set, so the Copilot plan of that token's account will be used."
	}
	return "No token is in the environment, so Copilot CLI's own login will be used."
}

// usageFile has a folder to itself, which a sandbox can open to the CLI.
func usageFile(l agent.Launch) string { return filepath.Join(l.Temp, "usage", "copilot.json") }

func command(l agent.Launch, env agent.Env) (agent.Command, error) {
	if err := l.CopyImages(); err != nil {
		return agent.Command{}, err
	}
	usage := filepath.Dir(usageFile(l))
	if err := errors.Join(os.RemoveAll(usage), os.MkdirAll(usage, 0o700)); err != nil {
		return agent.Command{}, fmt.Errorf("cannot prepare Copilot CLI's files: %w", err)
	}
	argv := []string{name, "--output-format", "json", "--usage-output-file", usageFile(l), "--allow-all-tools", "--no-ask-user", "--no-auto-update"}
	if l.Model != "" {
		argv = append(argv, "--model", l.Model)
	}
	for i := range l.Images {
		argv = append(argv, "--attachment", l.ImagePath(i))
	}
	if l.ReadOnly {
		argv = append(argv, "--available-tools=view,grep,glob", "--no-custom-instructions", "--disable-builtin-mcps")
		// These would load the project's hooks and servers, which are part of the work under review.
		env = env.Without("COPILOT_ALLOW_ALL", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS", "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP", "GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS")
	} else {
		for _, dir := range l.Writable {
			argv = append(argv, "--add-dir", dir)
		}
	}
	return agent.Command{Argv: append(argv, l.Args...), Env: env, Preface: l.ImagePreface(), Interrupt: true, Logs: []string{usage}}, nil
}
