// Package engine carries out a run. It decides nothing: it does what
// loop.Next says, and records each intent before acting on it.
package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/proc"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/check"
	"loopproof/internal/verify/phase"
)

// A Watcher follows a run as it goes. Calls may come from several goroutines.
type Watcher interface {
	// Planned comes before anything is spent, on a resume too.
	Planned(*loop.State, budget.Standing)
	// Recorded follows each event. The state is valid only during the call.
	Recorded(*loop.State, loop.Event)
	// Doing says in a few words what is under way.
	Doing(string)
}

type engine struct {
	home   *home.Home
	watch  Watcher
	driver Driver
	// dir holds the run's working files.
	dir   string
	locks []*os.File
	// endLoan is set if the scratch copy borrows its dependencies.
	endLoan func()
	// parent carries out the plan that this run is an item of, if it is one.
	parent *engine
	// unleased is home without this run's lease, for the runs of a plan's items.
	unleased *home.Home
	// stopping is closed once the owner has asked the run to end after its attempt.
	stopping chan struct{}
	live     *liveLog
	// interrupt ends the run as Ctrl-C does.
	interrupt context.CancelFunc
	// stopsBefore counts the requests to stop that were made before this process had the run.
	stopsBefore int
	// dry marks a run that is recorded nowhere.
	dry bool
	// On a shared store, releaseLease gives up the run's lease, and uploader sends its files.
	releaseLease func()
	uploader     *home.Uploader

	base  *tree.Tree
	rules *tree.Rules
	// committed is the tree of the plan's commit, once it has been needed.
	committed *tree.Tree
	// guard is made by guardIgnored.
	guard   *tree.IgnoredGuard
	bracket *bracket

	// mu guards the record, which the channel's handlers also write to.
	mu  sync.Mutex
	run *journal.Run
	// writeErr is the first failure to record. Nothing is launched after it.
	writeErr error
	// abort ends the step under way.
	abort context.CancelFunc

	// examining guards the examiner and its scratch copy.
	examining sync.Mutex
	examiner  *check.Examiner

	// criticWaits counts the critic's or the challenger's latest calls in a row that met a rate limit.
	criticWaits int
}

// load reads what the plan names, and sets up the examiner.
func (e *engine) load() (err error) {
	if e.examiner != nil {
		return nil
	}
	plan := e.run.Plan
	if e.base, err = e.home.Tree(plan.Reference()); err != nil {
		return fmt.Errorf("cannot load the run's base: %w", err)
	}
	if e.rules, err = e.home.Rules(plan.Rules); err != nil {
		return fmt.Errorf("cannot load the run's ignore rules: %w", err)
	}
	// In place, the project is the builder's, so nothing could be taken from it again.
	if !plan.InPlace() && !e.dry {
		e.endLoan = e.home.Blobs.Lend(tree.Loan{From: disk.Resolved(e.ignoredDir()), To: disk.Resolved(e.checkoutDir()), Origin: plan.Project})
	}
	place := check.RunCopy{Dir: e.scratchDir(), Ignored: e.ignoredDir(), NoHistory: plan.NoHistory, InPlace: plan.InPlace(), Locks: e.locks}
	if e.dry {
		place.Ignored = plan.Project
	}
	if plan.Against != "" {
		if place.Installed, err = e.home.Tree(plan.Base); err != nil {
			return fmt.Errorf("cannot load the run's base: %w", err)
		}
	}
	rules := proof.RunRules()
	rules.InferCriteria = plan.Builder.Exec != ""
	e.examiner = check.New(check.Setup{
		Home: e.home, Project: plan.Project, Ignore: e.rules, Policy: plan.Policy, Inputs: plan.Inputs, Evidence: evidenceLog{e},
		Timeout: plan.Limits.CommandTimeout, Grace: plan.Limits.Grace,
		Request:  phase.Request{RunID: plan.RunID, Task: plan.Task, Meter: e.meter},
		Env:      map[string]string{channel.Variable: e.channelDir()},
		Starting: func(n proof.Need) { e.doing(n.String()) },
	}, rules, place)
	return nil
}

// drive takes the run from step to step, until it has halted.
func (e *engine) drive(ctx context.Context) (err error) {
	if !e.run.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, e.run.Deadline)
		defer cancel()
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if e.interrupt = stop; e.parent == nil {
		defer proc.StayAwake()()
		defer e.openLiveLog()()
		defer e.awaitStop(ctx, stop)()
		defer func() { e.notifyHalt(ctx, err) }()
	}
	if e.run.Items != nil {
		return e.driveItems(ctx)
	}
	if err := e.load(); err != nil {
		return err
	}
	for {
		step := loop.Next(&e.run.State, stopOf(ctx))
		switch {
		case step.Action == loop.Done:
			e.tidy()
			return nil
		case (step.Action == loop.Build || step.Action == loop.Ready) && e.askedToStop() && ctx.Err() == nil:
			stop()
			continue
		}
		err := e.do(ctx, step)
		if e.writeErr != nil {
			return e.writeErr
		}
		// A step that was cut short has recorded nothing, and Next will stop.
		if err != nil && !errors.Is(err, errStepEnded) && (ctx.Err() == nil || !errors.Is(err, ctx.Err())) {
			return err
		}
	}
}

func stopOf(ctx context.Context) loop.Stop {
	switch {
	case ctx.Err() == nil:
		return ""
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return loop.DeadlinePassed
	}
	return loop.Interrupted
}

func (e *engine) do(ctx context.Context, step loop.Step) error {
	// Steps that store or account for work are never cancelled.
	keep := context.WithoutCancel(ctx)
	switch step.Action {
	case loop.Baseline:
		return e.withChannel(ctx, e.judgeBase)
	case loop.Restore:
		return e.restore(keep, step.Tree)
	case loop.Build:
		return e.build(ctx)
	case loop.Settle:
		return e.record(keep, loop.Built{
			Iteration: e.run.Last().N, Exit: -1, Failure: string(loop.Interrupted), Message: "loopproof was killed while the builder ran",
			Usage: phase.AbandonedUsage(e.stagesDir(), e.run.Last().CallID), Partial: true,
		})
	case loop.Store:
		return e.store(keep)
	case loop.Meter:
		return e.withChannel(keep, e.meterAttempt)
	case loop.Judge:
		return e.withChannel(ctx, e.judge)
	case loop.List:
		return e.withChannel(ctx, func(ctx context.Context) error { return e.list(ctx, step) })
	case loop.Score:
		return e.withChannel(ctx, func(ctx context.Context) error { return e.score(ctx, step) })
	case loop.Ready:
		return e.withChannel(ctx, func(ctx context.Context) error { return e.ready(ctx, step) })
	case loop.Calibrate:
		return e.withChannel(ctx, e.calibrate)
	case loop.Capture:
		return e.withChannel(ctx, func(ctx context.Context) error { return e.capture(ctx, step) })
	case loop.Challenge:
		return e.withChannel(ctx, func(ctx context.Context) error { return e.challenge(ctx, step) })
	case loop.TryChallenge:
		return e.withChannel(ctx, func(ctx context.Context) error { return e.tryChallenge(ctx, step) })
	case loop.Seal:
		return e.seal(keep)
	case loop.CheckProject:
		return e.withChannel(ctx, func(ctx context.Context) error { return e.checkProject(ctx, step.Tree) })
	case loop.Halt:
		return e.halt(ctx)
	}
	return fault.New(halt.InvariantFailed, "unknown_step", "the engine has no step %d", step.Action)
}

// record makes an event durable. A failed write stops the run.
func (e *engine) record(ctx context.Context, event loop.Event) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.recordLocked(ctx, event)
}

func (e *engine) recordLocked(ctx context.Context, event loop.Event) error {
	if e.writeErr == nil {
		e.writeErr = e.upload(ctx, e.run.Plan, event)
	}
	if e.writeErr == nil {
		e.writeErr = e.run.Append(ctx, event)
	}
	if e.writeErr == nil {
		e.watch.Recorded(&e.run.State, event)
	} else if e.abort != nil {
		e.abort()
	}
	return e.writeErr
}
