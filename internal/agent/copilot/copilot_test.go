package copilot_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/agent/copilot"
	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/agenttest/conformance"
)

func TestConformance(t *testing.T) {
	result := func(text string) string {
		return fmt.Sprintf(`"tool_result": {"result_type": "success", "text_result_for_llm": %q}`, text)
	}
	conformance.Run(t, conformance.Member{
		Descriptor: &copilot.Descriptor,
		Inside:     []string{"COPILOT_CLI=1"},
		Launcher:   launcherSamples(),
		Hooks: &conformance.HookSamples{
			Events: []conformance.Event{
				{
					Payload: `{"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Read", "tool_input": {"path": "a.log"}, ` + result("started") + `}`,
					Want: agent.Event{Moment: agent.AfterTool, Session: "s", Call: agent.Call{
						Line: "Read a.log", ReadOnly: true, IsEvidence: true, Outcome: proof.Passed, Output: "started\n",
					}},
				},
				{
					Payload: `{"hook_event_name": "PreToolUse", "session_id": "sub", "agent_id": "sub", "parent_agent_id": "s", "tool_name": "Edit", "tool_input": {"path": "a"}}`,
					Want:    agent.Event{Moment: agent.BeforeTool, Session: "s", Delegated: true, Call: agent.Call{Line: "Edit a", Edits: []string{"a"}}},
				},
				{
					Payload: `{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "<system_notification>done</system_notification>"}`,
					Want:    agent.Event{Moment: agent.Prompt, Session: "s", Prompt: "<system_notification>done</system_notification>", Notice: true},
				},
			},
			Results: []conformance.Result{
				{Event: "PostToolUse", Fields: result("ok\n<shellId: 0 completed with exit code 0>"), Want: proof.Passed},
				{Event: "PostToolUse", Fields: result("<shellId: 9 completed with exit code 0>\n<shellId: 1 completed with exit code 3>"), Want: proof.Failed},
				{Event: "PostToolUse", Fields: result("<command started in background with shellId: 3>"), Want: proof.Unknown},
				{Event: "PostToolUseFailure", Fields: `"error": "no"`, Want: proof.Errored},
			},
			Blocked: `{"message":"unproven","type":"progress"}` + "\n" + `{"decision":"block","reason":"go on"}`,
		},
	})
}

func TestAStopWaitsOnlyForASubagentThatStillWorks(t *testing.T) {
	const started = `{"type":"subagent.started","agentId":"a","data":{"executionMode":"background"}}` + "\n"
	for transcript, want := range map[string]bool{
		"":      false,
		started: true,
		started + `{"type":"subagent.completed","agentId":"b"}`:                     true,
		started + `{"type":"subagent.completed","agentId":"a"}`:                     false,
		started + `{"type":"subagent.failed","agentId":"a"}`:                        false,
		started + `{"type":"session.resume"}`:                                       false,
		`{"type":"subagent.started","agentId":"a","data":{"executionMode":"sync"}}`: false,
	} {
		file := filepath.Join(t.TempDir(), "events.jsonl")
		conformance.WriteFile(t, file, transcript)
		e, err := copilot.Descriptor.ReadEvent(fmt.Appendf(nil, `{"hook_event_name": "Stop", "session_id": "s", "transcript_path": %q}`, file))
		if err != nil || (e.Running != nil && e.Running.Subagents) != want {
			t.Errorf("%s: %+v, %v", transcript, e.Running, err)
		}
	}
}

func TestOnlyItsOwnEventsAreTakenFromAnothersHook(t *testing.T) {
	const stamped = `{"timestamp": "2026-01-01T00:00:00Z"}`
	for _, c := range []struct{ hook, event, env, want string }{
		{"claude", stamped, "COPILOT_CLI=1", "copilot"},
		{"claude", `{}`, "COPILOT_CLI=1", "claude"},
		{"claude", stamped, "", "claude"},
		{"gemini", stamped, "COPILOT_CLI=1", "gemini"},
	} {
		owner, _ := agents.Hosts().Lookup(c.hook)
		if got := agents.Sender(owner, []byte(c.event), agent.Env{c.env}); got.Name != c.want {
			t.Errorf("%+v: %s", c, got.Name)
		}
	}
}
