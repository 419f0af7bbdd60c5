package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
)

// AddEventFiles adds the files and trees that a run's event names to an uploader,
// without the files that the event lists as unsent.
func AddEventFiles(p *home.Uploader, base *tree.Tree, event loop.Event) error {
	if list := unsentList(event); list != "" {
		if err := p.AddUnsentList(list); err != nil {
			return err
		}
	}
	n := refFinder{seen: map[BlobRef]bool{}}
	n.event("", event)
	for _, ref := range n.found {
		sum, err := blob.ParseSum(ref.SHA256)
		if err != nil {
			continue // A command may report anything as a file's hash.
		}
		switch started, _ := event.(loop.Started); {
		case !ref.Tree:
			p.Add(sum)
		case ref.SHA256 == string(started.Plan.Policy.Holdout):
			err = p.AddTree(nil, tree.ID(sum))
		default:
			err = p.AddTree(base, tree.ID(sum))
		}
		if err != nil && !errors.Is(err, blob.ErrMissing) {
			return err
		}
	}
	return nil
}

// Fetch brings all the files of a shared run's trees to this machine: those that
// were sent from the store, and the rest from a clone, project: from its
// commit or, for those that git would not send, its files. Withheld lists what is left.
// Reading the record and its changes needs none of this.
func (r *Run) Fetch(ctx context.Context, h *home.Home, project string) error {
	if !h.Shared() {
		return nil
	}
	var sums []blob.Sum
	seen := map[blob.Sum]bool{}
	for _, id := range r.Trees() {
		t, err := h.Tree(id)
		if err != nil {
			continue // Whoever needs that tree says what is wrong with it.
		}
		for _, sum := range t.Sums() {
			if !seen[sum] {
				seen[sum], sums = true, append(sums, sum)
			}
		}
	}
	sums, err := h.Blobs.Lacking(sums)
	if err != nil || len(sums) == 0 {
		return err
	}
	_, noCommit := h.Blobs.Committed(ctx, project, r.Plan.Commit)
	if err := h.Blobs.Fetch(sums...); err != nil {
		return err
	}
	withheld, err := r.Withheld(ctx, h)
	if err := cmp.Or(err, takeFromCheckout(h, project, withheld)); err != nil {
		return err
	}
	for e := range withheld {
		delete(seen, e.Sum)
	}
	sums = slices.DeleteFunc(sums, func(sum blob.Sum) bool { return !seen[sum] })
	if sums, err = h.Blobs.Lacking(sums); len(sums) == 0 || noCommit == nil || r.Plan.Commit == "" {
		return err
	}
	return fault.Invalid("commit_missing", "the unchanged files of run %s come from the commit %s, which %s lacks\n"+
		"Work in a clone of that repository, after: git fetch origin %[2]s", r.Plan.RunID, r.Plan.Commit, project)
}

// Share sends what it takes to show a promotion, or to undo it, where the state
// to is shared. The rest of its backup stays on this machine.
func (p Promotion) Share(ctx context.Context, from, to *home.Home) error {
	if !to.Shared() || p.Backup == "" {
		return nil
	}
	backup, errBackup := from.Tree(p.Backup)
	result, errResult := from.Tree(p.Result)
	if err := cmp.Or(errBackup, errResult); err != nil {
		return err
	}
	run, err := ReadRun(ctx, from, p.RunID)
	if err != nil {
		return err
	}
	unsent, err := run.Unsent(ctx, from)
	if err != nil {
		return err
	}
	uploader := to.NewUploader(from)
	uploader.Withhold(unsent)
	if err := uploader.AddChange(backup, result); err != nil {
		return err
	}
	return uploader.Send(ctx)
}
