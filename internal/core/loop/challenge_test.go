package loop_test

import (
	"slices"
	"testing"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// challenge makes a call that costs nothing.
func (w *world) challenge(step loop.Step) {
	if h := w.Exhausted(); h != nil {
		w.record(loop.PhaseHalted{Phase: loop.ChallengerPhase, Halted: *h})
		return
	}
	id := w.CallID(step.Iteration, loop.ChallengerPhase)
	if !w.reserve(step.Iteration, id, loop.ChallengerPhase) {
		return
	}
	w.record(loop.ChallengerLaunched{Iteration: step.Iteration, CallID: id})
	w.effect()
	w.wantRoom()
	w.challengers = append(w.challengers, id)
	w.record(loop.ChallengerFinished{Iteration: step.Iteration, Call: budget.Spend{ID: id, Phase: loop.ChallengerPhase, Usage: budget.Usage{Money: new(budget.Money(0))}}})
}

func (w *world) tryChallenge(step loop.Step) {
	round := loop.Challenged{Iteration: step.Iteration}
	if w.about(step.Tree).refuted {
		round.Upheld = &proof.Challenge{Tree: step.Tree + " and tests", Tests: []proof.ChallengeTest{{Check: "test", ID: "edge", Name: "edge"}}}
	}
	w.record(round)
}

func (w *world) wantChallenged() {
	for i, id := range w.challengers {
		recorded := slices.ContainsFunc(w.Spends, func(s loop.Spend) bool { return s.ID == id })
		if !slices.Contains(w.reserved, id) || slices.Index(w.challengers, id) != i || !recorded {
			w.t.Fatalf("crashes at %v: launched %v, reserved %v, recorded %v", w.crashes, w.challengers, w.reserved, w.Spends)
		}
	}
	rounds := w.ChallengeRounds()
	if rounds > loop.MostChallenges || w.plan.Challenger == nil && len(w.challengers) > 0 {
		w.t.Fatalf("crashes at %v: %d rounds, in the calls %v", w.crashes, rounds, w.challengers)
	}
	changed := w.Halt.Candidate != w.plan.Base
	if w.Halt.Reason == halt.Success && w.plan.Challenger != nil && changed && (rounds == 0 || w.Last().Refutation() != nil) {
		w.t.Fatalf("crashes at %v: %s, unchallenged or refuted", w.crashes, w.ending())
	}
}

func challenged(also ...func(*story)) func(*story) {
	return func(s *story) {
		s.plan.Challenger = &loop.Challenger{Command: "challenger"}
		for _, adjust := range also {
			adjust(s)
		}
	}
}

func TestChallengeRounds(t *testing.T) {
	wrong := func(tree proof.TreeID) work { return work{tree: tree, fixed: targets, refuted: true} }
	right := work{tree: "z", fixed: targets}
	impatient := func(s *story) { s.plan.Limits.NoProgress = 1 }
	scored := func(s *story) { s.plan.Score = &loop.Scoring{Command: "score", Target: new(8.0)} }
	wantEndings(t, work{}, []endingCase{
		{"work that stands converges", challenged(), []work{right}, "success_condition_met after 1 on z"},
		{"refuted work goes back", challenged(), []work{wrong("a"), right}, "success_condition_met after 2 on z"},
		{"there is no third round", challenged(), []work{wrong("a"), wrong("b"), wrong("c")}, "success_condition_met after 3 on c"},
		{"with no attempt left, it does not converge", challenged(attempts(1)), []work{wrong("a")}, "max_iterations_reached after 1 on a"},
		{"with no call left, it does not converge", challenged(func(s *story) { s.allowance = 1 }), []work{right}, "budget_exceeded after 1 on z"},
		{"being refuted is no stall", challenged(impatient), []work{wrong("a"), wrong("b"), right}, "success_condition_met after 3 on z"},
		{"a refuted score sets no bar", challenged(scored),
			[]work{{tree: "a", fixed: targets, score: 10, refuted: true}, {tree: "b", fixed: targets, score: 8}}, "success_condition_met after 2 on b"},
	})
}

func TestTheBuilderStartsFromTheChallengersTests(t *testing.T) {
	s := story{plan: newPlan(), launches: []work{{tree: "red", fixed: 1}, {tree: "a", fixed: targets, refuted: true}, {tree: "b", fixed: targets}}}
	challenged()(&s)
	w := play(t, s)
	if from := w.Attempts[2].From; from != "a and tests" {
		t.Errorf("attempt 3 started from %q", from)
	}
	if want := []string{"r/000002/challenger", "r/000003/challenger"}; !slices.Equal(w.challengers, want) {
		t.Errorf("the calls were %v, want %v", w.challengers, want)
	}
}
