package agent

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// codexTranscripts is what Codex's own record says of one session. The format
// is internal to Codex, so finding nothing is no error.
type codexTranscripts struct {
	found, answered bool
	tokens          tally
	models, efforts names
}

// readCodexTranscripts reads the files written since start, because each
// subagent has one of its own.
func readCodexTranscripts(home, session string, start time.Time) (t codexTranscripts) {
	if home == "" || session == "" {
		return t
	}
	start = start.Add(-2 * time.Second) // some file systems keep coarse times
	_ = fs.WalkDir(os.DirFS(filepath.Join(home, "sessions")), ".", func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.Type().IsRegular() || !strings.HasSuffix(path, ".jsonl") {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.ModTime().After(start) {
			t.read(filepath.Join(home, "sessions", path), session)
		}
		return nil
	})
	return t
}

func (t *codexTranscripts) read(path, session string) {
	file, err := os.Open(path)
	if err != nil {
		t.tokens.flawed = true
		return
	}
	defer file.Close()
	main := strings.HasSuffix(path, session+".jsonl")
	split := lines{emit: func(line []byte) {
		var record struct {
			Type    string
			Payload struct {
				Session             string `json:"session_id"`
				Thread              string `json:"thread_id"`
				Type, Model, Effort string
				Role                string
				Usage               codexUsage
			}
		}
		decode(line, &record)
		switch p := record.Payload; {
		// A forked thread's file may repeat its parent's records.
		case record.Type == "token_usage_record" && p.Session == session && strings.HasSuffix(path, p.Thread+".jsonl"):
			t.tokens.add(p.Usage.Input, p.Usage.Output)
			t.models.add(p.Model)
		case record.Type == "turn_context" && main:
			t.found = true
			t.efforts.add(p.Effort)
		case record.Type == "response_item" && main && (p.Type != "message" || p.Role == "assistant"):
			t.answered = true
		}
	}}
	if _, err := io.Copy(&split, file); err != nil {
		t.tokens.flawed = true
	}
	split.flush()
}
