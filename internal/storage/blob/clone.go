package blob

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"loopproof/internal/sys/disk"
)

// AddClone is Add for an open file of more than MaxPacked bytes, which then takes no room
// until it is changed. Where the file system has no clones, it reports false and has
// read nothing.
func (b *Batch) AddClone(ctx context.Context, file uintptr) (sum Sum, size int64, ok bool) {
	temp := filepath.Join(b.store.dir, tempDir, rand.Text())
	if disk.Clone(file, temp) != nil {
		return Sum{}, 0, false
	}
	f, err := os.OpenFile(temp, os.O_RDWR, 0)
	if err != nil {
		return Sum{}, 0, false
	}
	// The clone is what is hashed, since the file may be changing.
	if sum, size, err = SumReader(ctx, f); err != nil || size <= MaxPacked {
		discard(f)
		return Sum{}, 0, false
	}
	return sum, size, b.keepLarge(ctx, f, sum, size) == nil
}

// CloneTo makes a new file at path that shares the blocks of a large blob, and verifies
// it. If it reports false it has left nothing, and Reader is the way.
func (s *Store) CloneTo(ctx context.Context, sum Sum, path string) bool {
	stored, err := os.Open(s.largePath(sum))
	if err != nil {
		return false
	}
	defer stored.Close()
	if disk.Clone(stored.Fd(), path) != nil {
		return false
	}
	if got, _, err := SumReader(ctx, stored); err == nil && got == sum {
		return true
	}
	_ = os.Remove(path) // If it stays, the caller's own attempt fails.
	return false
}
