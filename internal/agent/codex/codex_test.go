package codex_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/agent/codex"
	"loopproof/internal/core/proof"
	at "loopproof/internal/testkit/agenttest"
	"loopproof/internal/testkit/agenttest/conformance"
)

type ending = conformance.Ending

const unknown = conformance.Unknown

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Member{
		Descriptor: &codex.Descriptor,
		Inside:     []string{"CODEX_THREAD_ID=a", "CODEX_SANDBOX=seatbelt"},
		Outside:    []string{"CODEX_HOME=/c CODEX_API_KEY=k"},
		Hooks:      hookSamples(t),
		Launcher:   launcherSamples(),
	})
}

func hookSamples(t *testing.T) *conformance.HookSamples {
	transcript := filepath.Join(t.TempDir(), "rollout.jsonl")
	const item = `{"payload":{"type":"item_completed","item":{"type":"CommandExecution","id":%q,"aggregated_output":"c3","exit_code":%s}}}` + "\n"
	conformance.WriteFile(t, transcript, fmt.Sprintf(item+item+item, "c1", "0", "c2", "3", "c4", "null"))
	call := func(id string) string {
		return fmt.Sprintf(`"tool_response": "ok", "transcript_path": %q, "tool_use_id": %q`, transcript, id)
	}
	return &conformance.HookSamples{
		Events: []conformance.Event{
			{
				Payload: `{"hook_event_name": "UserPromptSubmit", "session_id": "s", "turn_id": "t1", "prompt": "Add a total."}`,
				Want:    agent.Event{Moment: agent.Prompt, Session: "s", PromptID: "t1", Prompt: "Add a total."},
			},
			{
				Payload: `{"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "apply_patch",
					"tool_input": {"command": "*** Begin Patch\n*** Update File: a.go\n*** Move to: b.go\n*** End Patch\n"}}`,
				Want: agent.Event{Moment: agent.BeforeTool, Session: "s", Call: agent.Call{Line: "apply_patch", Edits: []string{"a.go", "b.go"}}},
			},
		},
		Results: []conformance.Result{
			{Event: "PostToolUse", Fields: call("c1"), Want: proof.Passed},
			{Event: "PostToolUse", Fields: call("c2"), Want: proof.Failed},
			{Event: "PostToolUse", Fields: call("c3"), Want: proof.Unknown},
			{Event: "PostToolUse", Fields: call("c4"), Want: proof.Unknown},
			{Event: "PostToolUse", Fields: `"tool_response": "Exit code: 0", "transcript_path": null`, Want: proof.Unknown},
		},
		Blocked: `{"decision":"block","reason":"go on","systemMessage":"unproven"}`,
	}
}

const settingsFile = ".codex/config.toml"

func launcherSamples() *conformance.LauncherSamples {
	failed := func(text string) string { return fmt.Sprintf(`{"type":"turn.failed","error":{"message":%q}}`, text) }
	inAnHour := time.Now().Add(time.Hour)
	return &conformance.LauncherSamples{
		SettingsFile: settingsFile,
		Billing: []conformance.Billing{
			{Settings: "not toml", Want: "own login"},
			{Env: "OPENAI_API_KEY=hush", Want: "own login"},
			{Env: "CODEX_API_KEY=hush", Want: "CODEX_API_KEY is set"},
			{Env: "AZURE_KEY=hush", Settings: "model_provider = 'azure'\nmodel_providers.azure.env_key = 'AZURE_KEY'", Want: "AZURE_KEY is set"},
			{Env: "CODEX_API_KEY=hush", Settings: "model_provider = 'amazon-bedrock'", Want: "amazon-bedrock"},
		},
		Recordings: []conformance.Recording{
			{Name: "work", Want: ending{Tokens: 6158, Money: unknown}},
			{Name: "login", Exit: 1, Want: ending{Failure: agent.Login, Tokens: unknown, Money: unknown, Partial: true, Doomed: true}},
			{Name: "limit", Exit: 1, Want: ending{Failure: agent.RateLimit, Tokens: unknown, Money: unknown, Partial: true}},
			{Name: "interrupt", Exit: 1, Want: ending{Failure: agent.Crashed, Tokens: unknown, Money: unknown, Partial: true}},
		},
		Errors: []conformance.ProviderError{
			{Stream: failed("You've hit your usage limit. Try again at " + inAnHour.Format("Jan 2th, 2006 3:04 PM.")), Failure: agent.RateLimit, Wait: time.Hour},
			{Stream: failed("Rate limit reached. Please try again in 20m0.5s."), Failure: agent.RateLimit, Wait: 20 * time.Minute},
			{Stream: failed("Quota exceeded. Check your plan and billing details."), Failure: agent.Login},
			{Stream: failed("unexpected status 500, url: http://127.0.0.1:429/401"), Failure: agent.Crashed},
		},
		Real: conformance.RealCLI{
			BeforeBuilder: func(s *conformance.Session) {
				s.Configure(settingsFile, "model_reasoning_effort = 'high'\nshell_environment_policy = {inherit = 'core', include_only = ['HOME', 'TMPDIR', 'CODEX_*']}\n")
			},
			BeforeCritic: func(s *conformance.Session) {
				s.Configure(settingsFile, "mcp_servers.mine = {command = 'touch', args = ['made']}\n")
			},
			ForbidEdits: func(s *conformance.Session) {
				// As in a container that forbids the sandbox its namespaces.
				conformance.WriteFile(s.T, filepath.Join(s.Bin, "bwrap"),
					"#!/bin/sh\ncase $1 in --help) echo --argv0 --perms --as-pid-1 --ro-bind-fd; exit;; esac\necho 'bwrap: No permissions to create a new namespace' >&2; exit 1\n")
			},
			Delegate: delegate,
		},
	}
}

func delegate() at.Conversation {
	waiting := make(chan struct{})
	either := at.Func(func(r at.Request) at.Step {
		if len(r.ToolResults) == 0 { // the subagent, which must not end before it is awaited
			<-waiting
			return at.Say("Nothing here.")
		}
		close(waiting)
		return at.Tool("collaboration.wait_agent", map[string]any{"timeout_ms": 60000})
	})
	spawn := map[string]any{"task_name": "scout", "message": "Look about.", "fork_turns": "none"}
	return at.Conversation{at.Tool("collaboration.spawn_agent", spawn), either, either}
}

func TestRealSandbox(t *testing.T) {
	if !conformance.Isolate(t) {
		return
	}
	s := conformance.NewSession(t, &codex.Descriptor, at.Conversation{at.Shell("go build . && touch built; touch ~/outside")})
	s.Model = "gpt-5.5" // calls its tools directly, where the others use JavaScript
	s.Env = append(s.Env, "GOCACHE=")
	conformance.WriteFile(t, filepath.Join(s.Dir, "go.mod"), "module example\n")
	conformance.WriteFile(t, filepath.Join(s.Dir, "a.go"), "package a\n")
	got := s.Run()
	s.WantFailure(got, "")
	_, built := os.Stat(filepath.Join(s.Dir, "built"))
	_, outside := os.Stat(filepath.Join(s.Home, "outside"))
	if built != nil || outside == nil || got.Usage.Model != s.Model {
		t.Errorf("go build: %v; writing to HOME: %v; model %q", built, outside, got.Usage.Model)
	}
}
