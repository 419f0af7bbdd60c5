package engine

import (
	"cmp"
	"context"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/loopexec"
	"loopproof/internal/run/review"
	"loopproof/internal/verify/phase"
)

// score has a tree scored by the workflow, the critic or the score command. That
// command runs on a clean checkout, under the base's check files.
func (e *engine) score(ctx context.Context, step loop.Step) error {
	plan := e.run.Plan
	if plan.Workflow != nil {
		return e.scoreWorkflow(ctx, step)
	}
	if plan.Critic != nil {
		return e.criticise(ctx, step)
	}
	if err := e.stillPinned(ctx, "score"); err != nil {
		return err
	}
	candidate, err := e.home.Tree(step.Tree)
	if err != nil {
		return err
	}
	var captured *loop.Captured
	if step.Iteration > 0 {
		captured = e.run.Last().Captured
	}
	root, err := e.examiner.CheckoutOriginal(ctx, e.base, candidate, plan.Score.Command)
	if err != nil {
		return err
	}
	a, err := e.ask(ctx, root, plan.Score.Command, phase.Request{Iteration: step.Iteration, Phase: "score", Candidate: step.Tree, Views: pictures(captured)})
	if err != nil {
		return err
	}
	scored, err := loopexec.ReadPlainScore(a.Stdout, loopexec.Request{RunID: plan.RunID, Iteration: step.Iteration, Candidate: string(step.Tree)}, plan.Score)
	switch err = cmp.Or(a.Fault, err); {
	case err == nil:
	case step.Iteration > 0:
		return e.unverified(ctx, "score", err)
	case slices.Contains(notRunnable, a.Exit):
		return e.bar(ctx, "score", cannotRun("score", err))
	default:
		// What it measures may be the very thing that the task is to make.
		scored = loop.Scored{Why: err.Error()}
	}
	scored.Iteration, scored.Tree, scored.Files = step.Iteration, step.Tree, a.Files
	scored.Basis, scored.Incomparable = review.Basis(plan, captured), review.Drift(e.run.FirstCaptures(), captured)
	return e.record(ctx, scored)
}
