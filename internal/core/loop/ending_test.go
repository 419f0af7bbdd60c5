package loop_test

import (
	"fmt"
	"testing"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

type endingCase struct {
	name     string
	adjust   func(*story)
	launches []work
	want     string
}

func wantEndings(t *testing.T, base work, cases []endingCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := story{plan: newPlan(), base: base, launches: c.launches}
			if c.adjust != nil {
				c.adjust(&s)
			}
			if w := play(t, s); w.ending() != c.want {
				t.Errorf("%s (%s), want %s", w.ending(), w.Halt.Message, c.want)
			}
		})
	}
}

func attempts(n int) func(*story) { return func(s *story) { s.plan.Limits.MaxIterations = n } }

func TestRetentionAndProgress(t *testing.T) {
	listed := func(s *story) { s.plan.Lists.Failures = "list" }
	wantEndings(t, work{}, []endingCase{
		{"proven work converges", nil, []work{{tree: "a", fixed: 1}, {tree: "b", fixed: 3}}, "success_condition_met after 2 on b"},
		{"the best outlasts a worse attempt", attempts(2), []work{{tree: "a", fixed: 2}, {tree: "b", fixed: 1}}, "max_iterations_reached after 2 on a"},
		{"a regression outweighs fixes", attempts(2), []work{{tree: "a", fixed: 1}, {tree: "b", fixed: 3, broke: 1}}, "max_iterations_reached after 2 on a"},
		{"a tie goes to the later", attempts(2), []work{{tree: "a", fixed: 1}, {tree: "b", fixed: 1}}, "max_iterations_reached after 2 on b"},
		{"a changed test is never the best", attempts(2), []work{{tree: "a", fixed: 1}, {tree: "b", fixed: 3, gap: proof.TestChange}}, "max_iterations_reached after 2 on a"},
		{"with no best, a change that lacks only approval is kept whole", attempts(1), []work{{tree: "a", fixed: 3, gap: proof.TestChange}}, "max_iterations_reached after 1 on a"},
		{"the same test change twice is the owner's", nil, []work{{tree: "a", fixed: 3, gap: proof.TestChange}}, "human_required after 2 on a"},
		{"a protected path twice", nil, []work{{tree: "a", gap: proof.ProtectedChange}}, "blocked_path_modified after 2 on a mended"},
		{"the policy twice", nil, []work{{tree: "a", gap: proof.PolicyChange}}, "metric_integrity_violation after 2 on a mended"},
		{"blocked keeps the work", nil, []work{{tree: "a", fixed: 2}, {tree: "b", gap: proof.Blocked}}, "human_required after 2 on b"},
		{"a flaky check", nil, []work{{tree: "a", gap: proof.CheckFlaky}}, "check_flaky after 1 on a"},
		{"an idle builder", nil, []work{{}}, "no_progress_detected after 3 on base"},
		{"progress starts the count again", nil, []work{{}, {}, {tree: "a", fixed: 1}, {}, {}, {}}, "no_progress_detected after 6 on a"},
		{"back and forth", nil, []work{{tree: "a", fixed: 1}, {tree: "b", fixed: 1}}, "oscillation_detected after 4 on b"},
		{"a new tree is progress where nothing is counted", attempts(4),
			[]work{{tree: "a", blind: true}, {tree: "b", blind: true}, {tree: "c", blind: true}, {tree: "d", blind: true}}, "max_iterations_reached after 4 on d"},
		{"a failed builder", nil, []work{{tree: "a", fixed: 1}, {tree: "b", fails: true}}, "execution_failure after 2 on a"},
		{"a rate limit uses no attempt", attempts(1), []work{{limited: true}, {tree: "a", fixed: 3}}, "success_condition_met after 1 on a"},
		{"open failures seen before", listed, []work{{tree: "a", open: []string{"x"}}, {tree: "b", open: []string{"x"}}}, "oscillation_detected after 2 on b"},
		{"a fixed failure returns", listed,
			[]work{{tree: "a", open: []string{"x", "y"}}, {tree: "b", open: []string{"y"}}, {tree: "c", open: []string{"x"}}}, "same_test_regressed after 3 on c"},
	})
}

// scoring makes green work with those scores, whose trees are named after them.
func scoring(scores ...float64) (launches []work) {
	for _, score := range scores {
		launches = append(launches, work{tree: proof.TreeID(fmt.Sprint(score)), fixed: targets, score: score})
	}
	return launches
}

func TestScores(t *testing.T) {
	rule := func(p loop.Scoring) func(*story) {
		return func(s *story) { p.Command, s.plan.Score = "score", &p }
	}
	up := rule(loop.Scoring{Target: new(8.5), MinImprovement: 0.2, Patience: 2})
	inWorkflow := func(root string) func(*story) {
		return func(s *story) { up(s); s.plan.Workflow = &loop.Workflow{Mode: loop.Unmetered, Root: root} }
	}
	wantEndings(t, work{fixed: targets, score: 5}, []endingCase{
		{"a workflow goes on from its best", inWorkflow("art"), scoring(8, 7, 9), "success_condition_met after 3 on 9"},
		{"with no candidate, it is never put back", inWorkflow(""), scoring(8, 7, 6), "no_progress_detected after 3 on 6"},
		{"the target is inclusive", up, scoring(8, 8.5), "success_condition_met after 2 on 8.5"},
		{"small gains add up", up, scoring(6, 6.1, 6.2, 6.3, 6.35), "no_progress_detected after 5 on 6.35"},
		{"gains are rounded to nine places", up, scoring(8.1, 8.3, 8.2, 8.5), "success_condition_met after 4 on 8.5"},
		{"a lower score restores the best", up, scoring(8, 7, 7.5), "no_progress_detected after 3 on 8"},
		{"the base sets the bar and the anchor", up, scoring(4, 4.9), "no_progress_detected after 2 on base"},
		{"a veto uses patience", up, append(scoring(6), work{tree: "v", fixed: 3, score: 9, veto: true}, work{}), "no_progress_detected after 3 on 6"},
		{"a red check is not scored, and uses none", up, append(scoring(6), work{tree: "red", score: 9}, work{}, work{}, scoring(9)[0]), "success_condition_met after 5 on 9"},
		{"less is better", rule(loop.Scoring{Minimize: true, Target: new(1.0), Patience: 2}), scoring(3, 9, 1), "success_condition_met after 3 on 1"},
		{"within tolerance of the target", rule(loop.Scoring{Target: new(8.5), Tolerance: 0.1}), scoring(8.39, 8.4), "success_condition_met after 2 on 8.4"},
		{"tolerance moves neither the best nor patience", rule(loop.Scoring{Target: new(9.0), Tolerance: 0.5, Patience: 2}), scoring(7, 6.9, 6.8), "no_progress_detected after 3 on 7"},
	})
}

func costing(costs ...budget.Money) (launches []work) {
	for i := range costs {
		launches = append(launches, work{tree: proof.TreeID(fmt.Sprint("t", i+1)), blind: true, cost: &costs[i]})
	}
	return launches
}

func TestMoney(t *testing.T) {
	limited := func(s *story) { s.plan.Limits.Meter.Money = 100 }
	inWorkflow := func(s *story) { limited(s); s.plan.Workflow = &loop.Workflow{Mode: loop.Observed} }
	dear := []work{{tree: "a", fixed: 3, cost: new(budget.Money(101))}}
	wantEndings(t, work{}, []endingCase{
		{"the limit is reached", limited, costing(50, 49, 1), "budget_exceeded after 3 on t3"},
		{"proven work that passes it converges", limited, dear, "success_condition_met after 1 on a"},
		{"but not in a workflow", inWorkflow, dear, "budget_exceeded after 1 on a"},
		{"an unknown cost under a limit", limited, []work{{tree: "a", fixed: 3}}, "cost_anomaly after 1 on a"},
		{"a rate limit is not waited out past it", limited, []work{{limited: true, cost: new(budget.Money(100))}}, "budget_exceeded after 1 on base"},
		{"a spike", nil, costing(9, 10, 11, 31), "cost_anomaly after 4 on t4"},
		{"under thrice the mean is none", attempts(5), costing(9, 10, 11, 30, 10), "max_iterations_reached after 5 on t5"},
		{"the allowance", func(s *story) { s.allowance = 2 }, costing(1, 1, 1), "budget_exceeded after 2 on t2"},
	})
}

func TestAStopStoresTheWorkAndLaunchesNothing(t *testing.T) {
	whole := play(t, story{plan: newPlan(), launches: []work{{tree: "a", fixed: 2}, {tree: "b", fixed: 1}, {tree: "c", fixed: 3}}})
	for n := 1; n < len(whole.journal); n++ {
		w := &world{t: t, story: whole.story, journal: whole.journal[:n:n], workspace: "found"}
		w.refold()
		for w.Halt == nil {
			step := loop.Next(&w.State, loop.Interrupted)
			if step.Action == loop.Build || step.Action == loop.Judge {
				t.Fatalf("stopped after %d events, it goes on with %+v", n, step)
			}
			w.do(step)
		}
		if last := w.Last(); last != nil && (last.Tree == "" || w.Held != w.Halt.Candidate) {
			t.Errorf("stopped after %d events: stored %q, holding %q, and %s", n, last.Tree, w.Held, w.ending())
		}
	}
}

func TestOnlyAChosenDeadlineOutlastsAResume(t *testing.T) {
	began := time.Unix(0, 0)
	for fixed, want := range map[bool]time.Duration{true: 12 * time.Hour, false: 13 * time.Hour} {
		var s loop.State
		plan := newPlan()
		plan.Limits.FixedDeadline = fixed
		if s.Apply(loop.Started{Plan: plan}, began) != nil || s.Apply(loop.Resumed{}, began.Add(time.Hour)) != nil || s.Deadline.Sub(began) != want {
			t.Errorf("chosen: %v; the deadline is %s after the start", fixed, s.Deadline.Sub(began))
		}
	}
}

func TestEventsOutOfOrderAreRefused(t *testing.T) {
	started, launched := loop.Started{Plan: newPlan()}, loop.Launched{Iteration: 1}
	for name, events := range map[string][]loop.Event{
		"no start":                 {launched},
		"two starts":               {started, started},
		"an attempt twice":         {started, launched, launched},
		"a result with no launch":  {started, loop.Built{Iteration: 1}},
		"a launch after a halt":    {started, loop.Halted{Reason: halt.ExecutionFailure}, launched},
		"a resume after an answer": {started, loop.Halted{Reason: halt.MaxIterations}, loop.Resumed{}},
	} {
		var s loop.State
		for i, e := range events {
			if err := s.Apply(e, time.Time{}); (err != nil) != (i == len(events)-1) {
				t.Errorf("%s: event %d: %v", name, i, err)
			}
		}
	}
}
