package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/checklist"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/gc"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

const maxItems = 200

// checklistOf reads the task file as a plan. It is nil if that has no checkboxes.
func (e *engine) checklistOf(o Options, base *tree.Tree) (*loop.Checklist, error) {
	items := checklist.Parse(o.Task)
	if o.TaskFile == "" || items == nil {
		return nil, nil
	}
	list := &loop.Checklist{}
	for i, item := range items {
		if !item.Ticked {
			list.Tasks = append(list.Tasks, loop.ItemTask{Text: item.Task, Place: i})
		}
	}
	switch passed := checklist.PassedOver(o.Task); {
	case len(list.Tasks) == 0 && len(passed) > 0:
		return nil, fault.Invalid("bad_task_file", "the plan %s has no open item, and passes over %q\nGive that a plain [ ], under no ticked box.", o.TaskFile, passed[0])
	case len(list.Tasks) == 0:
		return nil, fault.Invalid("bad_task_file", "every item of the plan %s is ticked, so there is nothing to do\nAdd an item, or clear a box.", o.TaskFile)
	case len(list.Tasks) > maxItems:
		return nil, fault.Invalid("bad_task_file", "the plan %s has more than %d open items\nSplit it.", o.TaskFile, maxItems)
	case o.inPlace():
		return nil, fault.Invalid("bad_task_file", "%s is a plan, whose items work in copies so that one can be set aside\nLeave out --in-place, or write the task without checkboxes.", o.TaskFile)
	}
	text, _ := e.home.Blobs.Files(base).ReadFile(o.TaskFile) // A plan may lie outside the tree, and is then not ticked.
	if slices.EqualFunc(checklist.Parse(string(text)), items, func(a, b checklist.Item) bool { return a.Title == b.Title }) {
		list.File = o.TaskFile
	}
	return list, nil
}

// driveItems takes a plan from item to item, until it has halted.
func (e *engine) driveItems(ctx context.Context) error {
	if err := e.takeOverItems(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	for {
		if e.askedToStop() {
			e.interrupt()
		}
		item, halted := loop.NextItem(&e.run.State, stopOf(ctx))
		if item == nil {
			return e.record(ctx, halted)
		}
		if err := e.doItem(ctx, item); err != nil && (e.writeErr != nil || ctx.Err() == nil) {
			return err
		}
	}
}

// doItem starts or resumes an item's run, and records what became of it.
func (e *engine) doItem(ctx context.Context, item *loop.ItemState) error {
	if !item.Underway {
		e.live.clear()
		if err := e.record(ctx, loop.ItemBegan{N: item.N, RunID: itemRunID(e.run.Plan.RunID, item.N, item.Runs+1)}); err != nil {
			return err
		}
	}
	child := &engine{home: e.unleased, watch: itemWatcher{e.watch}, parent: e, stopping: e.stopping, driver: e.driver}
	o := Options{RunID: item.RunID, Project: e.run.Plan.Project, ProjectNamed: true}
	run, err := child.resume(ctx, o)
	if err != nil && fault.Of(err).Cause == "run_not_found" {
		run, err = child.start(ctx, o, func(ctx context.Context) (loop.Plan, error) { return e.planItem(ctx, *item) })
	}
	if err != nil {
		return err
	}
	if run.Plan.Item == nil || run.Plan.Item.Plan != e.run.Plan.RunID {
		return fault.Invalid("run_id_in_use", "item %d needs the run id %s, which another run has\nStart the plan again, with another --run-id.", item.N, item.RunID)
	}
	ended := run.Ending()
	if ended.Status != loop.Open && ended.Status != loop.SetAside {
		if ended.Tree, err = e.tick(run.Halt.Candidate, item.Task); err != nil {
			return err
		}
		if ended.Unsent, err = e.listTicked(ctx, ended.Tree); err != nil {
			return err
		}
	}
	if err := e.record(ctx, ended); err != nil || ended.Status == loop.Open {
		return err
	}
	// Its work is in the store. What cannot be freed now is left for gc.
	_, _ = gc.FreePromoted(ctx, e.unleased, item.RunID)
	if ended.Status == loop.ForOwner || ended.Status == loop.SetAside {
		e.notify(ctx, notice{Event: "question", Item: item.N, Reason: ended.Halt.Reason, Cause: ended.Halt.Cause, Message: fmt.Sprintf(
			"item %d of run %s (%s) waits for you: %s", item.N, e.run.Plan.RunID, item.Task.Title(), ended.Halt.Summary())})
	}
	return nil
}

// itemRunID names the nth run of an item: "night.3", and then "night.3-2".
func itemRunID(plan string, item, n int) string {
	if n == 1 {
		return fmt.Sprintf("%s.%d", plan, item)
	}
	return fmt.Sprintf("%s.%d-%d", plan, item, n)
}

// An itemWatcher shows an item's progress under its plan's, and asks nobody anything.
type itemWatcher struct{ Watcher }

func (itemWatcher) Planned(*loop.State, budget.Standing) {}

// planItem freezes an item's run: the plan's own terms, on the work so far, with the money that is left.
func (e *engine) planItem(ctx context.Context, item loop.ItemState) (loop.Plan, error) {
	p, built := e.run.Plan, e.run.Built()
	base, errBase := e.home.Tree(p.Base)
	before, errBefore := e.home.Tree(built)
	if err := cmp.Or(errBase, errBefore); err != nil {
		return p, err
	}
	p.Item = &loop.PlanItem{Plan: p.RunID, N: item.N, File: p.Checklist.File, Text: p.Task}
	p.RunID, p.Task, p.First, p.Against, p.Checklist, p.Notify = item.RunID, item.Task.Text, built, built, nil, ""
	p.Workspace = check.CopyRoot(filepath.Join(e.home.RunDir(p.RunID), "workspace"), p.Project, e.home.Blobs.Files(base))
	if meter := &p.Limits.Meter; meter.Money > 0 {
		meter.Money = e.run.MoneyLeft()
	}
	if meter := &p.Limits.Meter; meter.Tokens > 0 {
		meter.Tokens -= e.run.Spent().Tokens
	}
	p.Policy = e.policyOn(before)
	unsent, err := e.run.Unsent(ctx, e.home)
	if err != nil {
		return p, err
	}
	if p.Unsent, err = e.home.PutListing(unsent); err != nil {
		return p, err
	}
	earlier, err := e.earlierRunOf(ctx, item)
	if err != nil || earlier == nil {
		return p, err
	}
	if p.Earlier, err = e.handedOn(ctx, earlier); err != nil {
		return p, err
	}
	// It goes on from its earlier work, unless that bent the checks or clashes with the items since.
	work, err := e.latestWork(ctx, earlier, earlier.Outcome())
	if err != nil {
		return p, err
	}
	changes, err := e.home.Changes(earlier.Plan.Against, work)
	if first, conflicts := home.Merge(before, changes); err == nil && len(conflicts) == 0 && earlier.VerdictOn(work).Intact() {
		p.First, err = home.IDOf(first), e.home.Blobs.Save(first)
	}
	return p, err
}

// policyOn is the plan's policy, with the checks of the packages that its items have added or
// removed. An old failure that one item has asked about holds up no other.
func (e *engine) policyOn(built *tree.Tree) proof.Policy {
	p := e.run.Plan.Policy
	p.Checks, p.Consents = slices.Clone(p.Checks), slices.Clone(p.Consents)
	for _, item := range e.run.BuiltOn() {
		p.Consents = append(p.Consents, item.Ended.Verdict.Consents()...)
		for _, c := range item.Ended.Verdict.Checks {
			if !slices.ContainsFunc(p.Checks, func(known proof.Check) bool { return known.Name == c.Name }) {
				p.Checks = append(p.Checks, c.Check)
			}
		}
	}
	p.Checks = slices.DeleteFunc(p.Checks, func(c proof.Check) bool { return c.Dir != "" && !built.HasFolder(c.Dir) })
	return p
}

// tick stores an item's work with its boxes ticked.
func (e *engine) tick(work proof.TreeID, task loop.ItemTask) (proof.TreeID, error) {
	t, err := e.home.Tree(work)
	if err != nil {
		return "", err
	}
	entry, exists := t.Lookup(e.run.Plan.Checklist.File)
	if !exists {
		return work, nil
	}
	text, err := e.home.Blobs.Get(entry.Sum)
	items := checklist.Parse(string(text))
	if err != nil || task.Place >= len(items) {
		return work, err
	}
	if entry.Sum, err = e.home.Blobs.Put([]byte(items[task.Place].Tick(string(text)))); err != nil {
		return "", err
	}
	t = t.With([]tree.Entry{entry}, nil)
	return home.IDOf(t), e.home.Blobs.Save(t)
}

// listTicked stores a list of the plan's file as it is in a tree, if git would not send
// that file. A tick is no work on it, so it stays as private as it was.
func (e *engine) listTicked(ctx context.Context, id proof.TreeID) (string, error) {
	t, errTree := e.home.Tree(id)
	unsent, errUnsent := e.run.Unsent(ctx, e.home)
	if err := cmp.Or(errTree, errUnsent); err != nil {
		return "", err
	}
	var listed tree.Unsent
	ticked, exists := t.Lookup(e.run.Plan.Checklist.File)
	isPlan := func(f tree.Entry) bool { return exists && f.Path == ticked.Path }
	switch {
	case slices.ContainsFunc(unsent.Hidden, isPlan):
		listed.Hidden = []tree.Entry{ticked}
	case slices.ContainsFunc(unsent.Filtered, isPlan):
		listed.Filtered = []tree.Entry{ticked}
	default:
		return "", nil
	}
	return e.home.PutListing(listed)
}
