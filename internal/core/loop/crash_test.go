package loop_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
	"loopproof/internal/testkit/property"
)

// rarely is the zero value four times in five.
func rarely[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(append(make([]T, 4*len(values)), values...)).Draw(t, label)
}

var anyWork = rapid.Custom(func(t *rapid.T) work {
	w := work{
		tree:    rapid.SampledFrom([]proof.TreeID{"a", "b", "c", "d", "e", "f", "base", ""}).Draw(t, "tree"),
		fixed:   targets - rapid.IntRange(0, targets).Draw(t, "unfixed"),
		score:   float64(rapid.IntRange(0, 10).Draw(t, "score")),
		open:    rarely(t, "open", []string{"x"}, []string{"x", "y"}),
		gap:     rarely(t, "gap", proof.TestChange, proof.ProtectedChange, proof.Blocked, proof.CriteriaMissing),
		broke:   rarely(t, "broke", 1),
		blind:   rarely(t, "blind", true),
		veto:    rarely(t, "veto", true),
		fails:   rarely(t, "fails", true),
		limited: rarely(t, "limited", true),
		refuted: rapid.Bool().Draw(t, "refuted"),
	}
	if !rarely(t, "cost unknown", true) {
		w.cost = new(budget.Money(rapid.IntRange(0, 50).Draw(t, "cost")))
	}
	return w
})

var anyStory = rapid.Custom(func(t *rapid.T) story {
	s := story{
		plan: newPlan(), launches: rapid.SliceOfN(anyWork, 1, 6).Draw(t, "launches"), allowance: rarely(t, "allowance", 1, 2, 4),
		base: work{fixed: rapid.IntRange(0, targets).Draw(t, "green on the base"), score: 3},
	}
	p := &s.plan
	p.Limits.MaxIterations, p.Limits.NoProgress = rapid.IntRange(1, 6).Draw(t, "attempts"), rapid.IntRange(0, 3).Draw(t, "k")
	p.Limits.Meter.Money, p.Lists.Failures = rarely[budget.Money](t, "limit", 1, 30, 100), rarely(t, "list", "list")
	if rapid.Bool().Draw(t, "scored") {
		p.Score = &loop.Scoring{Command: "score", Target: new(8.0), Tolerance: rarely(t, "tolerance", 1.0), Patience: rapid.IntRange(0, 3).Draw(t, "patience")}
	}
	if p.Workflow = rarely(t, "workflow", &loop.Workflow{Mode: loop.Observed}, &loop.Workflow{Mode: loop.Observed, Root: "art"}); p.Workflow != nil {
		p.Workspace = p.Project
	} else if rapid.Bool().Draw(t, "challenged") {
		p.Challenger = &loop.Challenger{Command: "challenger"}
	}
	return s
})

// The process dies before each of its effects in turn, and once more soon after.
func TestACrashAtAnyStepSpendsNothingTwice(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		s, again := anyStory.Draw(t, "story"), rapid.IntRange(0, 6).Draw(t, "second crash")
		for at := range play(t, s).effects + 1 {
			w := play(t, s, at, at+again)
			w.wantAccounted()
			w.wantSoundEnding()
			w.wantChallenged()
		}
	})
}

func (w *world) wantAccounted() {
	for i, id := range w.launched {
		recorded := slices.ContainsFunc(w.Spends, func(s loop.Spend) bool { return s.ID == id })
		if !slices.Contains(w.reserved, id) || slices.Index(w.launched, id) != i || !recorded {
			w.t.Fatalf("crashes at %v: launched %v, reserved %v, recorded %v", w.crashes, w.launched, w.reserved, w.Spends)
		}
	}
	var bill budget.Total
	for i := range w.launched {
		bill = bill.Add(budget.Usage{Money: w.launchAt(i).cost})
	}
	if spent := w.Spent(); spent.UnknownMoney == 0 && (spent.Money != bill.Money || bill.UnknownMoney > 0) {
		w.t.Fatalf("crashes at %v: recorded %s, for a bill of %s", w.crashes, spent.Cost(), bill.Cost())
	}
	if len(w.Attempts) > w.plan.Limits.MaxIterations {
		w.t.Fatalf("crashes at %v: %s", w.crashes, w.ending())
	}
}

func (w *world) wantSoundEnding() {
	for i := range w.launched {
		if tree := w.launchAt(i).tree; tree != "" && !slices.Contains(w.kept, tree) {
			w.t.Fatalf("crashes at %v: the work %s was never stored", w.crashes, tree)
		}
	}
	if w.workspace != w.Halt.Candidate {
		w.t.Fatalf("crashes at %v: %s, but the workspace holds %s", w.crashes, w.ending(), w.workspace)
	}
	about, rule := w.about(w.Halt.Candidate), w.plan.Score
	done := about.green() && (rule == nil || !about.veto && about.score >= *rule.Target-rule.Tolerance)
	if w.Halt.Reason == halt.Success && !done {
		w.t.Fatalf("crashes at %v: %s, which is %+v", w.crashes, w.ending(), about)
	}
}

func TestTheBestIsIntactAndNeverGetsWorse(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		s := anyStory.Draw(t, "story")
		s.plan.Workflow = nil
		whole := play(t, s)
		var before *work
		for n := range whole.journal {
			w := &world{t: t, story: whole.story, journal: whole.journal[:n+1]}
			if w.refold(); w.Last() == nil || !w.Complete(w.Last()) {
				continue
			}
			best := loop.Retain(&w.State)
			if best == nil {
				if before != nil {
					t.Fatalf("the best, %+v, was lost", *before)
				}
				continue
			}
			now := w.about(best.Tree)
			if now.tree == s.plan.Base || now.gap.Integrity() || best.Score != nil && now.veto {
				t.Fatalf("retained %+v", now)
			}
			if before != nil && slices.Compare([]int{-now.broke, now.fixed}, []int{-before.broke, before.fixed}) < 0 {
				t.Fatalf("%+v replaced %+v", now, *before)
			}
			before = &now
		}
	})
}
