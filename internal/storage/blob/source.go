package blob

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"loopproof/internal/sys/disk"
)

// A Source has blobs that a store may lack. It calls keep with the content of
// each of sums that it has, and may add others that will be needed with them.
type Source func(sums []Sum, keep func(Sum, io.Reader) error) error

// SetSource makes the store fetch a blob that it lacks, when that is first read.
// A nil source ends that. Call it before the store is used.
func (s *Store) SetSource(source Source) { s.source = source }

// Lacking returns those of sums that are not in the store.
func (s *Store) Lacking(sums []Sum) ([]Sum, error) {
	if err := s.packs.refresh(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(sums), func(sum Sum) bool {
		return s.packs.has(sum) || disk.Exists(s.largePath(sum))
	}), nil
}

// Fetch stores those of sums that only the source has, having tested each
// against its sum. With no source, it does nothing.
func (s *Store) Fetch(sums ...Sum) error {
	if s.source == nil {
		return nil
	}
	sums, err := s.Lacking(sums)
	if err != nil || len(sums) == 0 {
		return err
	}
	slices.SortFunc(sums, func(a, b Sum) int { return bytes.Compare(a[:], b[:]) })
	ctx := context.Background()
	return s.Write(ctx, func(b *Batch) error {
		return s.source(slices.Compact(sums), func(want Sum, content io.Reader) error {
			sum, _, err := b.Add(ctx, content)
			if b.saved = append(b.saved, saved{sum: sum}); err == nil && sum != want {
				return fmt.Errorf("blob %.12s is %w that is shared: its content does not match its hash. Restore that store from a backup", want, ErrCorrupt)
			}
			return err
		})
	})
}
