package journal

import (
	"cmp"
	"context"
	"slices"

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
// taken to clash with those. A file that is now back as it was stays as in the base.
func (r *Run) BaseAfter(ctx context.Context, h *home.Home, promoted proof.TreeID, now *tree.Tree) (*tree.Tree, error) {
	base, errBase := h.Tree(r.Plan.Base)
	changes, errChanges := r.Changes(ctx, h, promoted)
	if err := cmp.Or(errBase, errChanges); err != nil {
		return nil, err
	}
	return base.Changed(slices.DeleteFunc(changes, func(c tree.Change) bool {
		here, _ := now.Lookup(c.Path)
		return here.Sum == cmp.Or(c.Old, &tree.Entry{}).Sum
	})), nil
}
