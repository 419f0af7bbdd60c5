package engine

import (
	"cmp"
	"context"
	"slices"

	"loopproof/internal/core/checklist"
	"loopproof/internal/core/loop"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
)

// A plan that goes on from another has the same items. Those that were built on come over
// with their verdicts, and each of the others goes on from its own work, under the new limits.

// continuePlan makes p the continuation of a plan that has not converged. built is base with all of that plan's work.
func (e *engine) continuePlan(ctx context.Context, p *loop.Plan, earlier *journal.Run, base, built *tree.Tree, accepted bool) (first *tree.Tree, err error) {
	switch {
	case len(earlier.BuiltOn()) == len(earlier.Items):
		return nil, fault.Invalid("plan_finished", "run %s is a plan with no item left to do\nReview and apply its work: loopproof promote --run-id %[1]s", earlier.Plan.RunID)
	case p.InPlace():
		return nil, fault.Invalid("bad_task_file", "run %s is a plan, whose items work in copies so that one can be set aside\nLeave out --in-place.", earlier.Plan.RunID)
	}
	list := &loop.Checklist{File: earlier.Plan.TickedFile(), From: earlier.Plan.RunID, Built: home.IDOf(built), Accepted: accepted}
	text, _ := e.home.Blobs.Files(built).ReadFile(list.File) // If it is gone, nothing is ticked.
	boxes := checklist.Parse(string(text))
	for _, item := range earlier.Items {
		// You may have added items since. One that is gone has no box to tick.
		place := slices.IndexFunc(boxes, func(box checklist.Item) bool { return box.Title == item.Task.Title() })
		if place >= 0 {
			boxes[place].Title = ""
		} else {
			place = len(boxes)
		}
		list.Tasks = append(list.Tasks, loop.ItemTask{Text: item.Task.Text, Place: place})
		for _, answer := range item.Answers {
			answer.Item = item.N
			p.Earlier.Advice = append(p.Earlier.Advice, answer)
		}
	}
	for _, item := range earlier.BuiltOn() {
		list.TakesOver = append(list.TakesOver, item.N)
	}
	if first = built; len(list.TakesOver) > 0 {
		if first, err = e.partOver(ctx, earlier, earlier.Plan.First, base, base); err != nil {
			return nil, err
		}
	}
	p.First, p.Against, p.Checklist = home.IDOf(first), home.IDOf(first), list
	return first, nil
}

// takeOverItems records the items that the earlier plan built on, unless that has been done.
func (e *engine) takeOverItems(ctx context.Context) error {
	list := e.run.Plan.Checklist
	left := slices.DeleteFunc(slices.Clone(list.TakesOver), func(n int) bool { return e.run.Items[n-1].RunID != "" })
	if len(left) == 0 {
		return nil
	}
	earlier, errRun := journal.OpenRun(ctx, e.home, list.From)
	base, errBase := e.home.Tree(e.run.Plan.Base)
	built, errBuilt := e.home.Tree(e.run.Built())
	if err := cmp.Or(errRun, errBase, errBuilt); err != nil {
		return err
	}
	for i, n := range left {
		var err error
		ended := *earlier.Items[n-1].Ended
		if ended.RunID, ended.Calls = earlier.Items[n-1].RunID, nil; list.Accepted {
			ended = ended.AcceptedIn(list.From)
		}
		if built, err = e.partOver(ctx, earlier, ended.Tree, base, built); err != nil {
			return err
		}
		if ended.Tree = home.IDOf(built); i == len(left)-1 {
			ended.Tree = list.Built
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

// earlierRunOf is the last run that worked on an item, in this plan or in those that it goes on from. It is nil if there is none.
func (e *engine) earlierRunOf(ctx context.Context, item loop.ItemState) (*journal.Run, error) {
	if item.Runs > 1 {
		return journal.OpenRun(ctx, e.home, itemRunID(e.run.Plan.RunID, item.N, item.Runs-1))
	}
	for from := e.run.Plan.Checklist.From; from != ""; {
		plan, err := journal.OpenRun(ctx, e.home, from)
		if err != nil {
			return nil, err
		}
		// One that never started, or whose files are gone, has nothing to hand on.
		if run, err := journal.OpenRun(ctx, e.home, plan.Items[item.N-1].RunID); err == nil && e.refuseDiscarded(ctx, run) == nil {
			return run, nil
		}
		from = plan.Plan.Checklist.From
	}
	return nil, nil
}
