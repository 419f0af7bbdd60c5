package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"loopproof/internal/loop"
	"loopproof/internal/phase"
	"loopproof/internal/review"
	"loopproof/internal/workflow"
)

// Shells exit with these for a program that cannot be run, or is not there.
var notRunnable = []int{126, 127}

// score runs the score command on a clean checkout, under the base's check files.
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
	scored, err := workflow.ReadPlainScore(a.Stdout, workflow.Request{RunID: plan.RunID, Iteration: step.Iteration, Candidate: string(step.Tree)}, plan.Score)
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
	scored.Basis, scored.Incomparable = review.Footing(plan, captured), review.Drift(e.run.FirstCaptures(), captured)
	return e.record(ctx, scored)
}

// unverified ends the run on a command whose answer cannot be used.
func (e *engine) unverified(ctx context.Context, name string, why error) error {
	return e.bar(ctx, name, loop.Halted{
		Reason: loop.ObjectiveUnverified, Cause: name + "_invalid", Mendable: true,
		Message: fmt.Sprintf("the %s command gave no answer that can be used: %v\nThe work is kept. Resuming runs that command again.", name, why),
	})
}

// list runs the user's list commands. One that fails never counts as an empty set.
func (e *engine) list(ctx context.Context, step loop.Step) error {
	plan, root := e.run.Plan, e.run.Plan.Workspace
	if plan.Workflow == nil {
		err := e.stillPinned(ctx, "checks")
		if err == nil {
			_, root, err = e.checkout(ctx, step.Tree)
		}
		if err != nil {
			return err
		}
	}
	listed := loop.Listed{Iteration: step.Iteration}
	for _, l := range []struct {
		name, command string
		set           *[]string
	}{{"integrity", plan.Lists.Integrity, &listed.Identities}, {"failures", plan.Lists.Failures, &listed.Failures}} {
		if l.command == "" || l.name == "failures" && step.Iteration == 0 {
			continue
		}
		a, err := e.ask(ctx, root, l.command, phase.Request{Iteration: step.Iteration, Phase: l.name, Candidate: step.Tree})
		if err != nil {
			return err
		}
		if *l.set, err = workflow.ReadSet(a.Stdout); cmp.Or(a.Fault, err) != nil {
			return e.unverified(ctx, l.name, cmp.Or(a.Fault, err))
		}
	}
	return e.record(ctx, listed)
}
