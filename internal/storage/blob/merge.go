package blob

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"loopproof/internal/sys/disk"
)

const (
	// maxPacks is how many packs may gather before a writer merges the small ones.
	maxPacks = 24
	// fullPack is the size past which a pack is not worth copying again.
	fullPack = 256 << 20
)

// mergePacks keeps the packs few, so that lookups stay fast however many
// writes there have been. The caller holds the shared lock.
func (s *Store) mergePacks(ctx context.Context) error {
	if s.packs.count() < maxPacks {
		return nil
	}
	lock := flock.New(filepath.Join(s.dir, mergeLock))
	if ok, err := lock.TryLock(); !ok {
		return s.failed(err)
	}
	defer lock.Close()
	own := &packSet{dir: s.dir}
	defer own.close()
	if err := own.refresh(); err != nil {
		return err
	}
	if small := worthMerging(own.list); len(small) >= maxPacks/3 {
		return s.repack(ctx, own, small, func(Sum) bool { return true })
	}
	return nil
}

// worthMerging picks, from packs sorted largest first, the largest that is no
// bigger than the rest together, and the rest. So a blob's pack at least
// doubles each time that it is copied.
func worthMerging(packs []*pack) []*pack {
	from, smaller := len(packs), int64(0)
	for i, p := range slices.Backward(packs) {
		if p.size > fullPack {
			break
		}
		if p.size <= smaller {
			from = i
		}
		smaller += p.size
	}
	return packs[from:]
}

// repack replaces packs of set, which is the caller's alone, by one pack of
// their sound blobs that keep accepts.
func (s *Store) repack(ctx context.Context, set *packSet, packs []*pack, keep func(Sum) bool) error {
	w := &packWriter{store: s}
	defer w.abort()
	for _, p := range packs {
		if err := copyBlobs(ctx, w, set, p, keep); err != nil {
			return err
		}
	}
	if err := w.finish(); err != nil {
		return err
	}
	for _, p := range packs {
		if err := p.close(); err != nil {
			return err
		}
		// Windows will not remove a pack that a reader has open. A later merge does.
		if err := disk.Remove(filepath.Join(s.dir, packDir, p.name)); err != nil && !inUse(err) {
			return s.failed(err)
		}
	}
	return nil
}

func copyBlobs(ctx context.Context, w *packWriter, set *packSet, p *pack, keep func(Sum) bool) error {
	rows, err := p.rows()
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !keep(row.sum) {
			continue
		}
		data, err := p.read(row)
		if errors.Is(err, ErrCorrupt) {
			set.markDamaged(row.sum, p)
			continue
		} else if err != nil {
			return err
		}
		if err := w.add(row.sum, data); err != nil {
			return err
		}
	}
	return nil
}
