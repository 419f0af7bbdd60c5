package engine

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/match"
)

// refuseWaysBack refuses what would lead from the workspace back to the project.
// A check would not see the builder's work there, and would pass a broken candidate.
func (e *engine) refuseWaysBack(p *loop.Plan, base *tree.Tree) error {
	if p.InPlace() {
		return nil
	}
	return cmp.Or(refuseCommandsBack(p), e.refuseLinksBack(p.Project, base))
}

// refuseLinksBack refuses an absolute link to the project's own files, through which
// the builder would also write. A tree is copied exactly, so the link cannot be rewritten.
func (e *engine) refuseLinksBack(project string, base *tree.Tree) error {
	paths := base.Paths()
	for _, link := range base.Entries() {
		if link.Mode != tree.Link {
			continue
		}
		target, err := e.home.Blobs.Get(link.Sum)
		if err != nil {
			return err
		}
		rel, inside := inProject(project, string(target))
		if inside && slices.ContainsFunc(paths, func(p string) bool { return rel == "." || p == rel || strings.HasPrefix(p, rel+"/") }) {
			relative, _ := filepath.Rel(path.Dir(link.Path), rel)
			return fault.Invalid("link_into_project", "the link %s points at %s, so the builder's copy would lead back to your own files\n"+
				"Point it at %q instead, or have git ignore it, or run with --in-place.", link.Path, target, relative)
		}
	}
	return nil
}

// inProject says where an absolute path that exists lies in the project.
func inProject(project, name string) (string, bool) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil || !filepath.IsAbs(name) {
		return "", false
	}
	return disk.Within(project, resolved)
}

func refuseCommandsBack(p *loop.Plan) error {
	commands := append(commandsOf(p.Policy.Checks), p.Lists.Failures, p.Lists.Integrity)
	if p.Score != nil {
		commands = append(commands, p.Score.Command)
	}
	for _, command := range commands {
		for _, folder := range all.Ecosystems.Entered(command, os.Environ()) {
			if rel, inside := inProject(p.Project, folder); inside {
				return fault.Invalid("check_in_project", "`%s` works in your project, so it would never see the builder's changes, which are in a copy\n"+
					"It starts at the root of that copy, so write %q in place of %s.", command, rel, folder)
			}
		}
	}
	return nil
}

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
	if item := e.run.Plan.Item; item != nil {
		// Only loopproof ticks a plan.
		changes = append(changes, match.Filter(tree.Diff(t, e.base), func(c tree.Change) bool { return c.Path == item.File })...)
	}
	if err != nil || len(changes) == 0 {
		return t, err
	}
	if err := blobs.Apply(ctx, root, changes); err != nil {
		return nil, err
	}
	return blobs.Snapshot(ctx, root, e.rules)
}

// relativeLinks lists the changes that make those links relative. Links that the
// base has are left alone.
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
		place, inside := disk.Within(plan.Workspace, string(target))
		if !inside {
			place, inside = disk.Within(plan.Project, string(target))
		}
		if !inside {
			continue
		}
		relative, err := filepath.Rel(path.Dir(link.Path), place)
		if err != nil {
			return nil, err
		}
		fixed := tree.Entry{Path: link.Path, Mode: tree.Link, Size: int64(len(relative))}
		if fixed.Sum, err = blobs.Put([]byte(filepath.ToSlash(relative))); err != nil {
			return nil, err
		}
		changes = append(changes, tree.Change{Path: link.Path, Old: link, New: &fixed})
	}
	return changes, nil
}
