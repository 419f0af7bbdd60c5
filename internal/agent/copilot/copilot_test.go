package copilot_test

import (
	"testing"

	"loopproof/internal/agent"
	"loopproof/internal/agent/copilot"
	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/agenttest/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Member{
		Descriptor: &copilot.Descriptor,
		Inside:     []string{"COPILOT_CLI=1"},
		Hooks: &conformance.HookSamples{
			Events: []conformance.Event{
				{
					Payload: `{"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Read", "tool_input": {"path": "a.log"},
						"tool_result": {"result_type": "success", "text_result_for_llm": "started"}}`,
					Want: agent.Event{Moment: agent.AfterTool, Session: "s", Call: agent.Call{
						Line: "Read a.log", ReadOnly: true, IsEvidence: true, Outcome: proof.Passed, Output: "started\n",
					}},
				},
			},
			Results: []conformance.Result{
				{Event: "PostToolUse", Fields: `"tool_result": {"result_type": "success", "text_result_for_llm": "ok"}`, Want: proof.Unknown},
				{Event: "PostToolUseFailure", Fields: `"error": "no"`, Want: proof.Failed},
			},
			Blocked: `{"message":"unproven","type":"progress"}` + "\n" + `{"decision":"block","reason":"go on"}`,
		},
	})
}
