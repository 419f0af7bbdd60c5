package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/config"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/run/engine"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/proc"
	"loopproof/internal/verify/phase"
	"loopproof/internal/verify/sandbox"
)

const (
	// cloneTries allows for a host that is briefly down.
	cloneTries = 3
	// maxTries keeps a job that kills its worker from killing them all for ever.
	maxTries = 6
)

// A jobAttempt is one worker's try at a job, while it holds the lease.
type jobAttempt struct {
	home *home.Home
	id   string
	try  int
	log  *slog.Logger
}

// A cancelError ends the context of a job that somebody cancelled.
type cancelError struct{ by string }

func (c cancelError) Error() string { return cancelled(c.by).Message }

// work records the job's halt, or says why that is left to a later attempt.
func (s *jobAttempt) work(ctx context.Context) error {
	jobs, err := Read(ctx, s.home.Events, s.id)
	if err != nil || jobs[0].State == Halted {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if by := jobs[0].CancelledBy; by != "" {
		stop(cancelError{by})
	}
	go s.watchCancellation(ctx, stop)

	halted, err := s.startOrResume(ctx, jobs[0])
	cancel, isCancelled := errors.AsType[cancelError](context.Cause(ctx))
	switch {
	case isFinal(halted):
	case isCancelled:
		interrupted := cmp.Or(halted, &loop.Halted{})
		halted = cancelled(cancel.by)
		halted.Candidate = interrupted.Candidate
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isTransient(err) || fault.Of(err).Cause == cloneFailed && s.try < cloneTries:
		return err
	case err != nil:
		f := fault.Of(err)
		halted = &loop.Halted{Reason: f.Reason, Cause: f.Cause, Message: err.Error()}
	}
	err = s.home.Events.Update(context.WithoutCancel(ctx), func(tx *eventlog.Tx) error { return recordHalt(tx, s.id, halted) })
	if err == nil {
		s.log.Info("halted", "reason", halted.Reason, "message", halted.Message)
	}
	return err
}

// isFinal reports whether a run's halt ends its job. An interrupt does not:
// another worker takes the run further.
func isFinal(h *loop.Halted) bool { return h != nil && h.Cause != string(loop.Interrupted) }

// isTransient reports whether an error is the store's or the lease's, so that
// the job should be tried again.
func isTransient(err error) bool {
	return errors.Is(err, eventlog.ErrUnreachable) || errors.Is(err, eventlog.ErrLocked) || errors.Is(err, eventlog.ErrFenced) ||
		errors.Is(err, eventlog.ErrNewerSchema) || fault.Of(err).Cause == "run_id_in_use"
}

func (s *jobAttempt) watchCancellation(ctx context.Context, stop context.CancelCauseFunc) {
	for sleep(ctx, pollInterval) {
		if jobs, err := Read(ctx, s.home.Events, s.id); err == nil && jobs[0].CancelledBy != "" {
			stop(cancelError{jobs[0].CancelledBy})
		}
	}
}

// startOrResume starts the run, or takes it over from wherever it had got to.
func (s *jobAttempt) startOrResume(ctx context.Context, job Job) (*loop.Halted, error) {
	order := job.Order
	run, err := journal.OpenRun(context.WithoutCancel(ctx), s.home, s.id)
	switch {
	case err != nil && fault.Of(err).Cause != "run_not_found":
		return nil, err
	case run != nil && isFinal(run.Halt):
		return run.Halt, nil
	case job.missing != nil:
		return nil, journal.MissingSecrets("the job "+s.id, job.missing)
	case s.try > maxTries:
		return nil, fault.New(halt.ExecutionFailure, "workers_lost", "it was begun %d times, and no worker saw it to its end\nSee the workers' logs.", maxTries)
	}
	o := order.Options
	if o.RunID = s.id; ctx.Err() != nil {
		return nil, ctx.Err()
	}
	s.log.Info("cloning", "repo", order.Repo, "commit", order.Commit)
	dir := filepath.Join(s.home.RunDir(s.id), "source")
	if err := disk.RemoveAll(dir); err != nil {
		return nil, err
	}
	if o.Project, err = order.clone(ctx, filepath.Join(dir, "clone")); err != nil {
		return nil, err
	}
	home.LearnSecrets(o.Project, home.Far)
	if err := s.setUp(ctx, o, dir); err != nil {
		return nil, err
	}
	if run != nil {
		run, err = engine.Resume(ctx, s.home, engine.Options{RunID: s.id, Project: o.Project}, s)
	} else if o.Holdout, err = s.writeHoldout(ctx, order, filepath.Join(dir, "holdout")); err == nil {
		run, err = engine.Start(ctx, s.home, o, s)
	}
	if err != nil {
		return nil, err
	}
	return run.Halt, nil
}

// setUp runs the project's set-up command in its clone.
func (s *jobAttempt) setUp(ctx context.Context, o engine.Options, dir string) (err error) {
	settings, _, err := config.Load(o.Project)
	if err != nil {
		return fault.Invalid("bad_settings", "%w", err)
	} else if settings.Worker.Setup == "" {
		return nil
	}
	stage, err := phase.Begin(dir, o.Project, phase.Request{RunID: s.id, Phase: "setup", Task: o.Task})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	s.log.Info("setting up", "command", settings.Worker.Setup)
	limits := o.Limits(settings)
	stage.Confine(sandbox.Box{Policy: config.Confinement(settings, o.Flags), State: s.home.Dir, Copies: s.home.Copies, Project: o.Project, Online: true}.
		Reading(filepath.Join(dir, "clone")).Writing(o.Project))
	ended, err := stage.Run(ctx, proc.Spec{Argv: proc.Shell(settings.Worker.Setup), Dir: o.Project, Env: stage.Env, Timeout: limits.CommandTimeout, Grace: limits.Grace})
	if err != nil || ended.OK() {
		return err
	}
	how := fmt.Sprint("failed with exit ", ended.Exit)
	if ended.TimedOut {
		how = fmt.Sprintf("did not end within %s (--command-timeout)", limits.CommandTimeout)
	}
	return fault.Invalid("setup_failed", "the set-up command %s, so no agent was started: %s\n%s\nMend it, or the workers' tools, then submit again.",
		how, settings.Worker.Setup, strings.TrimSpace(ended.Tail))
}

// writeHoldout puts the held-out tests in dir. It returns "" for an order without held-out tests.
func (s *jobAttempt) writeHoldout(ctx context.Context, order Order, dir string) (string, error) {
	if order.Holdout == "" {
		return "", nil
	}
	held, err := s.home.Tree(order.Holdout)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(os.MkdirAll(dir, 0o700), s.home.Blobs.Fetch(held.Sums()...)); err != nil {
		return "", err
	}
	return dir, s.home.Blobs.Apply(ctx, dir, tree.Diff(new(tree.Tree), held))
}

// Planned implements engine.Watcher.
func (s *jobAttempt) Planned(state *loop.State, _ budget.Standing) {
	s.log.Info("running", "scope", state.Plan.Scope, "attempts_so_far", len(state.Attempts))
}

// Recorded implements engine.Watcher.
func (s *jobAttempt) Recorded(_ *loop.State, event loop.Event) {
	switch e := event.(type) {
	case loop.Launched:
		s.log.Info("building", "attempt", e.Iteration)
	case loop.Judged:
		s.log.Info("judged", "attempt", e.Iteration, "verdict", e.Verdict.Status)
	}
}

// Doing implements engine.Watcher.
func (s *jobAttempt) Doing(string) {}
