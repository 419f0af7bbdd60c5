package home

import (
	"context"

	"loopproof/internal/core/checklist"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/tree"
)

// MergeLines rewrites the changes to files that have been edited since, so that each leads from
// the file as it is now to one with both edits. A change whose lines clash is left as it is.
// planFile is the path of a plan that the changes tick, or "".
func (h *Home) MergeLines(ctx context.Context, now *tree.Tree, changes []tree.Change, planFile string) (merged []string, err error) {
	for i, c := range changes {
		ours, exists := now.Lookup(c.Path)
		if !exists || c.Old == nil || c.New == nil {
			continue
		}
		if ours.Sum == c.Old.Sum && ours.Mode == c.Old.Mode || ours.Sum == c.New.Sum && ours.Mode == c.New.Mode {
			continue
		}
		both, ok, err := h.MergeFile(ctx, ours, *c.Old, *c.New, c.Path == planFile)
		if err != nil {
			return nil, err
		} else if ok {
			changes[i], merged = tree.Change{Path: c.Path, Old: &ours, New: &both}, append(merged, c.Path)
		}
	}
	return merged, nil
}

// MergeFile stores ours with the edit that leads from base to theirs. It reports false if they clash.
func (h *Home) MergeFile(ctx context.Context, ours, base, theirs tree.Entry, isPlan bool) (both tree.Entry, ok bool, err error) {
	var texts [3][]byte
	for i, e := range []tree.Entry{ours, base, theirs} {
		if e.Mode == tree.Link {
			return both, false, nil
		}
		if texts[i], err = h.Blobs.Get(e.Sum); err != nil {
			return both, false, err
		}
	}
	text, ok, err := git.MergeLines(ctx, h.Dir, texts[0], texts[1], texts[2])
	if err == nil && !ok && isPlan {
		var ticked string
		ticked, ok = checklist.MergeTicks(string(texts[0]), string(texts[1]), string(texts[2]))
		text = []byte(ticked)
	}
	if err != nil || !ok {
		return both, false, err
	}
	both = ours
	if both.Size = int64(len(text)); theirs.Mode != base.Mode {
		both.Mode = theirs.Mode
	}
	both.Sum, err = h.Blobs.Put(text)
	return both, err == nil, err
}
