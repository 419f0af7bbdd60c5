package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

// No transcript gives an effort that is unfit for a terminal.
func FuzzTranscript(f *testing.F) {
	const session = "0123abcd-session"
	f.Add(`{"effort": "high\u001b[2J"}`)
	home := f.TempDir()
	file := filepath.Join(home, "projects/p", session+".jsonl")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if efforts := readEfforts(home, session).String(); strings.ContainsFunc(efforts, unicode.IsControl) {
			t.Fatalf("%q gave %q", text, efforts)
		}
	})
}
