package cursor_test

import (
	"testing"

	"loopproof/internal/agent"
	"loopproof/internal/agent/cursor"
	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/agenttest/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Member{
		Descriptor: &cursor.Descriptor,
		Inside:     []string{"CURSOR_AGENT=1"},
		Outside:    []string{"CURSOR_TRACE_ID=a"},
		Hooks: &conformance.HookSamples{
			Events: []conformance.Event{
				{
					Payload: `{"hook_event_name": "stop", "conversation_id": "c", "session_id": "s", "workspace_roots": ["/p", "/q"], "status": "completed"}`,
					Want:    agent.Event{Moment: agent.Stop, Session: "c", Dir: "/p"},
				},
				{
					Payload: `{"hook_event_name": "stop", "conversation_id": "c", "status": "aborted"}`,
					Want:    agent.Event{Moment: agent.Abort, Session: "c"},
				},
				{
					Payload: `{"hook_event_name": "stop", "conversation_id": "c", "status": "error"}`,
					Want:    agent.Event{Moment: agent.Abort, Session: "c"},
				},
			},
			Results: []conformance.Result{
				{Event: "postToolUse", Fields: `"tool_output": "{\"exitCode\": 0, \"stdout\": \"ok\"}"`, Want: proof.Passed},
				{Event: "postToolUse", Fields: `"tool_output": "{\"exitCode\": 2}"`, Want: proof.Failed},
				{Event: "postToolUse", Fields: `"tool_output": "All tests passed"`, Want: proof.Unknown},
				{Event: "postToolUseFailure", Fields: `"failure_type": "timeout", "error_message": "slow"`, Want: proof.Errored},
			},
			Blocked: `{"followup_message":"go on","user_message":"unproven"}`,
		},
	})
}

func TestAPromptIsLetThrough(t *testing.T) {
	if got := cursor.Descriptor.Hooks.Reply(agent.Event{Moment: agent.Prompt}, agent.Answer{Context: "unread"}); got != `{"continue":true}`+"\n" {
		t.Error(got)
	}
}
