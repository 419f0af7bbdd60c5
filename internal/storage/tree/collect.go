package tree

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/codec"
)

// Keep says what Collect must leave.
type Keep struct {
	// Trees stay with all their contents.
	Trees []ID
	Blobs []blob.Sum
	// Spare trees are good to have, the best first. They stay until they have added
	// SpareBytes to the rest, and without their files of more than blob.MaxPacked.
	Spare      []ID
	SpareBytes int64
}

// Collect removes the blobs that nothing needs, and the caches of folders that
// are gone. Besides keep, it leaves whatever was saved at or after olderThan,
// even if the store held it long before. So call Settled before drawing up the
// lists. Writers wait while it runs. With dryRun, it only reports what it would free.
func (s *Store) Collect(ctx context.Context, keep Keep, olderThan time.Time, dryRun bool) (freedBytes int64, err error) {
	freedBytes, err = s.Store.Collect(ctx, func(recentTrees []blob.Sum, live map[blob.Sum]bool) error {
		for _, sum := range keep.Blobs {
			live[sum] = true
		}
		m := &marker{store: s, live: live, pagesRead: map[blob.Sum]bool{}, largest: math.MaxInt64}
		if err := m.markTrees(ctx, keep.Trees, recentTrees); err != nil {
			return err
		}
		m.largest, m.bytes = blob.MaxPacked, 0
		for _, id := range keep.Spare {
			if m.bytes < keep.SpareBytes && ctx.Err() == nil {
				_ = m.markTree(id) // What cannot be read of a spare tree is let go.
			}
		}
		return ctx.Err()
	}, olderThan, dryRun)
	if err != nil {
		return freedBytes, err
	}
	cacheBytes, err := s.sweepCaches(dryRun)
	return freedBytes + cacheBytes, err
}

// A marker finds the blobs that trees are made of.
type marker struct {
	store     *Store
	live      map[blob.Sum]bool
	pagesRead map[blob.Sum]bool
	// It marks no file larger than largest. bytes is the size of what it has marked.
	largest, bytes int64
}

// markTrees fails if a tree in keep is damaged, since what that tree needs cannot
// be known. A tree that is altogether absent needs nothing.
func (m *marker) markTrees(ctx context.Context, keep []ID, recent []blob.Sum) error {
	required := setOf(keep...)
	for _, sum := range recent {
		if !required[ID(sum)] {
			required[ID(sum)] = false
		}
	}
	for id, must := range required {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := m.markTree(id); err != nil && must {
			return fmt.Errorf("nothing was removed, because a tree to keep cannot be read: %w", err)
		}
	}
	return nil
}

// markTree goes on past a page that it cannot read, to keep all that it can.
func (m *marker) markTree(id ID) (failure error) {
	pages, err := m.store.pages(id)
	if errors.Is(err, blob.ErrMissing) {
		return nil
	} else if err != nil {
		return err
	}
	m.live[blob.Sum(id)] = true
	for _, sum := range pages {
		if m.pagesRead[sum] {
			continue
		}
		page, err := m.store.Get(sum)
		entries, ok := decodePage(nil, codec.OwnString(page))
		if err == nil && !ok {
			err = invalidPage(id)
		}
		if err != nil {
			failure = err
		}
		m.pagesRead[sum], m.live[sum] = err == nil, true
		m.bytes += int64(len(page))
		for _, e := range entries {
			if e.Size <= m.largest && !m.live[e.Sum] {
				m.live[e.Sum], m.bytes = true, m.bytes+e.Size
			}
		}
	}
	return failure
}
