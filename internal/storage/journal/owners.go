package journal

import (
	"cmp"
	"errors"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
)

// WithOwnersEdits lays over one of the run's trees what the owner edited in place.
// An edited file stays as the owner left it, unless the tree's builder worked on from that.
func (r *Run) WithOwnersEdits(h *home.Home, id proof.TreeID) (*tree.Tree, error) {
	var maker loop.Attempt
	for _, a := range r.Attempts {
		if a.Tree == id || a.Reverted == id {
			maker = a
		}
	}
	return layOver(h, id, r.Project.Edits, maker)
}

// OwnersFiles is the project without the run's work: the base, with the edits that
// are known to be the owner's.
func (r *Run) OwnersFiles(h *home.Home) (*tree.Tree, error) {
	known := slices.DeleteFunc(slices.Clone(r.Project.Edits), func(e loop.Edit) bool { return e.Unsure })
	return layOver(h, r.Plan.Base, known, loop.Attempt{})
}

func layOver(h *home.Home, id proof.TreeID, edits []loop.Edit, maker loop.Attempt) (*tree.Tree, error) {
	t, err := h.Tree(id)
	if err != nil || len(edits) == 0 {
		return t, err
	}
	reverted, err := h.Changes(cmp.Or(maker.Tree, id), id)
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		changes, err := h.Changes(edit.Before, edit.Tree)
		if err != nil {
			return nil, err
		}
		if maker.N >= edit.SeenBy {
			changes = only(changes, tree.PathsOf(reverted))
		}
		t = t.Changed(changes)
	}
	return t, nil
}

// only keeps the changes to some paths. They match as the record spells them, with
// bytes that are not UTF-8 replaced.
func only(changes []tree.Change, paths []string) []tree.Change {
	wanted := map[string]bool{}
	for _, path := range paths {
		wanted[string([]rune(path))] = true
	}
	return slices.DeleteFunc(changes, func(c tree.Change) bool { return !wanted[string([]rune(c.Path))] })
}

// Permissions are those that the project's files had before each attempt in place, or when
// a restore removed them. They are known only on the machine where it ran.
func (r *Run) Permissions(h *home.Home) (tree.Permissions, error) {
	all, read := tree.Permissions{}, map[string]bool{"": true}
	for _, entry := range r.Entries {
		var name string
		switch e := entry.Event.(type) {
		case loop.Launched:
			name = e.Permissions
		case loop.Restoring:
			name = e.Permissions
		}
		if read[name] {
			continue
		}
		var then tree.Permissions
		if err := h.GetJSON(name, &then); err != nil && !errors.Is(err, blob.ErrMissing) {
			return nil, err
		}
		all.Narrow(then)
		read[name] = true
	}
	return all, nil
}

// A PutBack is work that a run in place took out of the project.
type PutBack struct {
	Attempt int
	// Return are the changes that would bring it in again.
	Return []tree.Change
}

// PutBacks lists them, oldest first.
func (r *Run) PutBacks(h *home.Home) (all []PutBack, err error) {
	for _, restore := range r.Project.Restores {
		if restore.Attempt == 0 {
			continue
		}
		changes, err := h.Changes(restore.Result, restore.Replaced)
		switch n := len(all) - 1; {
		case err != nil:
			return nil, err
		case len(changes) == 0:
		case n >= 0 && all[n].Attempt == restore.Attempt:
			// A restore that was cut short has been begun again, or another has followed it.
			changes = slices.DeleteFunc(changes, func(c tree.Change) bool {
				return slices.ContainsFunc(all[n].Return, func(known tree.Change) bool { return known.Path == c.Path })
			})
			all[n].Return = append(all[n].Return, changes...)
		default:
			all = append(all, PutBack{restore.Attempt, changes})
		}
	}
	return all, nil
}

// Undone gives the changes that would bring back the owner's uncommitted work, where a
// candidate has lost it.
func (r *Run) Undone(h *home.Home, candidate proof.TreeID) ([]tree.Change, error) {
	paths := r.Undoes(candidate)
	if len(paths) == 0 {
		return nil, nil
	}
	without, errWithout := r.WithOwnersEdits(h, candidate)
	with, errWith := r.OwnersFiles(h)
	if err := cmp.Or(errWithout, errWith); err != nil {
		return nil, err
	}
	return only(tree.Diff(without, with), paths), nil
}
