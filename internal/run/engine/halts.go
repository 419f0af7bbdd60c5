package engine

import (
	"context"
	"errors"
	"fmt"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// errStepEnded ends a step early, once it has recorded why. It is no failure:
// the engine goes on with loop.Next.
var errStepEnded = errors.New("the step has recorded its own end")

// haltIn ends the run for a reason that a phase met.
func (e *engine) haltIn(ctx context.Context, phase string, h loop.Halted) error {
	if err := e.record(ctx, loop.PhaseHalted{Phase: phase, Halted: h}); err != nil {
		return err
	}
	return errStepEnded
}

// haltOnBadAnswer ends the run on a command whose answer cannot be used.
func (e *engine) haltOnBadAnswer(ctx context.Context, name string, why error) error {
	return e.haltIn(ctx, name, loop.Halted{
		Reason: halt.ObjectiveUnverified, Cause: name + "_invalid", OwnerCanFix: true,
		Message: fmt.Sprintf("the %s command gave no answer that can be used: %v\nThe work is kept. Resuming runs that command again.", name, why),
	})
}

// Shells exit with these for a program that cannot be run, or is not there.
var notRunnable = []int{126, 127}

func cannotRun(name string, why error) loop.Halted {
	return loop.Halted{Reason: halt.WorkspaceInvalid, Cause: name + "_error", Message: fmt.Sprintf(
		"the %s command cannot run: %v\nCorrect it in %s.", name, why, proof.PolicyFile)}
}

func (e *engine) timedOut(name string) loop.Halted {
	return loop.Halted{Reason: halt.ExecutionFailure, Cause: loop.CommandTimedOut, Message: fmt.Sprintf(
		"the %s command did not end within %s (--command-timeout)", name, e.run.Plan.Limits.CommandTimeout)}
}
