package agent

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// No transcript gives a negative amount, or an exit code for a call that it does not name.
func FuzzTranscripts(f *testing.F) {
	const session, callID = "0123abcd-session", "call_7"
	f.Add(`{"type": "token_usage_record", "payload": {"session_id": "` + session + `", "usage": {"input_tokens": 9223372036854775807, "output_tokens": 1}}}`)
	f.Add(`{"payload": {"type": "item_completed", "item": {"type": "CommandExecution", "id": "` + callID + `", "exit_code": 3}}}`)
	f.Add(`{"id": "m", "model": "x", "effort": "high", "tokens": {"total": -1}}`)
	home := f.TempDir()
	files := []string{"projects/p/" + session + ".jsonl", "tmp/p/chats/session-1-" + session[:8] + ".jsonl", "sessions/1/2/3/" + session + ".jsonl"}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range files {
			file := filepath.Join(home, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		claudeEfforts(home, session)
		gemini, _ := geminiTranscript(home, session)
		if codex := readCodexTranscripts(home, session, time.Time{}); gemini.sum < 0 || codex.tokens.sum < 0 {
			t.Fatalf("%q gave %d and %d tokens", text, gemini.sum, codex.tokens.sum)
		}
		if codexExit(filepath.Join(home, files[2]), callID) != nil && !strings.Contains(text, callID) {
			t.Fatalf("%q gave an exit code", text)
		}
	})
}
