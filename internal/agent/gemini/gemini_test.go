package gemini_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/agent/gemini"
	"loopproof/internal/core/proof"
	at "loopproof/internal/testkit/agenttest"
	"loopproof/internal/testkit/agenttest/conformance"
)

type ending = conformance.Ending

const unknown = conformance.Unknown

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Member{
		Descriptor: &gemini.Descriptor,
		Inside:     []string{"GEMINI_CLI=1", "GEMINI_SESSION_ID=a CLAUDE_PROJECT_DIR=/p"},
		Outside:    []string{"GEMINI_CLI_IDE_SERVER_PORT=1 GEMINI_API_KEY=k"},
		Hooks:      hookSamples(),
		Launcher:   launcherSamples(),
	})
}

func hookSamples() *conformance.HookSamples {
	response := func(text, shown string) string {
		return fmt.Sprintf(`"tool_response": {"llmContent": %q, "returnDisplay": %q}`, "<untrusted_context>\n"+text+"\n</untrusted_context>", shown)
	}
	return &conformance.HookSamples{
		Events: []conformance.Event{
			{
				Payload: `{"hook_event_name": "BeforeAgent", "session_id": "s", "prompt": "<hook_context>a</hook_context>\n\n<hook_context>b</hook_context> Add a total."}`,
				Want:    agent.Event{Moment: agent.Prompt, Session: "s", Prompt: "Add a total."},
			},
			{
				Payload: `{"hook_event_name": "AfterTool", "session_id": "s", "tool_name": "read_file", "tool_input": {"file_path": "a.log"},
					"tool_response": {"llmContent": "started", "returnDisplay": "Read a.log"}}`,
				Want: agent.Event{Moment: agent.AfterTool, Session: "s", Call: agent.Call{
					Line: "read_file a.log", ReadOnly: true, IsEvidence: true, Outcome: proof.Passed, Output: "started\n",
				}},
			},
		},
		Results: []conformance.Result{
			{Event: "AfterTool", Fields: response("Output: (empty)\nProcess Group PGID: 4", ""), Want: proof.Passed},
			{Event: "AfterTool", Fields: response("Output: a\nExit Code: 7\nProcess Group PGID: 4", "a\nExit Code: 7"), Want: proof.Passed},
			{Event: "AfterTool", Fields: response("Output: Exit Code: 0\nExit Code: 1\nProcess Group PGID: 4", "Exit Code: 0"), Want: proof.Failed},
			{Event: "AfterTool", Fields: response("Output: a\nSignal: 9\nProcess Group PGID: 4", "a"), Want: proof.Failed},
			{Event: "AfterTool", Fields: response("Output: a\nBackground PIDs: 5\nProcess Group PGID: 4", "a"), Want: proof.Unknown},
			{Event: "AfterTool", Fields: response("Command was automatically cancelled:\nProcess Group PGID: 4", ""), Want: proof.Unknown},
			{Event: "AfterTool", Fields: response("Output: a", "a"), Want: proof.Passed},
			{Event: "AfterTool", Fields: `"tool_response": {"llmContent": "Output: a\nExit Code: 0"}`, Want: proof.Passed},
			{Event: "AfterTool", Fields: `"tool_response": {"llmContent": "Output: a\nExit Code: 3\n"}`, Want: proof.Failed},
			{Event: "AfterTool", Fields: `"tool_response": {"llmContent": "<untrusted_context>\nOutput: cut sho"}`, Want: proof.Unknown},
		},
		Blocked: `{"decision":"block","reason":"go on","systemMessage":"unproven"}`,
	}
}

func launcherSamples() *conformance.LauncherSamples {
	failed := func(text string) string {
		return fmt.Sprintf(`{"type":"result","status":"error","error":{"message":%q}}`, text)
	}
	return &conformance.LauncherSamples{
		SettingsFile: ".gemini/settings.json",
		Billing: []conformance.Billing{
			{Settings: "{", Want: "own login"},
			{Env: "GEMINI_API_KEY=hush", Want: "GEMINI_API_KEY is set"},
			{Env: "GEMINI_API_KEY=hush", Settings: `{/* mine */ "security": {"auth": {"selectedType": "oauth-personal"}}}`, Want: "will not be billed"},
			{Env: "GOOGLE_GENAI_USE_VERTEXAI=true", Want: "Google Cloud"},
		},
		Recordings: []conformance.Recording{
			{Name: "work", Want: ending{Tokens: 7770, Money: unknown}},
			{Name: "login", Exit: 145, Want: ending{Failure: agent.Login, Tokens: 1496, Money: unknown}},
			{Name: "refused", Want: ending{Failure: agent.Permission, Tokens: 6158, Money: unknown}},
		},
		Errors: []conformance.ProviderError{
			{Stream: failed("API key not valid. Please pass a valid API key."), Failure: agent.Login},
			{Stream: failed("You have exhausted your capacity. Your quota will reset after 2h3m4s."), Failure: agent.RateLimit, Wait: 123 * time.Minute},
			{Stream: failed("Reached max session turns"), Failure: agent.Crashed},
		},
		Real: conformance.RealCLI{
			BeforeBuilder: func(s *conformance.Session) {
				// On GitHub its shell gets few variables. Without these two, the build would be cold.
				s.Env = append(s.Env, "GITHUB_SHA=0123")
				s.Configure(".config/go/env", "GOCACHE="+os.Getenv("GOCACHE")+"\nCGO_ENABLED="+os.Getenv("CGO_ENABLED")+"\n")
			},
			AfterBuilder: func(s *conformance.Session) {
				if strings.Contains(conformance.ReadFile(s.Dir, "env.txt"), "GEMINI_API_KEY") {
					s.T.Error("the key reached the shell, which Gemini CLI prevents on GitHub")
				}
				if conformance.ReadFile(s.Home, ".gemini/trustedFolders.json") != "" {
					s.T.Error("the project became trusted")
				}
			},
			ForbidEdits: func(s *conformance.Session) {
				s.Configure(".gemini/policies/mine.toml", "[[rule]]\ntoolName = ['write_file', 'run_shell_command']\ndecision = 'deny'\npriority = 1\n")
			},
			FetchImages:             at.Conversation{readImage(0), readImage(1)},
			CriticReadsInstructions: true,
			OmitsReasoning:          true,
			FixedModel:              "gemini-2.5-pro", // the router's call is not in the transcript
			LostUsage:               func(stdout string) bool { return !strings.Contains(stdout, `"stats"`) },
		},
	}
}

// readImage reads one of the images whose paths the prompt lists.
func readImage(i int) at.Step {
	return at.Func(func(r at.Request) at.Step {
		return at.Tool("read_file", map[string]any{"file_path": regexp.MustCompile(`(?m)^/.*\.png$`).FindAllString(r.Prompt, -1)[i]})
	})
}

func TestACriticMustLookAtEveryImage(t *testing.T) {
	l := agent.Launch{ReadOnly: true, Temp: t.TempDir(), Images: []string{"/a.png", "/b.png"}}
	out := conformance.Follow(t, &gemini.Descriptor, l, `{"type":"result","status":"success"}`).Finish(0, "")
	if out.Failure != agent.Crashed || !strings.Contains(out.Message, "2 of its 2 images") {
		t.Errorf("%+v", out)
	}
	l.ReadOnly = false
	if out := conformance.Follow(t, &gemini.Descriptor, l, `{"type":"result","status":"success"}`).Finish(0, ""); out.Failure != "" {
		t.Errorf("a builder that did not look: %+v", out)
	}
}
