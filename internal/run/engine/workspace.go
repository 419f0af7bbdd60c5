package engine

import (
	"context"
	"errors"
	"fmt"
	"os"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

// copyIgnored fills ignoredDir, once. It appears whole or not at all. Only a
// run that makes copies needs it.
func (e *engine) copyIgnored(ctx context.Context) error {
	if e.run.Plan.Traits().JudgedInWorkspace || disk.Exists(e.ignoredDir()) {
		return nil
	}
	e.doing("copying the project's dependencies")
	part := e.ignoredDir() + ".part"
	if err := os.MkdirAll(part, 0o700); err != nil {
		return err
	}
	if _, err := e.home.Blobs.SyncIgnored(ctx, e.run.Plan.Project, part, e.rules); err != nil {
		return fmt.Errorf("cannot copy the project's ignored files: %w", err)
	}
	return os.Rename(part, e.ignoredDir())
}

func (e *engine) hasWorkspace() bool {
	return disk.Exists(e.run.Plan.Workspace) && (e.run.Plan.InPlace() || disk.Exists(e.readyMark()))
}

// snapshot stores what the workspace holds now.
func (e *engine) snapshot(ctx context.Context) (*tree.Tree, error) {
	t, err := e.home.Blobs.Snapshot(ctx, e.run.Plan.Workspace, e.rules)
	return t, check.Unreadable(err)
}

// restore makes the workspace hold a tree. What it held is stored first.
func (e *engine) restore(ctx context.Context, id proof.TreeID) error {
	wanted, err := e.home.Tree(id)
	if err != nil {
		return err
	}
	switch {
	case !e.hasWorkspace():
		err = e.create(ctx, wanted)
	case e.run.Plan.InPlace():
		err = e.restoreProject(ctx, id)
	default:
		err = e.replace(ctx, wanted)
	}
	if err == nil {
		err = e.driver.AfterRestore(Host{e})
	}
	if err != nil {
		return err
	}
	return e.record(ctx, loop.Restored{Tree: id})
}

func (e *engine) replace(ctx context.Context, wanted *tree.Tree) error {
	root := e.run.Plan.Workspace
	held, err := e.home.Blobs.Rehash(ctx, root, e.rules)
	if err != nil {
		return check.Unreadable(err)
	}
	if err := e.record(ctx, loop.Restoring{Tree: home.IDOf(wanted), Replaced: home.IDOf(held)}); err != nil {
		return err
	}
	return e.home.Blobs.Checkout(ctx, root, e.rules, wanted)
}

func (e *engine) create(ctx context.Context, wanted *tree.Tree) error {
	plan := e.run.Plan
	if plan.InPlace() {
		return fault.Invalid("no_project", "the project %s is gone\nPut it back, then resume.", plan.Project)
	}
	if err := e.copyIgnored(ctx); err != nil {
		return err
	}
	e.doing("making the workspace")
	if err := os.RemoveAll(e.readyMark()); err != nil {
		return err
	}
	workspace := check.Copy{Home: e.home, Project: plan.Project, Rules: e.rules, Root: plan.Workspace, NoHistory: plan.NoHistory}
	workspace.Without = e.baseSandbox(plan).Holdouts()
	if err := workspace.Create(ctx, e.home.Blobs.Files(e.base)); err != nil {
		return err
	}
	if err := workspace.Fill(ctx, wanted, e.ignoredDir()); err != nil {
		return err
	}
	return os.WriteFile(e.readyMark(), nil, 0o600)
}

// checkout gives a stored tree a clean copy, which the next one replaces.
func (e *engine) checkout(ctx context.Context, id proof.TreeID) (t *tree.Tree, root string, err error) {
	if t, err = e.home.Tree(id); err != nil {
		return nil, "", err
	}
	root, err = e.examiner.Checkout(ctx, e.base, t)
	return t, root, err
}

// store keeps what the builder left. It trusts file times, so it could miss an
// edit. That is safe: the stored tree is what is judged and promoted.
func (e *engine) store(ctx context.Context) error {
	last := e.run.Last()
	if !e.hasWorkspace() {
		if err := e.record(ctx, loop.Stored{Iteration: last.N, Tree: last.From}); err != nil {
			return err
		}
		return e.restore(ctx, last.From)
	}
	t, err := e.workLeft(ctx)
	if err != nil {
		return check.Unreadable(fmt.Errorf("cannot store the builder's work: %w\nIt is still in %s. Mend that, then resume", err, e.run.Plan.Workspace))
	}
	undoes, err := e.undoneIn(ctx, t)
	if err != nil {
		return err
	}
	stored := loop.Stored{Iteration: last.N, Tree: home.IDOf(t), Undoes: undoes}
	if err := e.saveIgnored(ctx, &stored); err != nil {
		return err
	}
	return e.record(ctx, stored)
}

// tidy removes a halted run's scratch files. Those that a resume would need stay
// while a resume could get further.
func (e *engine) tidy() {
	errs := []error{disk.RemoveAll(e.scratchDir()), disk.RemoveAll(e.stagesDir())}
	if !e.run.WorthResuming() {
		errs = append(errs, e.dropDotenvs(), disk.RemoveAll(e.ignoredDir()), disk.RemoveAll(e.ignoredLaterDir()), disk.RemoveAll(e.agentDir()))
	}
	if err := errors.Join(errs...); err != nil {
		// The run has its answer, and a leftover folder does not change it.
		e.doing("could not tidy up: " + err.Error())
	}
}
