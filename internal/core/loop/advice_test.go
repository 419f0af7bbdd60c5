package loop_test

import (
	"testing"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

func TestAnAnswerLaunchesNothingPastTheLastAttempt(t *testing.T) {
	for limit, want := range map[int]loop.Action{1: loop.CheckProject, 2: loop.Build} {
		plan := newPlan()
		plan.Workspace, plan.Limits.MaxIterations = plan.Project, limit
		w := &world{t: t}
		for _, e := range []loop.Event{
			loop.Started{Plan: plan},
			loop.Baselined{Verdict: work{tree: "base"}.verdict()},
			loop.Launched{Iteration: 1, CallID: "call"},
			loop.Built{Iteration: 1},
			loop.Stored{Iteration: 1, Tree: "a"},
			loop.Judged{Iteration: 1, Verdict: work{tree: "a", fixed: targets}.verdict(), Reverted: "a"},
			loop.Sealed{Iteration: 1},
			loop.OwnerEdited{Before: "a", Tree: "edited"},
			loop.ProjectChecked{Tree: "edited", Verdict: proof.Unjudged("edited", nil, "red")},
		} {
			w.record(e)
		}
		if w.record(loop.Next(&w.State, "").Halt); w.Halt.Cause != loop.ProjectEdited {
			t.Fatalf("it halted with %+v", w.Halt)
		}
		w.record(loop.Resumed{Answers: []loop.Told{{Text: "go on"}}})
		if got := loop.Next(&w.State, "").Action; got != want {
			t.Errorf("under a limit of %d, the next action is %d, not %d", limit, got, want)
		}
	}
}
