package all_test

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/agenttest/conformance"
)

func FuzzReaders(f *testing.F) {
	files, err := filepath.Glob("../*/testdata/*.jsonl")
	if err != nil || len(files) == 0 {
		f.Fatalf("no recordings were found: %v", err)
	}
	for _, file := range files {
		f.Add(conformance.ReadFile(file), 0)
	}
	f.Fuzz(func(t *testing.T, stream string, exit int) {
		adapted, _ := agents.Builder("acp:any")
		for _, d := range append(agents.Launchable(), adapted) {
			r := conformance.Follow(t, d, agent.Launch{}, stream)
			out := r.Finish(exit, stream)
			for _, text := range []string{r.Activity(), out.Message, out.Usage.Model} {
				if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
					t.Errorf("%s: not fit for a terminal: %q", d.Name, text)
				}
			}
			if u := out.Usage; u.Tokens != nil && *u.Tokens < 0 || u.Money != nil && *u.Money < 0 || out.RetryAfter < 0 {
				t.Errorf("%s: a negative amount in %+v", d.Name, out)
			}
			if failed := out.Failure != ""; exit != 0 && !failed && d != adapted || failed != (out.Message != "" && out.Remedy != "") {
				t.Errorf("%s: exit %d gave %+v", d.Name, exit, out)
			}
		}
	})
}

func FuzzHookEvents(f *testing.F) {
	f.Add(`{"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "set -e; sh -c 'a | b'"}, "tool_response": {"stdout": "x"}}`)
	f.Add(`{"hook_event_name": "AfterTool", "session_id": "s", "tool_name": "run_shell_command", "tool_input": {"command": "a"}, "tool_response": {"llmContent": "Output: \nExit Code: 1"}}`)
	f.Fuzz(func(t *testing.T, payload string) {
		for _, host := range agents.Hosts() {
			e, _ := host.ReadEvent([]byte(payload))
			if c := e.Call; c.Outcome == proof.Passed && c.Exit != 0 || len(c.Output) > 8<<10 || len(c.Line) > 2<<10 {
				t.Errorf("%s: %+v", host.Name, c)
			}
		}
	})
}

func FuzzInstall(f *testing.F) {
	for _, typed := range conformance.TypedSettings {
		f.Add(strings.ReplaceAll(typed, "STOP", "Stop"))
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, host := range agents.Hosts() {
			once, err := host.Install([]byte(typed), "loopproof")
			if err != nil {
				continue
			}
			if twice, err := host.Install(once, "loopproof"); err != nil || string(twice) != string(once) {
				t.Fatalf("%q, then %q: %v", once, twice, err)
			}
			removed, err := host.Uninstall(once, "loopproof")
			if err != nil {
				t.Fatal(err)
			}
			if again, err := host.Uninstall(removed, "loopproof"); err != nil || string(again) != string(removed) {
				t.Fatalf("%q is left: %v", removed, err)
			}
		}
	})
}
