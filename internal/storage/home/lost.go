package home

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"loopproof/internal/sys/halt"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
)

// lostFileName is a file that stays in a state folder whose events were lost.
const lostFileName = "events.lost"

// A highWater remembers how far the events have come, which a database that was
// emptied or put back to an older copy cannot tell. It is a folder among the
// blobs, so that it goes wherever they do, with one empty file named for the
// last tick. A name, unlike contents, outlasts a backup that is copied over it.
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

// advance notes that the events went from one tick to another. If they had been
// further, it leaves the mark before it forgets that.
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

// CheckNoEventsLost fails if there may be blobs whose events were lost. Nothing names
// those, and yet they may be somebody's only copy of their work.
func (h *Home) CheckNoEventsLost(ctx context.Context) error {
	if h.Shared() {
		return nil
	}
	// The witness is asked first, so that a write in between cannot look like a loss.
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
