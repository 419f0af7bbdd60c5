package engine

import (
	"cmp"
	"context"

	"loopproof/internal/core/loop"
	"loopproof/internal/run/review"
	"loopproof/internal/verify/phase"
)

// list runs the user's list commands. One that fails never counts as an empty set.
func (e *engine) list(ctx context.Context, step loop.Step) error {
	plan, root := e.run.Plan, e.run.Plan.Workspace
	if !plan.Traits().JudgedInWorkspace {
		err := e.haltIfPinChanged(ctx, "checks")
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
		if *l.set, err = review.ReadSet(a.Stdout); cmp.Or(a.Fault, err) != nil {
			return e.haltOnBadAnswer(ctx, l.name, cmp.Or(a.Fault, err))
		}
	}
	return e.record(ctx, listed)
}
