package engine

import (
	"context"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
)

// A plan that goes on from another has the same items. Those that were built on come over
// with their verdicts, and each of the others goes on from its own work, under the new limits.

// continuePlan makes p the continuation of a plan that has not converged.
func (e *engine) continuePlan(ctx context.Context, p *loop.Plan, earlier *journal.Run, base *tree.Tree) (first *tree.Tree, err error) {
	switch {
	case len(earlier.BuiltOn()) == len(earlier.Items):
		return nil, fault.Invalid("plan_finished", "run %s is a plan with no item left to do\nReview and apply its work: loopproof promote --run-id %[1]s", earlier.Plan.RunID)
	case p.InPlace():
		return nil, fault.Invalid("bad_task_file", "run %s is a plan, whose items work in copies so that one can be set aside\nLeave out --in-place.", earlier.Plan.RunID)
	}
	if first, err = e.layOver(ctx, earlier, earlier.Plan.First, base); err != nil {
		return nil, err
	}
	p.First, p.Against = home.IDOf(first), home.IDOf(first)
	p.Checklist = &loop.Checklist{
		File: e.fileToTick(base, earlier.Plan.Checklist.File, p.Task), Tasks: earlier.Plan.Checklist.Tasks,
		From: earlier.Plan.RunID, TakesOver: len(earlier.BuiltOn()),
	}
	return first, nil
}

// takeOverItems records the items that the earlier plan built on, unless that has been done.
func (e *engine) takeOverItems(ctx context.Context) error {
	if e.run.Plan.Checklist.From == "" {
		return nil
	}
	earlier, err := journal.OpenRun(ctx, e.home, e.run.Plan.Checklist.From)
	if err != nil {
		return err
	}
	base, err := e.home.Tree(e.run.Plan.Base)
	if err != nil {
		return err
	}
	for _, item := range earlier.BuiltOn()[:e.run.Plan.Checklist.TakesOver] {
		if e.run.Items[item.N-1].RunID != "" {
			continue
		}
		ended := *item.Ended
		ended.RunID, ended.Calls, ended.Tree = item.RunID, nil, e.run.Built()
		// The project may already have a later item's version of a file. The last item's work was seen to fit.
		if built, err := e.layOver(ctx, earlier, item.Ended.Tree, base); err == nil {
			ended.Tree = home.IDOf(built)
		} else if fault.Of(err).Cause != "conflict" {
			return err
		}
		if ended.Unsent, err = e.listTicked(ctx, ended.Tree); err != nil {
			return err
		}
		if err := e.record(ctx, ended); err != nil {
			return err
		}
	}
	return nil
}

// earlierRunOf is the last run that worked on an item, in this plan or in the one that it goes on from. It is nil if there is none.
func (e *engine) earlierRunOf(ctx context.Context, item loop.ItemState) (*journal.Run, error) {
	if item.Runs > 1 {
		return journal.OpenRun(ctx, e.home, itemRunID(e.run.Plan.RunID, item.N, item.Runs-1))
	}
	if e.run.Plan.Checklist.From == "" {
		return nil, nil
	}
	plan, err := journal.OpenRun(ctx, e.home, e.run.Plan.Checklist.From)
	if err != nil || plan.Items[item.N-1].RunID == "" {
		return nil, err
	}
	run, err := journal.OpenRun(ctx, e.home, plan.Items[item.N-1].RunID)
	if err != nil || e.refuseDiscarded(ctx, run) != nil {
		return nil, nil //nolint:nilerr // It never started, or its files are gone, so the item starts afresh.
	}
	return run, nil
}
