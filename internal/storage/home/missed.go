package home

import (
	"os"
	"path/filepath"
	"time"
)

// missedFileName is a file whose modification time is that of the last event that a
// hook could not record. It lies outside the database, since that may be what
// failed.
const missedFileName = "events.missed"

// MarkMissed notes that an event has gone unrecorded.
func MarkMissed() error {
	dir, err := Locate()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, missedFileName), []byte("\n"), 0o600)
}

// MissedSince reports whether the record may lack an event later than a time.
func (h *Home) MissedSince(t time.Time) bool {
	info, err := os.Stat(filepath.Join(h.Dir, missedFileName))
	return err == nil && info.ModTime().After(t)
}
