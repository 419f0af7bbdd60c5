package engine

import (
	"context"
	"fmt"

	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
)

// listUnsent stores the list of those of the project's files that git would not send.
func (e *engine) listUnsent(ctx context.Context, project string, files []tree.Entry) (string, error) {
	unsent, err := tree.FindUnsent(ctx, project, files)
	if err != nil {
		return "", fmt.Errorf("cannot tell which files git would send: %w", err)
	}
	return e.home.PutListing(unsent)
}

// undoneIn lists the files in which a candidate has lost the owner's uncommitted work.
// That may be what the task needs, so it is shown, and decides nothing.
func (e *engine) undoneIn(ctx context.Context, candidate *tree.Tree) ([]string, error) {
	plan := e.run.Plan
	if plan.Commit == "" || plan.Traits().JudgedInWorkspace || candidate.ID() == e.base.ID() {
		return nil, nil
	}
	if e.committed == nil {
		c, err := e.home.Blobs.FromGit(ctx, plan.Project, plan.Commit, tree.Options{})
		if err != nil {
			// The attempt must be stored even if the project or its commit has gone.
			e.watch.Doing("could not compare the work with the commit: " + err.Error())
			return nil, nil //nolint:nilerr // Only a remark is lost.
		}
		e.committed = c.Base
	}
	owners, err := e.run.OwnersFiles(e.home)
	if err != nil {
		return nil, err
	}
	unsent, err := e.run.Unsent(ctx, e.home)
	if err != nil {
		return nil, err
	}
	return e.home.Blobs.Undone(e.committed, owners, candidate, tree.VersionsOf(unsent.Filtered))
}

// listIgnoredItems lists the ignored files and folders that a builder in place could
// remove, and of which the run has copies.
func (e *engine) listIgnoredItems() ([]string, error) {
	if !e.run.Plan.InPlace() || !disk.Exists(e.ignoredDir()) {
		return nil, nil
	}
	return tree.IgnoredItems(e.ignoredDir(), e.run.Plan.Project, e.rules)
}

// returnIgnored copies back those that the builder has removed, as `git clean -x` does.
// No tree holds them, and the run's copies go when it ends.
func (e *engine) returnIgnored() (returned []string, err error) {
	items := e.ignoredItems
	if e.run.Plan.InPlace() && e.run.Last().Resumed && disk.Exists(e.ignoredDir()) {
		// The process that listed them was killed, so any may have been there.
		if items, err = tree.IgnoredItems(e.ignoredDir(), e.ignoredDir(), e.rules); err != nil {
			return nil, err
		}
	}
	return tree.ReturnIgnored(e.ignoredDir(), e.run.Plan.Project, items)
}
