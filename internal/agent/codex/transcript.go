package codex

import (
	"bytes"
	"io"
	"os"
	"strings"
	"time"

	"loopproof/internal/agent"
)

type transcripts struct {
	// found is whether the session has a transcript, and answered whether it holds any reply of the model.
	found, answered bool
	tokens          agent.Tally
	models, efforts agent.NameSet
}

// readTranscripts reads every file written since start, because each
// subagent has one of its own.
func readTranscripts(home, session string, start time.Time) (t transcripts) {
	if !agent.IsSessionID(session) {
		return t
	}
	start = start.Add(-2 * time.Second) // some file systems keep coarse times
	for _, path := range agent.Glob(home, "sessions/*/*/*/*.jsonl") {
		if info, err := os.Stat(path); err != nil || info.ModTime().Before(start) {
			continue
		}
		if !agent.ReadLines(path, func(line []byte) { t.record(line, strings.TrimSuffix(path, ".jsonl"), session) }) {
			t.tokens.Incomplete = true
		}
	}
	return t
}

func (t *transcripts) record(line []byte, file, session string) {
	var record struct {
		Type    string
		Payload struct {
			Type, Role, Model, Effort string

			Session string `json:"session_id"`
			Thread  string `json:"thread_id"`
			Usage   tokenUsage
		}
	}
	agent.Decode(line, &record)
	switch p, main := record.Payload, strings.HasSuffix(file, session); {
	// A forked thread's file may repeat its parent's records.
	case record.Type == "token_usage_record" && p.Session == session && strings.HasSuffix(file, p.Thread):
		t.tokens.Add(p.Usage.Input, p.Usage.Output)
		t.models.Add(p.Model)
	case record.Type == "turn_context" && main:
		t.found = true
		t.efforts.Add(p.Effort)
	case record.Type == "response_item" && main:
		t.answered = t.answered || p.Role == "assistant" || p.Type == "reasoning" || strings.HasSuffix(p.Type, "_call")
	}
}

// readExitCode finds the exit code of the command with a call's id, or nil. It reads
// only the end of the transcript, which grows all session long.
func readExitCode(transcript, id string) (code *int) {
	const window = 8 << 20
	info, err := os.Stat(transcript)
	if err != nil || !info.Mode().IsRegular() || id == "" {
		return nil
	}
	file, err := os.Open(transcript)
	if err != nil {
		return nil
	}
	defer file.Close()
	end := make([]byte, min(window, info.Size()))
	if _, err := io.ReadFull(io.NewSectionReader(file, info.Size()-int64(len(end)), window), end); err != nil {
		return nil
	}
	for line := range bytes.Lines(end) {
		if !bytes.Contains(line, []byte(id)) {
			continue
		}
		var record struct {
			Payload struct {
				Type string
				Item struct {
					Type, ID string
					Exit     any `json:"exit_code"`
				}
			}
		}
		agent.Decode(line, &record)
		item := record.Payload.Item
		if exit, ok := item.Exit.(float64); ok && record.Payload.Type == "item_completed" && item.Type == "CommandExecution" && item.ID == id {
			code = new(int(exit))
		}
	}
	return code
}
