package journal

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
)

// PromotedTo is the last of the run's candidates that was applied to a project's files and not undone, or "".
func (r *Run) PromotedTo(ctx context.Context, h *home.Home, project string) (proof.TreeID, error) {
	promotions, err := Scope{Events: h.Events, Name: r.Plan.Scope}.Promotions(ctx)
	for _, p := range slices.Backward(promotions) {
		if p.Project == project && p.RunID == r.Plan.RunID && p.Branch == "" && p.State == Applied {
			return p.Candidate, err
		}
	}
	return "", err
}

// BaseAfter is the run's base with the changes of a promoted candidate, so that later work is not
// taken to clash with those. A file that has lost its change stays as in the base.
func (r *Run) BaseAfter(ctx context.Context, h *home.Home, promoted proof.TreeID, now *tree.Tree) (*tree.Tree, error) {
	base, errBase := h.Tree(r.Plan.Base)
	changes, errChanges := r.Changes(ctx, h, promoted)
	if err := cmp.Or(errBase, errChanges); err != nil {
		return nil, err
	}
	return base.Changed(slices.DeleteFunc(changes, func(c tree.Change) bool { return !stillHolds(h, now, c) })), nil
}

// stillHolds reports whether a file, which may have been edited since, has gained and lost the lines that a change did.
func stillHolds(h *home.Home, now *tree.Tree, c tree.Change) bool {
	here, exists := now.Lookup(c.Path)
	if c.New == nil || !exists {
		return c.New == nil && !exists
	}
	if here.Sum == c.New.Sum {
		return true
	}
	gained, kept := map[string]int{}, map[string]int{}
	count := func(e *tree.Entry, by int, into ...map[string]int) bool {
		if e == nil {
			return true
		}
		text, err := h.Blobs.Get(e.Sum)
		for line := range strings.Lines(string(text)) {
			for _, counts := range into {
				counts[strings.TrimSpace(line)] += by
			}
		}
		return err == nil
	}
	if !count(c.Old, -1, gained, kept) || !count(c.New, 1, gained) || !count(&here, 1, kept) {
		return false
	}
	for line, n := range gained {
		if n != 0 && n*kept[line] <= 0 {
			return false
		}
	}
	return true
}
