package engine

import (
	"context"
	"errors"
	"os"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/check"
)

// withChannel keeps the channel open for one step, so that between steps nothing
// but the engine writes to the record.
func (e *engine) withChannel(ctx context.Context, step func(context.Context) error) error {
	// After a resume on another machine, any step may be the first to need these.
	if err := e.copyIgnored(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e.abort = cancel
	// Requests that a killed run left unanswered are not this step's.
	if err := os.RemoveAll(e.channelDir()); err != nil {
		return err
	}
	stop, err := channel.Serve(ctx, e.channelDir(), e.serve)
	if err != nil {
		return err
	}
	return errors.Join(step(ctx), stop())
}

// serve answers a request on the channel. Any phase may reserve a model call.
func (e *engine) serve(ctx context.Context, r channel.Request) (channel.Reply, error) {
	if r.Allowance || r.Reserve != nil {
		return e.serveAllowance(ctx, r)
	}
	return e.driver.Serve(ctx, Host{e}, r)
}

// Serve answers only while the builder runs. The checks run the candidate's
// code, which must not be able to make claims.
func (builtIn) Serve(ctx context.Context, h Host, r channel.Request) (channel.Reply, error) {
	e := h.engine
	e.mu.Lock()
	building := e.run.Last() != nil && e.run.Last().Built == nil
	e.mu.Unlock()
	switch {
	case !building:
		return channel.Reply{}, fault.Invalid("not_the_builder", "only the builder can do that, and it is not running")
	case r.Say != nil:
		return channel.Reply{}, e.recordStatement(ctx, *r.Say)
	}
	t, err := e.snapshot(ctx)
	if err != nil {
		return channel.Reply{}, err
	}
	reply := channel.Reply{Tree: home.IDOf(t)}
	var v proof.Verdict
	switch {
	case r.Ran != nil:
		reply.Evidence, err = e.recordCommand(ctx, *r.Ran, reply.Tree)
	case r.Verify:
		v, err = e.examine(ctx, t, (*check.Examiner).Prove)
		reply.Verdict = new(e.run.Unscored(v))
	case r.Status:
		v, err = e.examine(ctx, t, (*check.Examiner).JudgeRecorded)
		reply.Verdict = new(e.run.Unscored(v))
	}
	return reply, err
}

func (e *engine) recordStatement(ctx context.Context, s proof.Statement) error {
	s = check.RedactStatement(s)
	e.mu.Lock()
	defer e.mu.Unlock()
	checks := slices.Clone(e.run.Plan.Policy.Checks)
	for _, c := range latestVerdict(&e.run.State).Checks {
		checks = append(checks, c.Check)
	}
	if err := e.run.Claims.Admit(s, e.run.Plan.Policy, checks, e.run.Evidence); err != nil {
		return fault.New(halt.ObjectiveUnverified, "statement_refused", "%w", err)
	}
	return e.recordLocked(ctx, loop.Stated{Iteration: len(e.run.Attempts), Statement: s})
}

func (e *engine) recordCommand(ctx context.Context, c channel.Command, after proof.TreeID) (*proof.Evidence, error) {
	evidence, err := check.CommandEvidence(e.home, c.Line, c.Result, c.Millis, c.Before, after)
	if err != nil {
		return nil, err
	}
	evidence.Sandboxed = e.run.Plan.Policy.Sandboxed()
	evidence, err = evidenceLog{e}.Record(ctx, evidence)
	return &evidence, err
}
