package engine

import (
	"context"
	"errors"
	"os"
	"slices"

	"loopproof/internal/sys/halt"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/check"
)

// serving keeps the channel open for one step, so that between steps nothing
// but the engine writes to the record.
func (e *engine) serving(ctx context.Context, step func(context.Context) error) error {
	// Any step may be the first on this machine.
	if err := e.keepIgnored(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e.abort = cancel
	// Requests that a killed run left unanswered are not this step's.
	if err := os.RemoveAll(e.channelDir()); err != nil {
		return err
	}
	stop, err := channel.Serve(ctx, e.channelDir(), e.answer)
	if err != nil {
		return err
	}
	return errors.Join(step(ctx), stop())
}

// answer serves the builder. The checks run the candidate's code, so they may
// not speak for it, though any phase may reserve a model call.
func (e *engine) answer(ctx context.Context, r channel.Request) (channel.Reply, error) {
	e.mu.Lock()
	building := e.run.Last() != nil && e.run.Last().Built == nil
	e.mu.Unlock()
	switch {
	case r.Allowance || r.Reserve != nil:
		return e.answerAllowance(ctx, r)
	case e.run.Plan.Workflow != nil:
		return channel.Reply{}, fault.Invalid("in_a_workflow", "a workflow is judged by its own check and score hooks, so that has no meaning here")
	case !building:
		return channel.Reply{}, fault.Invalid("not_the_builder", "only the builder can do that, and it is not running")
	case r.Say != nil:
		return channel.Reply{}, e.say(ctx, *r.Say)
	}
	t, err := e.home.Blobs.Snapshot(ctx, e.run.Plan.Workspace, e.rules)
	if err != nil {
		return channel.Reply{}, check.Unreadable(err)
	}
	reply := channel.Reply{Tree: home.IDOf(t)}
	var v proof.Verdict
	switch {
	case r.Ran != nil:
		reply.Evidence, err = e.keepCommand(ctx, *r.Ran, reply.Tree)
	case r.Verify:
		v, err = e.examine(ctx, t, (*check.Examiner).Prove)
		reply.Verdict = new(e.run.Unscored(v))
	case r.Status:
		v, err = e.examine(ctx, t, (*check.Examiner).JudgeRecorded)
		reply.Verdict = new(e.run.Unscored(v))
	}
	return reply, err
}

func (e *engine) say(ctx context.Context, s proof.Statement) error {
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

func (e *engine) keepCommand(ctx context.Context, c channel.Command, after proof.TreeID) (*proof.Evidence, error) {
	evidence, err := check.CommandEvidence(e.home, c.Line, c.Result, c.Millis, c.Before, after)
	if err != nil {
		return nil, err
	}
	evidence.Sandboxed = e.run.Plan.Policy.Sandboxed()
	evidence, err = evidenceLog{e}.Record(ctx, evidence)
	return &evidence, err
}
