package engine

import (
	"context"
	"fmt"
	"path/filepath"

	"loopproof/internal/core/loop"
	"loopproof/internal/ecosystem/all"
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
		c, err := e.home.Blobs.CommitTree(ctx, plan.Project, plan.Commit)
		if err != nil {
			// The attempt must be stored even if the project or its commit has gone.
			e.doing("could not compare the work with the commit: " + err.Error())
			return nil, nil //nolint:nilerr // Only a remark is lost.
		}
		e.committed = c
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

// guardIgnored returns what keeps your ignored files through a builder that works in
// place. For any other run it returns nil.
func (e *engine) guardIgnored() *tree.IgnoredGuard {
	if plan := e.run.Plan; e.guard == nil && plan.InPlace() && disk.Exists(e.ignoredDir()) {
		builds := all.Ecosystems.PlanBuilds(e.home.Blobs.Files(e.base), plan.Policy.Building, e.rules.Ignored)
		e.guard = &tree.IgnoredGuard{
			Root: plan.Project, Rules: e.rules, Start: e.ignoredDir(), Later: e.ignoredLaterDir(),
			Remade: func(path string) bool { return builds.IsOutput(path) || all.Ecosystems.IsRecord(path) },
		}
	}
	return e.guard
}

// saveIgnored makes up for what an attempt did to your ignored files, and notes that in stored.
func (e *engine) saveIgnored(ctx context.Context, stored *loop.Stored) (err error) {
	guard, aside := e.guardIgnored(), filepath.Join(e.home.ReplacedDir(e.run.Plan.RunID), fmt.Sprint("attempt-", stored.Iteration))
	if guard == nil {
		return nil
	}
	if stored.Returned, stored.Replaced, err = guard.After(context.WithoutCancel(ctx), aside); err != nil {
		return fmt.Errorf("cannot give the project back its ignored files: %w\nThey are still in %s", err, e.ignoredDir())
	}
	if len(stored.Replaced) > 0 {
		stored.ReplacedIn = aside
	}
	return nil
}
