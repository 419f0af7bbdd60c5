package eventlog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLeavingKeepsEveryWriteAndAShortLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.db")
	folded := false
	for n := int64(1); n <= 40; n++ {
		s, err := Open(t.Context(), path)
		must(t, err)
		must(t, s.Update(t.Context(), func(tx *Tx) error {
			if n == 1 {
				must(t, tx.Create(Stream{Name: "s", Kind: "turn"}))
			}
			_, err := tx.Append("s", n-1, Event{Type: "e", Version: 1, Body: []byte(`"` + strings.Repeat("x", 2000) + `"`)})
			return err
		}))
		before, err := os.Stat(path + "-wal")
		must(t, err)
		must(t, s.CloseAtExit())
		after, err := os.Stat(path + "-wal")
		must(t, err)
		stillOpen := s.db.Ping() == nil
		if stillOpen != (before.Size() < shortLog) || after.Size() >= shortLog {
			t.Fatalf("write %d: the log went from %d to %d bytes", n, before.Size(), after.Size())
		}
		folded = folded || !stillOpen
		// In place of the process's exit. The log that it leaves is kept as it is.
		log, err := os.ReadFile(path + "-wal")
		must(t, err)
		database, err := os.ReadFile(path)
		must(t, err)
		must(t, s.Close())
		must(t, os.WriteFile(path, database, 0o600))
		must(t, os.WriteFile(path+"-wal", log, 0o600))
	}
	if !folded {
		t.Error("the log was never folded")
	}
}
