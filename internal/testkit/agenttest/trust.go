package agenttest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Trust records, in the fresh HOME that Env made, what a person's yes to the
// CLI's questions would: that a project and its hooks are trusted.
func Trust(tb testing.TB, agent string, env []string, project string) {
	tb.Helper()
	home := Getenv(env, "HOME")
	switch agent {
	case "claude":
		put(tb, filepath.Join(home, ".claude.json"), encode(object{"projects": object{project: object{"hasTrustDialogAccepted": true}}}), 0o600)
	case "gemini":
		put(tb, filepath.Join(home, ".gemini", "trustedFolders.json"), encode(object{project: "TRUST_FOLDER"}), 0o600)
	case "codex":
		config, err := os.OpenFile(filepath.Join(home, ".codex", "config.toml"), os.O_APPEND|os.O_WRONLY, 0)
		must(tb, err)
		defer config.Close()
		fmt.Fprintf(config, "\n[projects.%q]\ntrust_level = \"trusted\"\n", project)
		for _, hook := range codexHooks(tb, env, project) {
			fmt.Fprintf(config, "\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
		}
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
