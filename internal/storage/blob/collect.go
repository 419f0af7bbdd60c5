package blob

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"loopproof/internal/sys/disk"
)

// saved is a line of the journal: a blob was handed to a caller, who
// may be about to record it.
type saved struct {
	sum  Sum
	root bool // it names other blobs
	at   time.Time
}

// String starts a new line, so that a torn write spoils only itself.
func (s saved) String() string { return fmt.Sprintf("\n%s %t %d .", s.sum, s.root, s.at.UnixNano()) }

func parseJournal(text string) (items []saved) {
	for line := range strings.SplitSeq(text, "\n") {
		var item saved
		var sum string
		var nanos int64
		if _, err := fmt.Sscanf(line, "%s %t %d .", &sum, &item.root, &nanos); err == nil && item.sum.UnmarshalText([]byte(sum)) == nil {
			item.at = time.Unix(0, nanos)
			items = append(items, item)
		}
	}
	return items
}

// unrecordedFor is how long a live process may take to record what it saved.
const unrecordedFor = 24 * time.Hour

// Settled returns a time for Collect: whatever was saved before it has been
// recorded, or never will be. That is now, unless a Store that has saved
// something is still open.
func (s *Store) Settled() (time.Time, error) {
	now, probe := time.Now(), flock.New(s.writer.Path())
	alone, err := probe.TryLock()
	if !alone {
		now = now.Add(-unrecordedFor)
	}
	return now, s.failed(errors.Join(err, probe.Close()))
}

// AllRecorded says that all which this Store has saved is recorded, or never will be. It
// then holds up no collection until it saves again. No other goroutine may be using it.
func (s *Store) AllRecorded() {
	_ = s.writer.Unlock() // If it stays locked, files are only kept for longer.
}

// A Marker adds to live the blobs that are still needed. That must include
// what recentRoots lead to, as far as they can be read. If it fails, Collect
// removes nothing.
type Marker func(recentRoots []Sum, live map[Sum]bool) error

// Collect removes the blobs that nothing needs. It keeps what mark names, and
// whatever was saved at or after olderThan, even if the store held it long
// before. So call Settled before deciding what is needed. Writers wait while it
// runs. With dryRun, it only reports what it would free.
func (s *Store) Collect(ctx context.Context, mark Marker, olderThan time.Time, dryRun bool) (freedBytes int64, err error) {
	c := &collector{Store: s, dryRun: dryRun}
	err = s.locked(ctx, true, func() error {
		text, err := disk.ReadText(filepath.Join(s.dir, journalFile))
		if err != nil {
			return err
		}
		recent := slices.DeleteFunc(parseJournal(text), func(item saved) bool { return item.at.Before(olderThan) })
		if c.live, err = liveBlobs(mark, recent); err != nil {
			return err
		}
		if err := c.sweepFiles(); err != nil {
			return err
		}
		if err := c.sweepPacks(ctx); err != nil || dryRun {
			return err
		}
		var journal strings.Builder
		for _, item := range recent {
			journal.WriteString(item.String())
		}
		return errors.Join(s.failed(s.replaceFile(journalFile, journal.String())), s.packs.refresh())
	})
	return c.freed, err
}

// liveBlobs returns what mark needs, and what was saved recently.
func liveBlobs(mark Marker, recent []saved) (map[Sum]bool, error) {
	live := map[Sum]bool{}
	var roots []Sum
	for _, item := range recent {
		live[item.sum] = true
		if item.root {
			roots = append(roots, item.sum)
		}
	}
	return live, mark(roots, live)
}

type collector struct {
	*Store
	live   map[Sum]bool
	dryRun bool
	freed  int64
}

func (c *collector) sweepFiles() error {
	unneeded := func(name string) bool {
		d, ok := parseDamage(name)
		return ok && !c.live[d.sum]
	}
	return errors.Join(
		c.sweep(largeDir, unneeded),
		c.sweep(damagedDir, unneeded),
		// With no writer at work, a temporary file is a leftover, or a cache that can be spared.
		c.sweep(tempDir, func(string) bool { return true }),
	)
}

func (c *collector) sweep(dir string, dead func(name string) bool) error {
	files, err := os.ReadDir(filepath.Join(c.dir, dir))
	if err != nil && !disk.Gone(err) {
		return err
	}
	for _, file := range files {
		path := filepath.Join(c.dir, dir, file.Name())
		info, err := file.Info()
		if err != nil || !dead(file.Name()) {
			continue
		}
		if !c.dryRun {
			if err := disk.Remove(path); err != nil {
				return c.failed(err)
			}
		}
		c.freed += info.Size()
	}
	return nil
}

// sweepPacks takes one pack at a time, smallest first, so that it needs little
// room on a disk that is nearly full.
func (c *collector) sweepPacks(ctx context.Context) error {
	own := &packSet{dir: c.dir}
	defer own.close()
	if err := own.refresh(); err != nil {
		return err
	}
	for _, p := range slices.Backward(own.list) {
		rows, err := p.rows()
		if err != nil {
			return err
		}
		dead, all := int64(0), true
		for _, row := range rows {
			if c.live[row.sum] {
				all = false
			} else {
				dead += int64(row.size) + int64(rowSize)
			}
		}
		if all {
			dead = p.size
		}
		if dead > 0 && !c.dryRun {
			if err := c.repack(ctx, own, []*pack{p}, func(sum Sum) bool { return c.live[sum] }); err != nil {
				return err
			}
		}
		c.freed += dead
	}
	return nil
}
