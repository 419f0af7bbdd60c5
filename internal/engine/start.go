package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopproof/internal/check"
	"loopproof/internal/config"
	"loopproof/internal/fault"
	"loopproof/internal/home"
	"loopproof/internal/journal"
	"loopproof/internal/loop"
	"loopproof/internal/tree"
)

// Start carries out a new run. The record is returned once there is one, even
// with an error.
func Start(ctx context.Context, h *home.Home, o Options, watch Watcher) (*journal.Run, error) {
	e := &engine{home: h, watch: watch}
	defer e.release()
	o.RunID = cmp.Or(o.RunID, newRunID())
	if err := journal.Unused(ctx, h.Events, o.RunID); err != nil {
		return nil, err
	}
	if err := e.lock(ctx, o.RunID, o.Project, o.InPlace, 0); err != nil {
		return nil, err
	}
	plan, err := e.plan(ctx, o, false)
	if err == nil {
		e.run, err = journal.CreateRun(ctx, h.Events, plan)
	}
	if err != nil {
		// Without a record, an empty folder is all that the run has left.
		_ = os.Remove(filepath.Join(e.dir, "lock"))
		_ = os.Remove(e.dir)
		return nil, err
	}
	watch.Recorded(&e.run.State, loop.Started{Plan: plan})
	return e.run, e.drive(ctx)
}

// Rehearse makes the plan and runs the baseline. It launches no builder, and
// records nothing.
func Rehearse(ctx context.Context, h *home.Home, o Options, watch Watcher) (run *journal.Run, err error) {
	if o.RunID != "" {
		if err := journal.Unused(ctx, h.Events, o.RunID); err != nil {
			return nil, err
		}
	}
	o.RunID = cmp.Or(o.RunID, newRunID())
	e := &engine{home: h, watch: watch, dir: h.RunDir(".dry-" + newRunID())}
	defer func() { err = errors.Join(err, home.RemoveAll(e.dir)) }()
	plan, err := e.plan(ctx, o, true)
	if err != nil {
		return nil, err
	}
	if e.run, err = journal.Rehearse(ctx, plan); err != nil {
		return nil, err
	}
	watch.Recorded(&e.run.State, loop.Started{Plan: plan})
	if err := e.load(); err != nil {
		return e.run, err
	}
	e.examiner.Scratch.Ignored = plan.Project
	if err := e.judgeBase(ctx); err != nil {
		return e.run, err
	}
	if unfit := e.run.Unfit(); unfit != nil {
		return e.run, fault.New(unfit.Reason, unfit.Cause, "%s", unfit.Message)
	}
	return e.run, nil
}

// plan freezes the project's tree, its policy and the limits.
func (e *engine) plan(ctx context.Context, o Options, dry bool) (p loop.Plan, err error) {
	if err := home.Apart(e.home.Dir, o.Project); err != nil {
		return p, err
	}
	terms, err := check.LoadTerms(o.Project, o.Flags, o.Holdout)
	if err != nil {
		return p, err
	}
	_, heldInside := home.Within(o.Project, terms.HoldoutDir(o.Project))
	if heldInside && o.InPlace {
		return p, fault.Invalid("bad_holdout", "the held-out tests are inside the project, where a builder working in place would see them\nMove them outside it, or leave out --in-place.")
	}
	base, rules, err := terms.Snapshot(ctx, e.home, o.Project)
	if err != nil {
		return p, err
	}
	p = loop.Plan{
		RunID: o.RunID, Project: o.Project, Workspace: o.Project, Task: o.Task, Base: home.IDOf(base), First: home.IDOf(base),
		Scope: cmp.Or(o.Scope, terms.Settings.Scope, DefaultScope(o.Project)), Limits: o.limits(terms.Settings), NoHistory: heldInside,
	}
	if !o.InPlace {
		p.Workspace = check.CopyRoot(filepath.Join(e.home.RunDir(o.RunID), "workspace"), o.Project, e.home.Blobs.Files(base))
	}
	if p.Policy, err = terms.Policy(ctx, e.home, o.Project, base); err != nil {
		return p, err
	}
	if len(p.Policy.Checks) == 0 {
		return p, check.NoChecks(o.Project)
	}
	// A dry run is also how one looks at the checks before installing an agent.
	if p.Builder, err = o.builder(terms.Settings); err != nil && (!dry || p.Builder.Agent != "") {
		return p, err
	}
	if o.From != "" {
		if err := e.inherit(ctx, &p, base, o.From); err != nil {
			return p, err
		}
	}
	var errs [3]error
	p.Instructions, errs[0] = config.Instructions(o.Project)
	p.Inputs, errs[1] = check.DigestInputs(o.Project, p.Policy.Inputs)
	p.Rules, errs[2] = e.home.PutJSON(rules)
	return p, errors.Join(errs[:]...)
}

// inherit starts from another run's work, laid over the project as it is now.
func (e *engine) inherit(ctx context.Context, p *loop.Plan, base *tree.Tree, from string) error {
	earlier, err := journal.OpenRun(ctx, e.home.Events, from)
	if err != nil {
		return err
	}
	changes, err := e.home.Changes(earlier.Plan.Base, earlier.Outcome())
	if err != nil {
		return err
	}
	first, conflicts := home.Merge(base, changes)
	if len(conflicts) > 0 {
		return fault.Invalid("conflict", "run %s changed files that have since changed in the project too: %s\nLeave out --from to start afresh.",
			from, strings.Join(conflicts, ", "))
	}
	p.First, p.Task = home.IDOf(first), cmp.Or(p.Task, earlier.Plan.Task)
	return e.home.Blobs.Save(first)
}

// Resume takes a stopped run further, under the plan that it started with. A
// run that has reached an answer is returned as it is.
func Resume(ctx context.Context, h *home.Home, o Options, watch Watcher) (*journal.Run, error) {
	e := &engine{home: h, watch: watch}
	defer e.release()
	run, err := journal.OpenRun(ctx, h.Events, o.RunID)
	if err != nil {
		return nil, err
	}
	if err := o.agreesWith(run.Plan); err != nil {
		return nil, err
	}
	if run.Halt != nil && !run.Halt.Resumable() {
		return run, nil
	}
	// After kill -9, the old builder's supervisor holds the lock until the
	// builder has gone.
	if err := e.lock(ctx, o.RunID, run.Plan.Project, run.Plan.InPlace(), 3*time.Second); err != nil {
		return nil, err
	}
	if e.run, err = journal.OpenRun(ctx, h.Events, o.RunID); err != nil {
		return nil, err
	}
	if e.run.Halt != nil && !e.run.Halt.Resumable() {
		return e.run, nil
	}
	if err := installed(e.run.Plan.Builder); err != nil {
		return nil, err
	}
	if err := e.reopen(ctx); err != nil {
		return e.run, err
	}
	return e.run, e.drive(ctx)
}

func (e *engine) reopen(ctx context.Context) error {
	if err := e.load(); err != nil {
		return err
	}
	var resumed loop.Resumed
	if e.run.Held != "" && e.hasWorkspace() {
		found, err := e.home.Blobs.Snapshot(ctx, e.run.Plan.Workspace, e.rules)
		if err != nil {
			return check.Unreadable(err)
		}
		resumed.Found = home.IDOf(found)
	}
	return e.record(ctx, resumed)
}

// agreesWith refuses flags that would change a run's frozen plan. Repeating
// the original ones is fine.
func (o Options) agreesWith(p loop.Plan) error {
	var commands []string
	for _, c := range p.Policy.Checks {
		commands = append(commands, c.Command)
	}
	limits := o.overLimits(p.Limits)
	limits.FixedDeadline = p.Limits.FixedDeadline
	within := func(asked, frozen []string) bool {
		return !slices.ContainsFunc(asked, func(s string) bool { return !slices.Contains(frozen, s) })
	}
	agrees := map[string]bool{
		"task":  cmp.Or(o.Task, p.Task) == p.Task,
		"scope": cmp.Or(o.Scope, p.Scope) == p.Scope,
		"builder": p.Builder == loop.Builder{
			Agent: cmp.Or(o.Builder.Agent, p.Builder.Agent), Model: cmp.Or(o.Builder.Model, p.Builder.Model), Exec: cmp.Or(o.Builder.Exec, p.Builder.Exec),
		},
		"checks":    len(o.Flags.Checks) == 0 || slices.Equal(o.Flags.Checks, commands),
		"limits":    limits == p.Limits,
		"workspace": !o.InPlace || p.InPlace(),
		"policy": within(o.Flags.Protect, p.Policy.Protect) && within(o.Flags.AllowTestChanges, p.Policy.AllowTestChanges) &&
			within(o.Flags.Tolerate, p.Policy.Tolerate) && (!o.Flags.Refactor || p.Policy.Refactor) && (o.Holdout == "" || p.Policy.Holdout != ""),
	}
	var differs []string
	for what, same := range agrees {
		if !same {
			differs = append(differs, what)
		}
	}
	if differs == nil {
		return nil
	}
	slices.Sort(differs)
	return fault.Invalid("plan_changed", "a run resumes as it started, and these flags would change its %s\n"+
		"Leave them out, or start a new run from its work: loopproof run --from %s", strings.Join(differs, " and "), p.RunID)
}
