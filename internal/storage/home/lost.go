package home

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
)

// lostFileName is a file that stays in a state folder whose events were lost.
const lostFileName = "events.lost"

// A highWater keeps the tick of the last event outside the database, so that we
// notice when the database is deleted or replaced by an older copy. It is a folder
// with one empty file, named for the tick. The folder lies among the blobs, so it is
// moved and copied with them. The tick is in a file's name because copying an old
// backup over the folder replaces contents, but removes no names.
type highWater struct{ dir, lostFile string }

func highWaterIn(stateDir string) highWater {
	return highWater{filepath.Join(stateDir, "blobs", "recorded"), filepath.Join(stateDir, lostFileName)}
}

func (w highWater) path(t eventlog.Tick) string {
	return filepath.Join(w.dir, strconv.FormatInt(int64(t), 10))
}

func (w highWater) ticks() (ticks []eventlog.Tick, err error) {
	files, err := os.ReadDir(w.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if n, err := strconv.ParseInt(file.Name(), 10, 64); err == nil {
			ticks = append(ticks, eventlog.Tick(n))
		}
	}
	return ticks, err
}

func anyAfter(ticks []eventlog.Tick, last eventlog.Tick) bool {
	return len(ticks) > 0 && slices.Max(ticks) > last
}

// advance moves the mark for a write that took the events from one tick to another.
// If the mark was already past from, events were lost, and it first creates lostFile
// to say so.
func (w highWater) advance(from, to eventlog.Tick) error {
	seen, err := w.ticks()
	if err == nil && anyAfter(seen, from) {
		err = errors.Join(os.WriteFile(w.lostFile, nil, 0o600), disk.SyncFolder(filepath.Dir(w.lostFile)))
	}
	if err != nil {
		return err
	}
	if len(seen) == 0 {
		return errors.Join(os.MkdirAll(w.dir, 0o700), os.WriteFile(w.path(to), nil, 0o600))
	}
	for _, t := range seen {
		err = errors.Join(err, os.Rename(w.path(t), w.path(to)))
	}
	return err
}

// CheckNoEventsLost fails if events were ever lost from this state. gc must then
// remove no blob: one that no event refers to may still be the only copy of
// somebody's work.
func (h *Home) CheckNoEventsLost(ctx context.Context) error {
	if h.Shared() {
		return nil
	}
	// The mark is read first, so that a write in between cannot look like a loss.
	w := highWaterIn(h.Dir)
	seen, err := w.ticks()
	if err != nil {
		return err
	}
	last, err := h.Events.LastTick(ctx)
	if err == nil && anyAfter(seen, last) {
		err = w.advance(last, last)
	}
	if _, unmarked := os.Lstat(w.lostFile); err != nil || errors.Is(unmarked, fs.ErrNotExist) {
		return err
	}
	return fault.New(halt.ObjectiveUnverified, "record_lost", "no stored file was removed: events.db was once missing, or older than the stored files, so what is still needed cannot be told\n"+
		"Put the newest events.db back, or decide to give up the work that only it named. Then delete %s", w.lostFile)
}
