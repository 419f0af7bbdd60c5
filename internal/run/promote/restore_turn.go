package promote

import (
	"context"
	"slices"

	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
)

// RestoreTurn brings back the uncommitted work that a turn undid, as Restore does for a
// run. Of the request it reads Paths and DryRun.
func RestoreTurn(ctx context.Context, h *home.Home, t *journal.Turn, r Restoration) ([]tree.Change, error) {
	s, err := lockProject(ctx, h, t.Project, t.Rules)
	if err != nil {
		return nil, err
	}
	defer s.lock.Close()
	wanted, were, err := undoneBy(ctx, h, t)
	if wanted = slices.DeleteFunc(wanted, func(c tree.Change) bool { return !r.covers(c.Path) }); err != nil {
		return nil, err
	} else if len(wanted) == 0 {
		return nil, fault.Invalid("nothing_to_restore", "turn %s took no such uncommitted work out of your project", t.ID)
	}
	return s.write(ctx, wanted, were, tree.Versions{}, r.DryRun)
}

// undoneBy finds the changes that lead from a turn's end back to that work. A turn
// records no permissions, so an untracked file comes back for your eyes only.
func undoneBy(ctx context.Context, h *home.Home, t *journal.Turn) ([]tree.Change, tree.Permissions, error) {
	stop, err := t.LastStop(ctx)
	if err != nil || stop.Tree == "" || t.Mark.Commit() == "" {
		return nil, nil, err
	}
	before, err := h.Tree(t.Base)
	if err != nil {
		return nil, nil, snapshotGone(t, err)
	}
	after, err := h.Tree(stop.Tree)
	if err != nil {
		return nil, nil, snapshotGone(t, err)
	}
	committed, err := h.Blobs.CommitTree(ctx, t.Project, t.Mark.Commit())
	if err != nil {
		return nil, nil, err
	}
	undone, err := h.Blobs.Undone(committed, before, after, nil)
	if err != nil {
		return nil, nil, snapshotGone(t, err)
	}
	changes := slices.DeleteFunc(tree.Diff(after, before), func(c tree.Change) bool { return !slices.Contains(undone, c.Path) })
	untracked := slices.DeleteFunc(undone, func(path string) bool { _, tracked := committed.Lookup(path); return tracked })
	return changes, tree.Private(untracked), nil
}

func snapshotGone(t *journal.Turn, err error) error {
	return fault.Invalid("nothing_to_restore", "the snapshots of turn %s are no longer kept: %w\nIf the agent stashed the work, `git stash list` has it.", t.ID, err)
}
