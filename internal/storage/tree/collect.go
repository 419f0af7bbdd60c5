package tree

import (
	"context"
	"errors"
	"fmt"
	"time"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/codec"
)

// Collect removes the blobs that nothing needs, and the caches of folders that
// are gone. It keeps keepTrees with their contents, keepBlobs, and whatever was
// saved at or after olderThan, even if the store held it long before. So call
// Settled before drawing up the lists. Writers wait while it runs.
// With dryRun, it only reports what it would free.
func (s *Store) Collect(ctx context.Context, keepTrees []ID, keepBlobs []blob.Sum, olderThan time.Time, dryRun bool) (freedBytes int64, err error) {
	freedBytes, err = s.Store.Collect(ctx, func(recentTrees []blob.Sum, live map[blob.Sum]bool) error {
		for _, sum := range keepBlobs {
			live[sum] = true
		}
		m := &marker{store: s, live: live, pagesRead: map[blob.Sum]bool{}}
		return m.markTrees(ctx, keepTrees, recentTrees)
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
		for _, e := range entries {
			m.live[e.Sum] = true
		}
	}
	return failure
}
