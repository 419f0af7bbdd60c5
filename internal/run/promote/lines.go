package promote

import (
	"context"
	"errors"

	"loopproof/internal/storage/git"
	"loopproof/internal/storage/tree"
)

// mergeLines rewrites the changes to files that have been edited since, so that each leads from
// the file as it is now to one with both edits. A change whose lines clash is left as it is.
func (s *target) mergeLines(ctx context.Context, now *tree.Tree, changes []tree.Change) (merged []string, err error) {
	for i, c := range changes {
		ours, exists := now.Lookup(c.Path)
		if !exists || c.Old == nil || c.New == nil || ours.Mode == tree.Link || c.Old.Mode == tree.Link || c.New.Mode == tree.Link {
			continue
		}
		if ours.Sum == c.Old.Sum && ours.Mode == c.Old.Mode || ours.Sum == c.New.Sum && ours.Mode == c.New.Mode {
			continue
		}
		blobs := s.home.Blobs
		yours, errYours := blobs.Get(ours.Sum)
		base, errBase := blobs.Get(c.Old.Sum)
		theirs, errTheirs := blobs.Get(c.New.Sum)
		if err := errors.Join(errYours, errBase, errTheirs); err != nil {
			return nil, err
		}
		text, ok, err := git.MergeLines(ctx, s.home.Dir, yours, base, theirs)
		if err != nil {
			return nil, err
		} else if !ok {
			continue
		}
		both := ours
		if both.Size = int64(len(text)); c.New.Mode != c.Old.Mode {
			both.Mode = c.New.Mode
		}
		if both.Sum, err = blobs.Put(text); err != nil {
			return nil, err
		}
		changes[i], merged = tree.Change{Path: c.Path, Old: &ours, New: &both}, append(merged, c.Path)
	}
	return merged, nil
}
