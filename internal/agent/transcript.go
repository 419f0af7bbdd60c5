package agent

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"loopproof/internal/sys/match"
)

// Each CLI keeps a transcript, which has what its stream leaves out. The
// formats are internal to them, so what cannot be found there stays unknown.

// readLines reports whether it read the whole file.
func readLines(path string, emit func(line []byte)) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	split := lines{emit: emit}
	_, err = io.Copy(&split, file)
	split.flush()
	return err == nil
}

var sessionID = match.Regexp(`^[\w-]{8,100}$`)

// glob treats only pattern as a pattern, whatever characters dir has.
func glob(dir, pattern string) []string {
	if dir == "" {
		return nil
	}
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // fails only on a malformed pattern
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}

// claudeEfforts gives the reasoning settings that a session's answers ran at.
func claudeEfforts(home, session string) (efforts names) {
	if !sessionID.Matches(session) {
		return nil
	}
	for _, path := range glob(home, "projects/*/"+session+".jsonl") {
		readLines(path, func(line []byte) {
			var record struct{ Effort string }
			decode(line, &record)
			efforts.add(record.Effort)
		})
	}
	return efforts
}

// geminiTranscript is a lower bound: it omits subagents and the model router.
func geminiTranscript(home, session string) (tokens tally, models names) {
	if !sessionID.Matches(session) {
		return tally{}, nil
	}
	var seen recent // a message is written again whenever it changes
	for _, path := range glob(home, "tmp/*/chats/session-*-"+session[:8]+".jsonl") {
		readLines(path, func(line []byte) {
			var record struct {
				ID, Model string
				Tokens    struct{ Total *count }
			}
			decode(line, &record)
			if record.Tokens.Total != nil && seen.first(record.ID) {
				tokens.add(record.Tokens.Total)
				models.add(record.Model)
			}
		})
	}
	return tokens, models
}

type codexTranscripts struct {
	// found is whether the session has a transcript, and answered whether the model is heard in it.
	found, answered bool
	tokens          tally
	models, efforts names
}

// readCodexTranscripts reads every file written since start, because each
// subagent has one of its own.
func readCodexTranscripts(home, session string, start time.Time) (t codexTranscripts) {
	if !sessionID.Matches(session) {
		return t
	}
	start = start.Add(-2 * time.Second) // some file systems keep coarse times
	for _, path := range glob(home, "sessions/*/*/*/*.jsonl") {
		if info, err := os.Stat(path); err != nil || info.ModTime().Before(start) {
			continue
		}
		if !readLines(path, func(line []byte) { t.record(line, strings.TrimSuffix(path, ".jsonl"), session) }) {
			t.tokens.flawed = true
		}
	}
	return t
}

func (t *codexTranscripts) record(line []byte, file, session string) {
	var record struct {
		Type    string
		Payload struct {
			Type, Role, Model, Effort string

			Session string `json:"session_id"`
			Thread  string `json:"thread_id"`
			Usage   codexUsage
		}
	}
	decode(line, &record)
	switch p, main := record.Payload, strings.HasSuffix(file, session); {
	// A forked thread's file may repeat its parent's records.
	case record.Type == "token_usage_record" && p.Session == session && strings.HasSuffix(file, p.Thread):
		t.tokens.add(p.Usage.Input, p.Usage.Output)
		t.models.add(p.Model)
	case record.Type == "turn_context" && main:
		t.found = true
		t.efforts.add(p.Effort)
	case record.Type == "response_item" && main:
		t.answered = t.answered || p.Role == "assistant" || p.Type == "reasoning" || strings.HasSuffix(p.Type, "_call")
	}
}
