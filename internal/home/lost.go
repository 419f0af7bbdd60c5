package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"loopproof/internal/fault"
	"loopproof/internal/loop"
)

// lostMark is a file that stays in a state folder whose events were lost.
const lostMark = "events.lost"

// markLoss leaves the mark where blobs have outlived the events. It looks before
// a new, empty database hides that. Blobs come second in a new state, so looking
// for them first never mistakes one that another process is just making.
func markLoss(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "blobs")); err != nil {
		return nil //nolint:nilerr // Opening the blobs says what is wrong with them.
	}
	if info, err := os.Stat(filepath.Join(dir, "events.db")); err == nil && info.Size() > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, lostMark), nil, 0o600)
}

// Accounted fails if there may be blobs whose events were lost. Nothing names
// those, and yet they may be somebody's only copy of their work.
func (h *Home) Accounted() error {
	mark := filepath.Join(h.Dir, lostMark)
	if _, err := os.Lstat(mark); h.Shared() || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fault.New(loop.ObjectiveUnverified, "record_lost", "no stored file was removed: events.db was once missing or empty, so what is still needed cannot be told\n"+
		"Restore it from a backup, or decide to give up the work that it named. Then delete %s", mark)
}
