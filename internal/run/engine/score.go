package engine

import (
	"cmp"
	"context"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/run/review"
	"loopproof/internal/verify/phase"
)

func (e *engine) score(ctx context.Context, step loop.Step) error {
	scored, err := e.driver.Score(ctx, Host{e}, step)
	if err != nil {
		return err
	}
	scored.Iteration, scored.Tree = step.Iteration, step.Tree
	return e.record(ctx, scored)
}

func (builtIn) Score(ctx context.Context, h Host, step loop.Step) (scored loop.Scored, err error) {
	var captured *loop.Captured
	if step.Iteration > 0 {
		captured = h.run.Last().Captured
	}
	if h.run.Plan.Critic != nil {
		scored, err = h.scoreByCritic(ctx, step, captured)
	} else {
		scored, err = h.measure(ctx, step, captured)
	}
	scored.Basis, scored.Incomparable = review.Basis(h.run.Plan, captured), review.Drift(h.run.FirstCaptures(), captured)
	return scored, err
}

// measure scores a tree by the command. One lucky measurement must not win, so a
// winning one is repeated, in turn with the base's.
func (e *engine) measure(ctx context.Context, step loop.Step, captured *loop.Captured) (loop.Scored, error) {
	scored, err := e.scoreByCommand(ctx, step, captured)
	for err == nil && e.run.NeedsMeasuring(&scored) {
		e.doing("measuring the score again")
		var base, again loop.Scored
		if e.run.MeasuresBaseToo(step.Iteration) {
			if base, err = e.scoreByCommand(ctx, loop.Step{Tree: e.run.Plan.Reference()}, nil); err != nil {
				return scored, err
			}
		}
		if base.Value != nil {
			scored.BaseMeasured = append(scored.BaseMeasured, *base.Value)
		}
		if again, err = e.scoreByCommand(ctx, step, captured); err == nil {
			scored = e.run.Plan.Score.Remeasured(scored, again)
		}
	}
	return scored, err
}

// scoreByCommand runs the score command on a clean checkout, under the base's check files.
func (e *engine) scoreByCommand(ctx context.Context, step loop.Step, captured *loop.Captured) (scored loop.Scored, err error) {
	plan := e.run.Plan
	if err := e.haltIfPinChanged(ctx, "score"); err != nil {
		return scored, err
	}
	candidate, err := e.home.Tree(step.Tree)
	if err != nil {
		return scored, err
	}
	root, err := e.examiner.CheckoutOriginal(ctx, e.base, candidate, plan.Score.Command)
	if err != nil {
		return scored, err
	}
	a, err := e.ask(ctx, root, plan.Score.Command, phase.Request{Iteration: step.Iteration, Phase: "score", Candidate: step.Tree, Views: pictures(captured)})
	if err != nil {
		return scored, err
	}
	scored, err = review.ReadScore(a.Stdout, review.Subject{RunID: plan.RunID, Iteration: step.Iteration, Candidate: string(step.Tree)}, plan.Score)
	switch err = cmp.Or(a.Fault, err); {
	case err == nil:
	case step.Iteration > 0:
		return scored, e.haltOnBadAnswer(ctx, "score", err)
	case slices.Contains(notRunnable, a.Exit):
		return scored, e.haltIn(ctx, "score", cannotRun("score", err))
	default:
		// The base may lack the very thing that is measured, if the task is to make it.
		scored = loop.Scored{Why: err.Error()}
	}
	scored.Files = a.Files
	return scored, nil
}
