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
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/channel"
)

// Start carries out a new run. The record is returned once there is one, even
// with an error.
func Start(ctx context.Context, h *home.Home, o Options, watch Watcher) (*journal.Run, error) {
	e := &engine{home: h, watch: watch}
	o.RunID = cmp.Or(o.RunID, NewRunID())
	return e.start(ctx, o, func(ctx context.Context) (loop.Plan, error) { return e.plan(ctx, o) })
}

func (e *engine) start(ctx context.Context, o Options, makePlan func(context.Context) (loop.Plan, error)) (*journal.Run, error) {
	defer e.release()
	if err := journal.CheckRunIDFree(ctx, e.home.Events, o.RunID); err != nil {
		return nil, err
	}
	if err := e.lock(ctx, o.RunID, o.Project, o.inPlace(), 0); err != nil {
		return nil, err
	}
	ctx, err := e.takeLease(ctx, o.RunID)
	if err == nil {
		err = e.open(ctx, makePlan)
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
func (e *engine) open(ctx context.Context, makePlan func(context.Context) (loop.Plan, error)) error {
	plan, err := makePlan(ctx)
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
	dir, remove, err := h.PassingRunDir(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	e := &engine{home: h, watch: watch, dry: true, dir: dir}
	plan, err := e.plan(ctx, o)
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
	if plan.Checklist != nil {
		if err := e.takeOverItems(ctx); err != nil {
			return e.run, err
		}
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
func Resume(ctx context.Context, h *home.Home, o Options, watch Watcher) (_ *journal.Run, err error) {
	// An item goes on only as part of its plan, whose limits hold it.
	if o.RunID, _, err = journal.PlanOf(ctx, h, o.RunID); err != nil {
		return nil, err
	}
	return (&engine{home: h, watch: watch}).resume(ctx, o)
}

func (e *engine) resume(ctx context.Context, o Options) (*journal.Run, error) {
	defer e.release()
	run, err := journal.OpenRun(ctx, e.home, o.RunID)
	if err != nil {
		return nil, err
	}
	mail := journal.Mail{Events: e.home.Events, RunID: o.RunID}
	answers, errTold := mail.Told(ctx, run.Heard)
	stops, errStops := mail.Stops(ctx)
	if e.stopsBefore = len(stops); errTold != nil || errStops != nil {
		return nil, cmp.Or(errTold, errStops)
	}
	if e.driver, err = o.driverFor(run.Plan); err != nil {
		return nil, err
	}
	if err := o.agreesWith(run.Plan, e.driver); err != nil {
		return nil, err
	}
	if !run.CanResume(len(answers) > 0) {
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
	if answers = answers[min(len(answers), e.run.Heard-run.Heard):]; !e.run.CanResume(len(answers) > 0) {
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
	if err := e.reopen(ctx, answers); err != nil {
		return e.run, err
	}
	return e.run, e.drive(ctx)
}

// reopen records the resume, with any edits that a person made in the workspace.
func (e *engine) reopen(ctx context.Context, answers []loop.Told) error {
	if err := e.load(); err != nil {
		return err
	}
	resumed := loop.Resumed{Answers: answers}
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
