package agent

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"loopproof/internal/sys/disk"
)

type codex struct{}

func (codex) Name() string       { return "codex" }
func (codex) ReportsMoney() bool { return false }

func (codex) InstallHint() string {
	return "Install Codex with `npm install -g @openai/codex`, then log in with `codex login`."
}

// codexConfig is what we read of the user's config.toml. We never write it.
type codexConfig struct {
	Provider  string `toml:"model_provider"`
	Providers map[string]struct {
		EnvKey string `toml:"env_key"`
	} `toml:"model_providers"`
	Servers map[string]any `toml:"mcp_servers"`
	Sandbox struct {
		Roots []string `toml:"writable_roots"`
	} `toml:"sandbox_workspace_write"`
	Shell struct {
		IncludeOnly []string `toml:"include_only"`
	} `toml:"shell_environment_policy"`
}

func codexHome(env []string) string {
	return cmp.Or(getenv(env, "CODEX_HOME"), underHome(env, ".codex"))
}

// readCodexConfig leaves a broken file for Codex to explain.
func readCodexConfig(env []string) (config codexConfig) {
	if home := codexHome(env); home != "" {
		data, err := os.ReadFile(filepath.Join(home, "config.toml"))
		if err != nil || toml.Unmarshal(data, &config) != nil {
			return codexConfig{}
		}
	}
	return config
}

// key names the variable that holds the API key, if one is set. Codex's own
// provider does not read OPENAI_API_KEY.
func (c codexConfig) key(env []string) string {
	return firstSet(env, cmp.Or(c.Providers[c.Provider].EnvKey, "CODEX_API_KEY"))
}

func (codex) Billing(env []string) string {
	config := readCodexConfig(env)
	switch key := config.key(env); {
	case config.Provider != "" && config.Provider != "openai" && (key == "" || key == "CODEX_API_KEY"):
		return fmt.Sprintf("Codex is set to use the provider %q, so your account there will be billed.", config.Provider)
	case key != "":
		return key + " is set, so that API key will be billed, not a ChatGPT plan."
	case getenv(env, "OPENAI_API_KEY") != "":
		return "Codex's own login will be used; OPENAI_API_KEY is billed only if you logged in with it."
	}
	return "No API key is in the environment, so Codex's own login will be used."
}

func (codex) Command(l Launch) (Command, error) {
	if err := l.check(); err != nil {
		return Command{}, err
	}
	if err := l.stageImages(); err != nil {
		return Command{}, err
	}
	cmd := Command{
		Argv:    []string{"codex", "exec", "--json", "--skip-git-repo-check", "-c", `approval_policy="never"`},
		Env:     detached(l.Env),
		Preface: l.imagePreface(),
	}
	if l.Model != "" {
		cmd.Argv = append(cmd.Argv, "--model", l.Model)
	}
	for i := range l.Images {
		cmd.Argv = append(cmd.Argv, "--image="+l.imagePath(i))
	}
	config := readCodexConfig(l.Env)
	if l.ReadOnly {
		cmd.Argv = append(cmd.Argv, config.readOnly()...)
		return cmd, nil
	}
	caches := filepath.Join(l.Temp, "caches")
	if err := os.MkdirAll(caches, 0o700); err != nil {
		return Command{}, fmt.Errorf("cannot prepare Codex's build caches: %w", err)
	}
	cmd.Argv = append(cmd.Argv, "--sandbox", "workspace-write")
	if l.Confined {
		// Its own sandbox does not start with a root that it cannot write to.
		cmd.Argv, config.Sandbox.Roots = append(cmd.Argv, "-c", "sandbox_workspace_write.writable_roots=[]"), nil
	}
	for _, dir := range append([]string{caches}, l.Writable...) {
		cmd.Argv = append(cmd.Argv, "--add-dir", dir)
	}
	cmd.Env = config.moveCaches(cmd.Env, caches)
	cmd.Argv = append(cmd.Argv, config.shell(cmd.Env)...)
	return cmd, nil
}

// readOnly also leaves out MCP servers and apps, which run outside the sandbox,
// and the project's AGENTS.md, which is part of the work under review.
func (c codexConfig) readOnly() []string {
	argv := []string{
		"--sandbox", "read-only", "-c", "project_doc_max_bytes=0",
		"-c", "features.shell_tool=false", "-c", "features.apps=false", "-c", "features.plugins=false",
	}
	for _, name := range slices.Sorted(maps.Keys(c.Servers)) {
		argv = append(argv, "-c", "mcp_servers."+name+".enabled=false")
	}
	return argv
}

// cacheVars are the caches without which a tool will not run, and which lie in
// HOME, where the sandbox cannot write.
var cacheVars = []string{"GOCACHE", "GOLANGCI_LINT_CACHE", "UV_CACHE_DIR", "npm_config_cache"}

// moveCaches does not open the user's own caches, since whatever is planted
// there runs in their next build. The user may, with writable_roots.
func (c codexConfig) moveCaches(env []string, dir string) []string {
	for _, name := range cacheVars {
		opened := func(root string) bool { return filepath.IsAbs(root) && disk.Holds(root, getenv(env, name)) }
		if !slices.ContainsFunc(c.Sandbox.Roots, opened) {
			env = with(env, name, filepath.Join(dir, strings.ToLower(name)))
		}
	}
	return env
}

// shell gets our variables past the user's filter, and PATH past the login
// profile, which would reset it.
func (c codexConfig) shell(env []string) []string {
	argv := []string{"-c", "allow_login_shell=false"}
	passed := slices.Concat([]string{"PATH"}, cacheVars, runVars(env))
	for _, name := range passed {
		if value := getenv(env, name); value != "" {
			argv = append(argv, "-c", "shell_environment_policy.set."+name+"="+tomlString(value))
		}
	}
	if len(c.Shell.IncludeOnly) > 0 {
		patterns := slices.Concat(c.Shell.IncludeOnly, passed)
		for i, pattern := range patterns {
			patterns[i] = tomlString(pattern)
		}
		argv = append(argv, "-c", "shell_environment_policy.include_only=["+strings.Join(patterns, ",")+"]")
	}
	return argv
}

func tomlString(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if r < ' ' || r == 0x7f || r == '"' || r == '\\' {
			fmt.Fprintf(&quoted, `\u%04X`, r)
		} else {
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}
