package codex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// No transcript gives a negative amount, or an exit code for a call that it does not name.
func FuzzTranscript(f *testing.F) {
	const session, callID = "0123abcd-session", "call_7"
	f.Add(`{"type": "token_usage_record", "payload": {"session_id": "` + session + `", "usage": {"input_tokens": 9223372036854775807, "output_tokens": 1}}}`)
	f.Add(`{"payload": {"type": "item_completed", "item": {"type": "CommandExecution", "id": "` + callID + `", "exit_code": 3}}}`)
	home := f.TempDir()
	file := filepath.Join(home, "sessions/1/2/3", session+".jsonl")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := readTranscripts(home, session, time.Time{}); got.tokens.Sum < 0 {
			t.Fatalf("%q gave %d tokens", text, got.tokens.Sum)
		}
		if readExitCode(file, callID) != nil && !strings.Contains(text, callID) {
			t.Fatalf("%q gave an exit code", text)
		}
	})
}
