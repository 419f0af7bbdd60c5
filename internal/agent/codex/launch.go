package codex

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"loopproof/internal/agent"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/disk"
)

// userConfig is what we read of the user's config.toml. We never write it.
type userConfig struct {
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

// readConfig takes a missing or broken file for an empty one. Codex reports a broken one itself.
func readConfig(env agent.Env) (config userConfig) {
	if home := state.Dir(env); home != "" {
		data, err := os.ReadFile(filepath.Join(home, "config.toml"))
		if err != nil || toml.Unmarshal(data, &config) != nil {
			return userConfig{}
		}
	}
	return config
}

// key names the variable that holds the API key, if one is set. Codex's own
// provider does not read OPENAI_API_KEY.
func (c userConfig) key(env agent.Env) string {
	return env.FirstSet(cmp.Or(c.Providers[c.Provider].EnvKey, "CODEX_API_KEY"))
}

func billing(env agent.Env) string {
	config := readConfig(env)
	switch key := config.key(env); {
	case config.Provider != "" && config.Provider != "openai" && (key == "" || key == "CODEX_API_KEY"):
		return fmt.Sprintf("Codex is set to use the provider %q, so your account there will be billed.", config.Provider)
	case key != "":
		return key + " is set, so that API key will be billed, not a ChatGPT plan."
	case env.Get("OPENAI_API_KEY") != "":
		return "Codex's own login will be used; OPENAI_API_KEY is billed only if you logged in with it."
	}
	return "No API key is in the environment, so Codex's own login will be used."
}

func command(l agent.Launch, env agent.Env) (agent.Command, error) {
	if err := l.CopyImages(); err != nil {
		return agent.Command{}, err
	}
	cmd := agent.Command{
		Argv:    []string{name, "exec", "--json", "--skip-git-repo-check", "-c", `approval_policy="never"`},
		Env:     env,
		Preface: l.ImagePreface(),
	}
	if l.Model != "" {
		cmd.Argv = append(cmd.Argv, "--model", l.Model)
	}
	for i := range l.Images {
		cmd.Argv = append(cmd.Argv, "--image="+l.ImagePath(i))
	}
	config := readConfig(l.Env)
	if l.ReadOnly {
		cmd.Argv = slices.Concat(cmd.Argv, config.readOnlyArgs(), l.Args)
		return cmd, nil
	}
	caches := filepath.Join(l.Temp, "caches")
	if err := os.MkdirAll(caches, 0o700); err != nil {
		return agent.Command{}, fmt.Errorf("cannot prepare Codex's build caches: %w", err)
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
	cmd.Argv = slices.Concat(cmd.Argv, config.shellArgs(cmd.Env), l.Args)
	return cmd, nil
}

// readOnlyArgs take away the shell, MCP servers and apps, which run outside the
// sandbox, and the project's AGENTS.md, which is part of the work under review.
func (c userConfig) readOnlyArgs() []string {
	argv := []string{
		"--sandbox", "read-only", "-c", "project_doc_max_bytes=0",
		"-c", "features.shell_tool=false", "-c", "features.apps=false", "-c", "features.plugins=false",
	}
	for _, server := range slices.Sorted(maps.Keys(c.Servers)) {
		argv = append(argv, "-c", "mcp_servers."+server+".enabled=false")
	}
	return argv
}

// cacheVars are the caches without which a tool will not run, and which lie in
// HOME, where the sandbox cannot write.
func cacheVars() (names []string) {
	for _, cache := range all.Ecosystems.Machine().BuildCaches {
		if cache.Required {
			names = append(names, cache.Variable)
		}
	}
	return names
}

// moveCaches points the caches into dir. The user's own stay read-only, since
// whatever an agent put there would run in their next build. A cache that the
// user has listed under writable_roots is left where it is.
func (c userConfig) moveCaches(env agent.Env, dir string) agent.Env {
	for _, name := range cacheVars() {
		opened := func(root string) bool { return filepath.IsAbs(root) && disk.Holds(root, env.Get(name)) }
		if !slices.ContainsFunc(c.Sandbox.Roots, opened) {
			env = env.With(name, filepath.Join(dir, strings.ToLower(name)))
		}
	}
	return env
}

// shellArgs make sure that Codex's shell gets our variables, whatever the user's
// shell_environment_policy says, and our PATH, which a login profile would reset.
func (c userConfig) shellArgs(env agent.Env) []string {
	argv := []string{"-c", "allow_login_shell=false"}
	passed := slices.Concat([]string{"PATH"}, cacheVars(), env.RunVariables())
	for _, name := range passed {
		if value := env.Get(name); value != "" {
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
