package engine

import (
	"context"
	"path"
	"path/filepath"

	"loopproof/internal/home"
	"loopproof/internal/tree"
)

// snapshotWork stores the workspace, once the builder's absolute links into it,
// or into the project, are relative. Left as they were, they would show the
// checks those folders' files in place of the candidate's.
func (e *engine) snapshotWork(ctx context.Context) (*tree.Tree, error) {
	root, blobs := e.run.Plan.Workspace, e.home.Blobs
	t, err := blobs.Snapshot(ctx, root, e.rules)
	if err != nil || e.run.Plan.InPlace() {
		return t, err
	}
	changes, err := e.relativeLinks(t)
	if err != nil || len(changes) == 0 {
		return t, err
	}
	if err := blobs.Apply(ctx, root, changes); err != nil {
		return nil, err
	}
	return blobs.Snapshot(ctx, root, e.rules)
}

// relativeLinks respells those links. It leaves the owner's, which the base has.
func (e *engine) relativeLinks(t *tree.Tree) (changes []tree.Change, err error) {
	plan, blobs := e.run.Plan, e.home.Blobs
	for _, change := range tree.Diff(e.base, t) {
		link := change.New
		if link == nil || link.Mode != tree.Link {
			continue
		}
		target, err := blobs.Get(link.Sum)
		if err != nil {
			return nil, err
		}
		place, inside := home.Within(plan.Workspace, string(target))
		if !inside {
			place, inside = home.Within(plan.Project, string(target))
		}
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
		changes = append(changes, tree.Change{Path: link.Path, Old: link, New: &mended})
	}
	return changes, nil
}
