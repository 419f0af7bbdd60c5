package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// saved is a line of the journal: a tree or a blob was handed to a caller, who
// may be about to record it.
type saved struct {
	sum  Sum
	tree bool
	at   time.Time
}

// String starts a new line, so that a torn write spoils only itself.
func (s saved) String() string { return fmt.Sprintf("\n%s %t %d .", s.sum, s.tree, s.at.UnixNano()) }

func parseJournal(text string) (items []saved) {
	for line := range strings.SplitSeq(text, "\n") {
		var item saved
		var sum string
		var nanos int64
		if _, err := fmt.Sscanf(line, "%s %t %d .", &sum, &item.tree, &nanos); err == nil && item.sum.UnmarshalText([]byte(sum)) == nil {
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

// Collect removes the blobs that nothing needs, and the caches of folders that
// are gone. It keeps keepTrees with their contents, keepBlobs, and whatever was
// saved at or after olderThan, even if the store held it long before. So call
// Settled before drawing up the lists. Writers wait while it runs.
// With dryRun, it only reports what it would free.
func (s *Store) Collect(ctx context.Context, keepTrees []ID, keepBlobs []Sum, olderThan time.Time, dryRun bool) (freedBytes int64, err error) {
	c := &collector{Store: s, live: setOf(keepBlobs...), dryRun: dryRun}
	err = s.locked(ctx, true, func() error {
		text, err := readText(filepath.Join(s.dir, journalFile))
		if err != nil {
			return err
		}
		recent := slices.DeleteFunc(parseJournal(text), func(item saved) bool { return item.at.Before(olderThan) })
		if err := c.mark(ctx, keepTrees, recent); err != nil {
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

type collector struct {
	*Store
	live   map[Sum]bool
	dryRun bool
	freed  int64
}

// mark finds the live blobs. A kept tree that is damaged stops it, since what
// that tree needs cannot be known; one that is altogether absent needs nothing.
func (c *collector) mark(ctx context.Context, keepTrees []ID, recent []saved) error {
	required := setOf(keepTrees...)
	for _, item := range recent {
		c.live[item.sum] = true
		if item.tree && !required[ID(item.sum)] {
			required[ID(item.sum)] = false
		}
	}
	marked := map[Sum]bool{}
	for id, must := range required {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := c.markTree(id, marked); err != nil && must {
			return fmt.Errorf("nothing was removed, because a tree to keep cannot be read: %w", err)
		}
	}
	return nil
}

func (c *collector) markTree(id ID, marked map[Sum]bool) (failure error) {
	pages, err := c.pages(id)
	if errors.Is(err, ErrMissing) {
		return nil
	} else if err != nil {
		return err
	}
	c.live[Sum(id)] = true
	for _, sum := range pages {
		if marked[sum] {
			continue
		}
		page, err := c.Get(sum)
		entries, ok := decodePage(nil, ownString(page))
		if err == nil && !ok {
			err = c.corrupt(sum)
		}
		if err != nil {
			failure = err
		}
		marked[sum], c.live[sum] = err == nil, true
		for _, e := range entries {
			c.live[e.Sum] = true
		}
	}
	return failure
}

func (c *collector) sweepFiles() error {
	unneeded := func(_ string, info fs.FileInfo) bool {
		d, ok := parseDamage(info.Name())
		return ok && !c.live[d.sum]
	}
	return errors.Join(
		c.sweep(largeDir, unneeded),
		c.sweep(damagedDir, unneeded),
		// With no writer at work, a temporary file is a leftover, or a cache that can be spared.
		c.sweep(tempDir, func(string, fs.FileInfo) bool { return true }),
		c.sweep(cacheDir, func(path string, _ fs.FileInfo) bool {
			root, _ := readCacheFile(path)
			_, err := os.Stat(root)
			return gone(err)
		}),
	)
}

func (c *collector) sweep(dir string, dead func(path string, info fs.FileInfo) bool) error {
	files, err := os.ReadDir(filepath.Join(c.dir, dir))
	if err != nil && !gone(err) {
		return err
	}
	for _, file := range files {
		path := filepath.Join(c.dir, dir, file.Name())
		info, err := file.Info()
		if err != nil || !dead(path, info) {
			continue
		}
		if !c.dryRun {
			if err := removeIfThere(path); err != nil {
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
