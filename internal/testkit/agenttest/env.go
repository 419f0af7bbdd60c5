package agenttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/testkit/testenv"
)

const madeUpKey = "made-up-key"

// Env returns a whole environment in which the named CLI talks to this server:
// a fresh HOME with its configuration, a made-up key, and Go's real caches.
// PATH has that CLI, node, git, go, the system's own folders, and loopproof if
// the test has it. The working directory is not trusted in any CLI's settings.
//
// It fails the test outside Isolate, and skips it if the CLI is not installed.
func (s *Server) Env(tb testing.TB, agent string) []string {
	tb.Helper()
	if !isolated() {
		tb.Fatal("an agent CLI may only run in isolation: begin the test with `if !agenttest.Isolate(t) { return }`")
	}
	testenv.Need(tb, agent)
	root := shortTempDir(tb)
	home, bin, tmp := filepath.Join(root, "home"), filepath.Join(root, "bin"), filepath.Join(root, "tmp")
	for _, dir := range []string{home, bin, tmp} {
		must(tb, os.Mkdir(dir, 0o700))
	}
	for _, name := range []string{agent, "node", "git", "go", "gofmt", "sh", "bash", "loopproof"} {
		if path, err := exec.LookPath(name); err == nil {
			must(tb, os.Symlink(path, filepath.Join(bin, name)))
		}
	}
	env := append(inherit(goVars...), "HOME="+home, "TMPDIR="+tmp, "PATH="+bin+":/usr/bin:/bin", "SHELL="+filepath.Join(bin, "bash"), "LANG=C.UTF-8")
	switch agent {
	case "claude":
		return append(env, "ANTHROPIC_BASE_URL="+s.URL, "ANTHROPIC_API_KEY="+madeUpKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	case "codex":
		put(tb, filepath.Join(home, ".codex", "config.toml"), fmt.Sprintf(codexConfig, s.URL+"/v1", os.Getenv("GOCACHE")), 0o600)
		return append(env, "SCRIPTED_API_KEY="+madeUpKey)
	case "gemini":
		put(tb, filepath.Join(home, ".gemini", "settings.json"), geminiSettings, 0o600)
		nameGeminiSessions(tb, bin)
		return append(env, "GOOGLE_GEMINI_BASE_URL="+s.URL, "GEMINI_API_KEY="+madeUpKey)
	}
	tb.Fatalf("the scripted model serves claude, codex and gemini, not %q", agent)
	return nil
}

// Getenv reads a variable from what Env returned, such as HOME.
func Getenv(env []string, name string) (value string) {
	for _, entry := range env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

// Tests keep everything in /tmp, so the sandbox must not open all of that: it
// would hide a folder that is read-only for a user.
const codexConfig = `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
plugins = false
daemon_auto_start = false
daemon_updates = false

[model_providers.scripted]
name = "scripted"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
base_url = %q

[sandbox_workspace_write]
exclude_slash_tmp = true
writable_roots = [%q]
`

const geminiSettings = `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}}
}
`

func nameGeminiSessions(tb testing.TB, bin string) {
	tb.Helper()
	path := filepath.Join(bin, "gemini")
	must(tb, os.Rename(path, path+".real"))
	put(tb, path, "#!/bin/sh\nGEMINI_CLI_CUSTOM_HEADERS=\""+geminiSession+": $$\" exec \"$0.real\" \"$@\"\n", 0o700)
}

// shortTempDir leaves out the test's name: the CLIs make sockets under it,
// whose paths have little room.
func shortTempDir(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "a")
	must(tb, err)
	tb.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			tb.Log(err) // a CLI's straggler may still be writing
		}
	})
	return dir
}

func put(tb testing.TB, path, text string, mode os.FileMode) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	must(tb, os.WriteFile(path, []byte(text), mode))
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
