package engine

import (
	"context"
	"path"
	"path/filepath"

	"loopproof/internal/home"
	"loopproof/internal/tree"
)

// snapshotWork stores the workspace, once its absolute links into itself are
// relative. Left as they were, they would show the checks the workspace in
// place of the candidate, and dangle once promoted.
func (e *engine) snapshotWork(ctx context.Context) (*tree.Tree, error) {
	root, blobs := e.run.Plan.Workspace, e.home.Blobs
	t, err := blobs.Snapshot(ctx, root, e.rules)
	if err != nil || e.run.Plan.InPlace() {
		return t, err
	}
	changes, err := relativeLinks(blobs, root, t)
	if err != nil || len(changes) == 0 {
		return t, err
	}
	if err := blobs.Apply(ctx, root, changes); err != nil {
		return nil, err
	}
	return blobs.Snapshot(ctx, root, e.rules)
}

// relativeLinks respells each link of t that names a place in root by its absolute path.
func relativeLinks(blobs *tree.Store, root string, t *tree.Tree) (changes []tree.Change, err error) {
	for _, link := range t.Entries() {
		if link.Mode != tree.Link {
			continue
		}
		target, err := blobs.Get(link.Sum)
		if err != nil {
			return nil, err
		}
		place, inside := home.Within(root, string(target))
		if !inside {
			continue
		}
		relative, err := filepath.Rel(path.Dir(link.Path), place)
		if err != nil {
			return nil, err
		}
		mended := tree.Entry{Path: link.Path, Mode: tree.Link, Size: int64(len(relative))}
		if mended.Sum, err = blobs.Put([]byte(filepath.ToSlash(relative))); err != nil {
			return nil, err
		}
		changes = append(changes, tree.Change{Path: link.Path, Old: &link, New: &mended})
	}
	return changes, nil
}
