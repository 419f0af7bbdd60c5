package engine

import (
	"context"
	"errors"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

// sharesProject reports whether the owner's edits must be told from the run's, and kept.
func (e *engine) sharesProject() bool {
	return e.run.Plan.InPlace() && !e.run.Plan.Traits().NeverRestores
}

// noticeEdits records what has changed in the project since the run last saw it. Call
// it only while no builder runs.
func (e *engine) noticeEdits(ctx context.Context) error {
	if !e.sharesProject() || e.run.Held == "" || !e.hasWorkspace() {
		return nil
	}
	now, err := e.snapshot(ctx)
	if err != nil {
		return err
	}
	return e.recordEdits(ctx, now)
}

// recordEdits takes whatever the run cannot have written in now for the owner's.
func (e *engine) recordEdits(ctx context.Context, now *tree.Tree) error {
	expected, err := e.expectedIn(now)
	if err != nil {
		return err
	}
	return e.recordEditsBetween(ctx, expected, now)
}

func (e *engine) recordEditsBetween(ctx context.Context, expected, now *tree.Tree) error {
	if expected.ID() == now.ID() {
		return nil
	}
	owners, err := e.run.OwnersFiles(e.home)
	if err != nil {
		return err
	}
	// A file that a builder has changed is the run's work too, and goes where that goes.
	built := tree.PathsOf(tree.Diff(owners, expected))
	var ownersAlone []tree.Entry
	for _, c := range tree.Diff(expected, now) {
		if _, isBuilt := slices.BinarySearch(built, c.Path); c.New != nil && !isBuilt {
			ownersAlone = append(ownersAlone, *c.New)
		}
	}
	edited := loop.OwnerEdited{Before: home.IDOf(expected), Tree: home.IDOf(now)}
	if edited.Unsent, err = e.listUnsent(ctx, e.run.Plan.Project, ownersAlone); err != nil {
		return err
	}
	if err := e.home.Blobs.SaveBeside(expected, now); err != nil {
		return err
	}
	return e.record(ctx, edited)
}

// A bracket is the project just before a builder started, and just after it ended. The
// records on either side can take long to write, and an edit meanwhile is the owner's.
type bracket struct {
	// recorded is what the record says that the builder started from.
	recorded      proof.TreeID
	before, after *tree.Tree
}

// bracketed wraps a launch in place, to leave e.bracket for the attempt's store. If the
// project cannot be read it leaves none, and the store says why.
func (e *engine) bracketed(start Launch) Launch {
	if !e.sharesProject() {
		return start
	}
	recorded := e.run.InWorkspace()
	return func(ctx context.Context) loop.Built {
		keep := context.WithoutCancel(ctx)
		before, errBefore := e.snapshot(keep)
		built := start(ctx)
		if after, errAfter := e.snapshot(keep); errBefore == nil && errAfter == nil {
			e.bracket = &bracket{recorded, before, after}
		}
		return built
	}
}

// workLeft stores what the builder left, having recorded what the owner edited as it started.
func (e *engine) workLeft(ctx context.Context) (*tree.Tree, error) {
	b := e.bracket
	if e.bracket = nil; b == nil {
		return e.snapshotWork(ctx)
	}
	recorded, err := e.home.TreeBeside(b.recorded, b.before)
	if err != nil {
		return nil, err
	}
	return b.after, e.recordEditsBetween(ctx, recorded, b.before)
}

// expectedIn is what the project would hold if the owner had not touched it. After a
// restore that was cut short, each file may be as it was or as it was to be.
func (e *engine) expectedIn(now *tree.Tree) (*tree.Tree, error) {
	if seen := e.run.InWorkspace(); seen != "" {
		return e.home.TreeBeside(seen, now)
	}
	restore := e.run.Project.Restores[len(e.run.Project.Restores)-1]
	before, err := e.home.TreeBeside(restore.Replaced, now)
	if err != nil {
		return nil, err
	}
	changes, err := e.home.Changes(restore.Replaced, restore.Result)
	return before.Changed(slices.DeleteFunc(changes, func(c tree.Change) bool {
		there, found := now.Lookup(c.Path)
		return found != (c.New != nil) || found && there != *c.New
	})), err
}

// restoreProject makes the project hold a tree, with the owner's edits over it. It
// returns errStepEnded if the owner has saved a file meanwhile: Next then asks for it again.
func (e *engine) restoreProject(ctx context.Context, id proof.TreeID) error {
	root := e.run.Plan.Project
	now, err := e.home.Blobs.Rehash(ctx, root, e.rules)
	if err != nil {
		return check.Unreadable(err)
	}
	if err := e.recordEdits(ctx, now); err != nil {
		return err
	}
	result, err := e.run.WithOwnersEdits(e.home, id)
	if err != nil {
		return err
	}
	were, err := e.run.Permissions(e.home)
	if err := errors.Join(err, e.home.Blobs.SaveBeside(result, now)); err != nil {
		return err
	}
	changes, intent := tree.Diff(now, result), loop.Restoring{Tree: id, Replaced: home.IDOf(now)}
	if home.IDOf(result) != id {
		intent.Result = home.IDOf(result)
	}
	going := slices.DeleteFunc(slices.Clone(changes), func(c tree.Change) bool { return c.New != nil })
	if intent.Permissions, err = e.home.PutListing(tree.ReadPermissions(root, tree.PathsOf(going))); err != nil {
		return err
	}
	if err := e.home.Blobs.CanApply(ctx, root, changes); err != nil {
		return e.cannotRestore(ctx, now, err)
	}
	if err := e.record(ctx, intent); err != nil {
		return err
	}
	return e.cannotRestore(ctx, now, e.home.Blobs.PutBack(ctx, root, changes, were))
}

// cannotRestore explains a restore that met a file which the project did not hold in seen.
func (e *engine) cannotRestore(ctx context.Context, seen *tree.Tree, err error) error {
	if !errors.Is(err, tree.ErrEdited) && !errors.Is(err, tree.ErrInTheWay) {
		return err
	}
	if now, unreadable := e.snapshot(ctx); unreadable == nil && now.ID() != seen.ID() {
		return errStepEnded
	}
	return fault.Invalid("conflict", "cannot put your project's files back: %w\nThen resume the run.", err)
}

// keepPermissions stores the modes of the project's files, for a restore or an undo to give back.
func (e *engine) keepPermissions() (string, error) {
	if !e.sharesProject() {
		return "", nil
	}
	t, err := e.home.TreeBeside(e.run.InWorkspace(), e.base)
	if err != nil {
		return "", err
	}
	return e.home.PutListing(tree.ReadPermissions(e.run.Plan.Project, t.Paths()))
}

// checkProject judges the project as the owner has edited it.
func (e *engine) checkProject(ctx context.Context, id proof.TreeID) error {
	t, err := e.home.Tree(id)
	if err != nil {
		return err
	}
	v, err := e.examine(ctx, t, (*check.Examiner).Prove)
	if err != nil {
		return err
	}
	return e.record(ctx, loop.ProjectChecked{Tree: id, Verdict: v})
}

// halt ends the run, unless a last look at the project gives it more to do.
func (e *engine) halt(ctx context.Context) error {
	keep := context.WithoutCancel(ctx)
	if err := e.noticeEdits(keep); err != nil {
		return err
	}
	if step := loop.Next(&e.run.State, stopOf(ctx)); step.Action == loop.Halt {
		return e.record(keep, step.Halt)
	}
	return nil
}
