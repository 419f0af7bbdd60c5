package gemini

import (
	"os"
	"path/filepath"
	"testing"
)

// No transcript gives a negative amount.
func FuzzTranscript(f *testing.F) {
	const session = "0123abcd-session"
	f.Add(`{"id": "m", "model": "x", "tokens": {"total": -1}}`)
	home := f.TempDir()
	file := filepath.Join(home, "tmp/p/chats", "session-1-"+session[:8]+".jsonl")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if tokens, _ := readTranscript(home, session); tokens.Sum < 0 {
			t.Fatalf("%q gave %d tokens", text, tokens.Sum)
		}
	})
}
