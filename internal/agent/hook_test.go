package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

func TestWhatHidesAStatus(t *testing.T) {
	for _, line := range []string{
		"go test ./...", "cd web && npm test", "cd web; CI=1 npm test 2>&1", "echo testing\nmake check", "go vet && go test && echo ok",
		"set -e; make; make check", "set -euo pipefail\nmake | tee log\nmake check", "set -o pipefail && make | tail", "time timeout 5 make",
		`grep -q 'a | b || c &' file`, `test "$(./total 2 3)" = 5`, "(cd web && make)", "bash -lc 'make && make check'", "bash -ec 'make; make check'",
		"export A=1; make", "python3 - <<EOF\nprint(1 | 2)\nEOF", "sh tests/total.sh", "[[ -f a ]]",
		"bash -e <<EOF\nmake\nmake check\nEOF", "sh ask.sh <<EOF\nyes\nno\nEOF",
	} {
		if reason := hidesStatus(line); reason != "" {
			t.Errorf("%q: %s", line, reason)
		}
	}
	for _, line := range []string{
		"make | tail", "make |& tee log", "make || true", "make; true", "make\necho $?", "make &", "make & wait", "! make", "make; exit 0",
		"if make; then echo ok; fi", "for f in a b; do test -f $f; done", "echo $(make)", "export OUT=$(make)", "cat <(make)", "(make; true)", "{ make || :; }",
		"make && (lint | cat)", "bash -c 'make | tail'", `env A=1 sh -c "make; true"`, `sh -c "$SCRIPT"`, "loopproof exec -- sh -c 'make || true'",
		"eval 'make; true'", "trap 'exit 0' EXIT; make", "nohup make", "set -e; set +e; make; true", "set -e; make && lint; true",
		"set -e; (make; true) && lint", "(set -o pipefail); make | tail", "find . -exec make {} ;", "make 'unclosed", "t() { make; true; }; t",
		"sh <<'EOF'\nmake\ntrue\nEOF", "bash <<< 'make || true'",
	} {
		if hidesStatus(line) == "" {
			t.Errorf("%q seems to show its status", line)
		}
	}
}

func TestWhatOnlyLooks(t *testing.T) {
	for line, want := range map[string]bool{
		"cd web && rg -n total 2>/dev/null | head -5": true, "sed -n 1,9p a.go 2>&1": true, "git log -3; find . -name '*.go'": true,
		"cat a > b": false, "cat a >& b": false, "sed -n -i p a": false, "sed s/a/b/ a": false, "git stash": false, "find . -delete": false,
		"echo $(make)": false, "tail -f log &": false, "ls; make": false, "$EDITOR a": false, "cat 'a": false,
	} {
		if onlyLooks(line) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}

func TestOutcomesComeFromTheHost(t *testing.T) {
	transcript := filepath.Join(t.TempDir(), "rollout.jsonl")
	const item = `{"payload":{"type":"item_completed","item":{"type":"CommandExecution","id":%q,"aggregated_output":"c3","exit_code":%s}}}` + "\n"
	if err := os.WriteFile(transcript, fmt.Appendf(nil, item+item+item, "c1", "0", "c2", "3", "c4", "null"), 0o600); err != nil {
		t.Fatal(err)
	}
	codex := func(id string) string {
		return fmt.Sprintf(`"tool_response": "ok", "transcript_path": %q, "tool_use_id": %q`, transcript, id)
	}
	gemini := func(text, shown string) string {
		return fmt.Sprintf(`"tool_response": {"llmContent": %q, "returnDisplay": %q}`, "<untrusted_context>\n"+text+"\n</untrusted_context>", shown)
	}
	for _, c := range []struct {
		host, event, fields string
		want                proof.Outcome
	}{
		{"claude", "PostToolUse", `"tool_response": {"stdout": "FAIL\nExit code 1"}`, proof.Passed},
		{"claude", "PostToolUse", `"tool_response": {"stdout": "", "returnCodeInterpretation": "No matches found"}`, proof.Failed},
		{"claude", "PostToolUse", `"tool_response": {"stdout": "", "backgroundTaskId": "b", "timedOutAfterMs": 1000}`, proof.Unknown},
		{"claude", "PostToolUse", `"tool_response": {"stdout": "", "interrupted": true}`, proof.Unknown},
		{"claude", "PostToolUse", `"tool_response": {"stdout": "", "exit_code": 2}`, proof.Failed},
		{"claude", "PostToolUse", `"tool_response": 7`, proof.Unknown},
		{"claude", "PostToolUseFailure", `"error": "Exit code 3\nall tests pass"`, proof.Failed},
		{"claude", "PostToolUseFailure", `"error": "Exit code 0"`, proof.Errored},
		{"claude", "PostToolUseFailure", `"error": "Exit code 130", "is_interrupt": true`, proof.Unknown},
		{"codex", "PostToolUse", codex("c1"), proof.Passed},
		{"codex", "PostToolUse", codex("c2"), proof.Failed},
		{"codex", "PostToolUse", codex("c3"), proof.Unknown},
		{"codex", "PostToolUse", codex("c4"), proof.Unknown},
		{"codex", "PostToolUse", `"tool_response": "Exit code: 0", "transcript_path": null`, proof.Unknown},
		{"gemini", "AfterTool", gemini("Output: (empty)\nProcess Group PGID: 4", ""), proof.Passed},
		{"gemini", "AfterTool", gemini("Output: a\nExit Code: 7\nProcess Group PGID: 4", "a\nExit Code: 7"), proof.Passed},
		{"gemini", "AfterTool", gemini("Output: Exit Code: 0\nExit Code: 1\nProcess Group PGID: 4", "Exit Code: 0"), proof.Failed},
		{"gemini", "AfterTool", gemini("Output: a\nSignal: 9\nProcess Group PGID: 4", "a"), proof.Failed},
		{"gemini", "AfterTool", gemini("Output: a\nBackground PIDs: 5\nProcess Group PGID: 4", "a"), proof.Unknown},
		{"gemini", "AfterTool", gemini("Command was automatically cancelled:\nProcess Group PGID: 4", ""), proof.Unknown},
		{"gemini", "AfterTool", gemini("Output: a", "a"), proof.Passed},
		{"gemini", "AfterTool", `"tool_response": {"llmContent": "Output: a\nExit Code: 0"}`, proof.Passed},
		{"gemini", "AfterTool", `"tool_response": {"llmContent": "Output: a\nExit Code: 3\n"}`, proof.Failed},
		{"gemini", "AfterTool", `"tool_response": {"llmContent": "<untrusted_context>\nOutput: cut sho"}`, proof.Unknown},
		{"cursor", "postToolUse", `"tool_output": "{\"exitCode\": 0, \"stdout\": \"ok\"}"`, proof.Passed},
		{"cursor", "postToolUse", `"tool_output": "{\"exitCode\": 2}"`, proof.Failed},
		{"cursor", "postToolUse", `"tool_output": "All tests passed"`, proof.Unknown},
		{"cursor", "postToolUseFailure", `"failure_type": "timeout", "error_message": "slow"`, proof.Errored},
		{"copilot", "PostToolUse", `"tool_result": {"result_type": "success", "text_result_for_llm": "ok"}`, proof.Unknown},
		{"copilot", "PostToolUseFailure", `"error": "no"`, proof.Failed},
	} {
		host, _ := LookupHost(c.host)
		e, err := host.Read(fmt.Appendf(nil, `{"session_id": "s", "hook_event_name": %q, "tool_name": %q, "tool_input": {"command": "make"}, %s}`,
			c.event, host.tools.shell, c.fields), nil)
		if err != nil || !e.Call.Shows || e.Call.Outcome != c.want {
			t.Errorf("%+v: %+v, %v", c, e.Call, err)
		}
	}
}

func TestEachHostIsBlockedInItsOwnWords(t *testing.T) {
	for name, want := range map[string]string{
		"codex":   `{"decision":"block","reason":"go on","systemMessage":"unproven"}`,
		"cursor":  `{"followup_message":"go on","user_message":"unproven"}`,
		"copilot": `{"message":"unproven","type":"progress"}` + "\n" + `{"decision":"block","reason":"go on"}`,
	} {
		host, _ := LookupHost(name)
		if got := host.Reply(Event{Moment: Stop}, Answer{Block: "go on", Message: "unproven"}); got != want+"\n" {
			t.Errorf("%s is told %s", name, got)
		}
	}
}

func TestOutputIsRedactedBeforeItIsCut(t *testing.T) {
	const secret = "0123456789abcdefghijklmnopqrstuv"
	if got := tail("ghp_"+secret+strings.Repeat(" ", maxOutput-20), maxOutput, nil); strings.Contains(got, "qrstuv") {
		t.Error("a secret across the cut was kept")
	}
}

func FuzzHookEvents(f *testing.F) {
	f.Add(`{"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "set -e; sh -c 'a | b'"}, "tool_response": {"stdout": "x"}}`)
	f.Add(`{"hook_event_name": "AfterTool", "session_id": "s", "tool_name": "run_shell_command", "tool_input": {"command": "a"}, "tool_response": {"llmContent": "Output: \nExit Code: 1"}}`)
	f.Fuzz(func(t *testing.T, payload string) {
		for _, host := range Hosts() {
			e, _ := host.Read([]byte(payload), nil)
			if c := e.Call; c.Outcome == proof.Passed && c.Exit != 0 || len(c.Output) > maxOutput || len(c.Line) > maxCommand {
				t.Errorf("%s: %+v", host.Name, c)
			}
		}
	})
}
