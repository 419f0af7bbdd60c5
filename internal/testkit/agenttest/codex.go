package agenttest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

type codex struct{}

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

func (codex) connect(tb testing.TB, url, home, _ string) []string {
	put(tb, filepath.Join(home, ".codex", "config.toml"), fmt.Sprintf(codexConfig, url+"/v1", os.Getenv("GOCACHE")), 0o600)
	return []string{"SCRIPTED_API_KEY=" + madeUpKey}
}

func (codex) trust(tb testing.TB, env []string, project string) {
	config, err := os.OpenFile(filepath.Join(Getenv(env, "HOME"), ".codex", "config.toml"), os.O_APPEND|os.O_WRONLY, 0)
	must(tb, err)
	defer config.Close()
	fmt.Fprintf(config, "\n[projects.%q]\ntrust_level = \"trusted\"\n", project)
	for _, hook := range codexHooks(tb, env, project) {
		fmt.Fprintf(config, "\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
}

type codexHook struct{ Key, CurrentHash string }

// codexHooks asks Codex itself for the hooks that it would put up for review.
func codexHooks(tb testing.TB, env []string, project string) []codexHook {
	tb.Helper()
	server := exec.Command("codex", "app-server")
	server.Env, server.Dir = env, project
	in, err := server.StdinPipe()
	must(tb, err)
	out, err := server.StdoutPipe()
	must(tb, err)
	must(tb, server.Start())
	defer func() { _, _ = in.Close(), server.Wait() }()

	var reply struct {
		ID     int
		Result struct{ Data []struct{ Hooks []codexHook } }
	}
	replies := json.NewDecoder(out)
	for i, request := range []object{
		{"method": "initialize", "params": object{"clientInfo": object{"name": "test", "version": "0"}}},
		{"method": "hooks/list", "params": object{"cwds": []string{project}}},
	} {
		request["id"] = i + 1
		fmt.Fprintln(in, encode(request))
		for reply.ID != i+1 {
			must(tb, replies.Decode(&reply))
		}
	}
	if len(reply.Result.Data) != 1 {
		tb.Fatalf("Codex lists hooks for %d folders", len(reply.Result.Data))
	}
	return reply.Result.Data[0].Hooks
}
