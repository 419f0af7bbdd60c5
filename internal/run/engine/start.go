package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/channel"
)

// Start carries out a new run. The record is returned once there is one, even
// with an error.
func Start(ctx context.Context, h *home.Home, o Options, watch Watcher) (*journal.Run, error) {
	e := &engine{home: h, watch: watch}
	defer e.release()
	o.RunID = cmp.Or(o.RunID, NewRunID())
	if err := journal.CheckRunIDFree(ctx, h.Events, o.RunID); err != nil {
		return nil, err
	}
	if err := e.lock(ctx, o.RunID, o.Project, o.InPlace, 0); err != nil {
		return nil, err
	}
	ctx, err := e.takeLease(ctx, o.RunID)
	if err == nil {
		err = e.open(ctx, o)
	}
	if err != nil {
		// Without a record, an empty folder is all that the run has left.
		_ = os.Remove(e.lockFile())
		_ = os.Remove(e.dir)
		return nil, err
	}
	if err := e.writeLeaseID(); err != nil {
		return e.run, err
	}
	e.announce(ctx)
	return e.run, e.drive(ctx)
}

// RefuseNested fails in a process that a run started.
func RefuseNested() error {
	if os.Getenv(channel.Variable) != "" {
		return fault.Invalid("nested_run", "a run cannot be started from inside run %s, whose limits it would escape", os.Getenv("LOOPPROOF_RUN_ID"))
	}
	return nil
}

// open makes the plan, and records it.
func (e *engine) open(ctx context.Context, o Options) error {
	plan, err := e.plan(ctx, o, false)
	if err != nil {
		return err
	}
	if err := e.upload(ctx, plan, loop.Started{Plan: plan}); err != nil {
		return err
	}
	e.run, err = journal.CreateRun(ctx, e.home, plan)
	return err
}

// DryRun makes the plan and runs the baseline. It launches no builder, and
// records nothing.
func DryRun(ctx context.Context, h *home.Home, o Options, watch Watcher) (run *journal.Run, err error) {
	if o.RunID != "" {
		if err := journal.CheckRunIDFree(ctx, h.Events, o.RunID); err != nil {
			return nil, err
		}
	}
	o.RunID = cmp.Or(o.RunID, NewRunID())
	e := &engine{home: h, watch: watch, dry: true, dir: h.RunDir(".dry-" + NewRunID())}
	defer func() { err = errors.Join(err, disk.RemoveAll(e.dir)) }()
	plan, err := e.plan(ctx, o, true)
	if err != nil {
		return nil, err
	}
	if e.run, err = journal.DryRun(ctx, plan); err != nil {
		return nil, err
	}
	e.announce(ctx)
	if err := e.load(); err != nil {
		return e.run, err
	}
	// A dry run starts no command in the project itself.
	if plan.Traits().JudgedInWorkspace {
		return e.run, nil
	}
	if err := e.judgeBase(ctx); err != nil {
		return e.run, err
	}
	if unfit := e.run.UnusableBase(); unfit != nil {
		return e.run, fault.New(unfit.Reason, unfit.Cause, "%s", unfit.Message)
	}
	return e.run, nil
}

// Resume takes a stopped run further, under the plan that it started with. A
// run that has reached an answer is returned as it is.
func Resume(ctx context.Context, h *home.Home, o Options, watch Watcher) (*journal.Run, error) {
	e := &engine{home: h, watch: watch}
	defer e.release()
	run, err := journal.OpenRun(ctx, h, o.RunID)
	if err != nil {
		return nil, err
	}
	if e.driver, err = o.driverFor(run.Plan); err != nil {
		return nil, err
	}
	if err := o.agreesWith(run.Plan, e.driver); err != nil {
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
	if ctx, err = e.takeLease(ctx, o.RunID); err != nil {
		return nil, err
	}
	if e.run, err = journal.OpenRun(ctx, e.home, o.RunID); err != nil {
		return nil, err
	}
	if e.run.Halt != nil && !e.run.Halt.Resumable() {
		return e.run, nil
	}
	critic := cmp.Or(e.run.Plan.Critic, &loop.Critic{})
	if err := cmp.Or(e.refuseDiscarded(ctx, e.run), e.run.CheckRunnable(), installed(e.run.Plan.Builder.Agent), installed(critic.Agent), installed(challengerAgent(e.run.Plan))); err != nil {
		return nil, err
	}
	if err := e.attachCheckout(ctx, o); err != nil {
		return nil, err
	}
	if err := e.baseSandbox(e.run.Plan).Try(ctx); err != nil {
		return nil, err
	}
	e.announce(ctx)
	if err := e.reopen(ctx); err != nil {
		return e.run, err
	}
	return e.run, e.drive(ctx)
}

// reopen records the resume, with any edits that a person made in the workspace.
func (e *engine) reopen(ctx context.Context) error {
	if err := e.load(); err != nil {
		return err
	}
	var resumed loop.Resumed
	if e.run.Held != "" && e.hasWorkspace() && !e.sharesProject() {
		found, err := e.snapshot(ctx)
		if err != nil {
			return err
		}
		resumed.Found = home.IDOf(found)
	}
	if err := e.record(ctx, resumed); err != nil {
		return err
	}
	return cmp.Or(e.writeLeaseID(), e.noticeEdits(ctx))
}

// lock keeps other processes from the run and, in place, from the project.
func (e *engine) lock(ctx context.Context, id, project string, inPlace bool, wait time.Duration) error {
	if other, found := e.home.Namesake(id); found {
		return fault.Invalid("run_id_in_use", "this disk cannot tell the run id %q from %q, which is in use\nChoose another.", id, other)
	}
	e.dir = e.home.RunDir(id)
	if inPlace {
		f, err := e.home.LockProject(ctx, project, wait)
		if errors.Is(err, home.ErrBusy) {
			return fault.Invalid("project_busy", "another loopproof is already working in place in %s\nWait for it to end, or leave out --in-place.", project)
		} else if err != nil {
			return err
		}
		e.locks = append(e.locks, f)
	}
	f, err := home.Lock(ctx, e.lockFile(), wait)
	if errors.Is(err, home.ErrBusy) {
		return fault.Invalid("run_id_in_use", "the run %s is in use: it is still going in another process\nWait for it to end, or stop it with Ctrl-C.", id)
	} else if err != nil {
		return err
	}
	e.locks = append(e.locks, f)
	return nil
}

func (e *engine) release() {
	for _, f := range e.locks {
		_ = f.Close()
	}
	if e.endLoan != nil {
		e.endLoan()
	}
	if e.releaseLease != nil {
		e.releaseLease()
	}
}
