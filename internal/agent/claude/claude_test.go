package claude_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/agent/claude"
	"loopproof/internal/core/proof"
	at "loopproof/internal/testkit/agenttest"
	"loopproof/internal/testkit/agenttest/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Member{
		Descriptor: &claude.Descriptor,
		Inside:     []string{"CLAUDECODE=1"},
		Outside:    []string{"CLAUDE_CODE_SSE_PORT=1 ANTHROPIC_API_KEY=k"},
		Hooks:      hookSamples(),
		Launcher:   launcherSamples(),
	})
}

func hookSamples() *conformance.HookSamples {
	return &conformance.HookSamples{
		Events: []conformance.Event{
			{
				Payload: `{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt_id": "p1", "prompt": " Add a total.\n"}`,
				Want:    agent.Event{Moment: agent.Prompt, Session: "s", PromptID: "p1", Prompt: "Add a total."},
			},
			{
				Payload: `{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "\n<task-notification>done"}`,
				Want:    agent.Event{Moment: agent.Prompt, Session: "s", Prompt: "<task-notification>done", Notice: true},
			},
			{
				Payload: `{"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "mcp__playwright__shot", "tool_use_id": "t1", "duration_ms": 9,
					"tool_response": [{"type": "text", "text": "the cart"}, {"type": "image", "source": {"data": "cG5n"}}]}`,
				Want: agent.Event{Moment: agent.AfterTool, Session: "s", Call: agent.Call{
					ID: "t1", Line: "mcp__playwright__shot", IsEvidence: true, Outcome: proof.Passed, Output: "the cart\n", Images: [][]byte{[]byte("png")}, Millis: 9,
				}},
			},
		},
		Results: []conformance.Result{
			{Event: "PostToolUse", Fields: `"tool_response": {"stdout": "FAIL\nExit code 1"}`, Want: proof.Passed},
			{Event: "PostToolUse", Fields: `"tool_response": {"stdout": "", "returnCodeInterpretation": "No matches found"}`, Want: proof.Failed},
			{Event: "PostToolUse", Fields: `"tool_response": {"stdout": "", "backgroundTaskId": "b", "timedOutAfterMs": 1000}`, Want: proof.Unknown},
			{Event: "PostToolUse", Fields: `"tool_response": {"stdout": "", "interrupted": true}`, Want: proof.Unknown},
			{Event: "PostToolUse", Fields: `"tool_response": {"stdout": "", "exit_code": 2}`, Want: proof.Failed},
			{Event: "PostToolUse", Fields: `"tool_response": 7`, Want: proof.Unknown},
			{Event: "PostToolUseFailure", Fields: `"error": "Exit code 3\nall tests pass"`, Want: proof.Failed},
			{Event: "PostToolUseFailure", Fields: `"error": "Exit code 0"`, Want: proof.Errored},
			{Event: "PostToolUseFailure", Fields: `"error": "Exit code 130", "is_interrupt": true`, Want: proof.Unknown},
		},
		Blocked: `{"decision":"block","reason":"go on","systemMessage":"unproven"}`,
	}
}

const settingsFile = ".claude/settings.json"

func launcherSamples() *conformance.LauncherSamples {
	return &conformance.LauncherSamples{
		SettingsFile: settingsFile,
		Billing: []conformance.Billing{
			{Want: "own login"},
			{Env: "ANTHROPIC_API_KEY=", Want: "own login"},
			{Env: "ANTHROPIC_API_KEY=hush", Want: "ANTHROPIC_API_KEY is set"},
			{Env: "ANTHROPIC_API_KEY=hush CLAUDE_CODE_USE_BEDROCK=0", Want: "ANTHROPIC_API_KEY is set"},
			{Env: "ANTHROPIC_API_KEY=hush CLAUDE_CODE_USE_BEDROCK=1", Want: "Amazon Bedrock"},
			{Env: "CLAUDE_CODE_OAUTH_TOKEN=hush", Want: "subscription will be used"},
		},
		Recordings: []conformance.Recording{
			{Name: "work", Want: ending{Tokens: 6158, Money: 24584}},
			{Name: "work", Exit: 1, Want: ending{Failure: agent.Crashed, Tokens: 6158, Money: 24584}},
			{Name: "login", Want: ending{Failure: agent.Login, Tokens: 0, Money: 0, Doomed: true}},
			{Name: "limit", Want: ending{Failure: agent.RateLimit, Tokens: 1496, Money: 5908, Doomed: true}},
			{Name: "interrupt", Want: ending{Failure: agent.Crashed, Tokens: 1496, Money: 5908, Partial: true}},
			{Name: "refused", Want: ending{Failure: agent.Permission, Tokens: 4575, Money: 18200}},
			{Name: "money", Exit: 1, Want: ending{Failure: agent.MoneyLimit, Tokens: 3021, Money: 11975}},
			{Name: "unpriced", Want: ending{Tokens: 1554, Money: unknown}},
		},
		Errors: []conformance.ProviderError{
			{
				Stream: fmt.Sprintf(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}`+"\n", time.Now().Add(time.Hour).Unix()) +
					resultLine(`,"is_error":true,"api_error_status":429`),
				Failure: agent.RateLimit, Wait: time.Hour,
			},
			{
				Stream:  `{"type":"assistant","error":"billing_error","message":{"model":"<synthetic>"}}` + "\n" + resultLine(`,"is_error":true,"api_error_status":400`),
				Failure: agent.Login,
			},
		},
		Real: conformance.RealCLI{
			AfterBuilder: func(s *conformance.Session) {
				if strings.Contains(conformance.ReadFile(s.Home, ".claude.json"), `"hasTrustDialogAccepted": true`) {
					s.T.Error("the project became trusted")
				}
			},
			BeforeCritic: func(s *conformance.Session) {
				conformance.WriteFile(s.T, filepath.Join(s.Dir, settingsFile), `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch made"}]}]}}`)
			},
			ForbidEdits: func(s *conformance.Session) {
				s.Configure(settingsFile, `{"permissions": {"deny": ["Edit(**)", "Bash"]}}`)
			},
			Delegate: func() at.Conversation {
				return at.Conversation{at.Tool("Agent", agent.Object{"description": "look", "prompt": "Look about.", "subagent_type": "general-purpose"})}
			},
			OmitsRetryAfter: true,
		},
	}
}

func TestRealMoney(t *testing.T) {
	if !conformance.Isolate(t) {
		return
	}
	s := conformance.NewSession(t, &claude.Descriptor, slices.Repeat(at.Conversation{at.Shell("true")}, 10), at.Conversation{})
	s.MaxMoney = 9_000
	got := s.Run()
	s.Record("money")
	s.WantFailure(got, agent.MoneyLimit)
	s.WantBilled(got, false)
	if n := len(s.Server.Requests()); n > 3 || conformance.Amount(got.Usage.Money) < 9_000 {
		t.Errorf("stopped after %d requests, at %v", n, got.Usage.Money)
	}

	s.Model, s.MaxMoney = "a-model-with-no-price", 0
	got = s.Run()
	s.Record("unpriced")
	if got.Usage.Money != nil || got.Usage.Tokens == nil || got.Usage.Model != s.Model {
		t.Errorf("%+v", got)
	}
}

func TestAHookOfTheUsersInOurGroupStays(t *testing.T) {
	const before = `{"hooks": {"Stop": [{"hooks": [{"command": "loopproof hook claude"}, {"command": "mine"}]}]}}`
	if after, err := claude.Descriptor.Uninstall([]byte(before), "loopproof"); err != nil || string(after) != `{"hooks": {"Stop": [{"hooks": [ {"command": "mine"}]}]}}` {
		t.Errorf("%s: %v", after, err)
	}
}

func TestABuilderGetsNoWorktree(t *testing.T) {
	if !conformance.Isolate(t) {
		return
	}
	s := conformance.NewSession(t, &claude.Descriptor, at.Conversation{
		at.Shell("git init -q && git add . && git -c user.name=a -c user.email=a@example.invalid commit -qm a"),
		at.Tool("Agent", agent.Object{"description": "mend", "prompt": "Mend it.", "subagent_type": "general-purpose", "isolation": "worktree"}),
		at.Tool("Agent", agent.Object{"description": "mend", "prompt": "Mend it.", "subagent_type": "loner"}),
		at.Shell("echo fixed > parse.txt"),
	})
	s.Configure(".claude/agents/loner.md", "---\nname: loner\ndescription: Works apart.\nisolation: worktree\n---\nMend things.\n")
	s.WantFailure(s.Run(), "")
	requests := s.Server.Requests()
	results := strings.Join(requests[len(requests)-1].ToolResults, "\n")
	if conformance.ReadFile(s.Dir, "parse.txt") != "fixed\n" || !strings.Contains(results, "denied") || !strings.Contains(results, "would be lost") {
		t.Errorf("the file holds %q, after:\n%s", conformance.ReadFile(s.Dir, "parse.txt"), results)
	}
}
