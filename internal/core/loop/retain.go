package loop

import (
	"cmp"
	"slices"

	"loopproof/internal/core/proof"
)

// compare ranks two attempts. It is positive when a is the better.
func (s *State) compare(a, b *Attempt) int {
	if s.Plan.Traits().ScoreDecides {
		return s.compareScores(a.Score, b.Score)
	}
	x, y := a.Verdict.Tally, b.Verdict.Tally
	return cmp.Or(
		cmp.Compare(y.Regressions, x.Regressions),
		cmp.Compare(x.Fixed, y.Fixed),
		s.compareScores(a.Score, b.Score),
		cmp.Compare(x.Tests.Passed, y.Tests.Passed),
	)
}

// rejected reports whether the next attempt should not build on this one.
func (s *State) rejected(a *Attempt) bool {
	switch traits := s.Plan.Traits(); {
	case !traits.DiscardsFailures:
		return a.Outscored
	case traits.ScoreDecides:
		return a.Outscored || a.Score == nil || a.Score.Value == nil
	}
	return a.Verdict == nil || !a.Verdict.Holds()
}

// eligible reports whether an attempt may be retained.
func (s *State) eligible(a *Attempt) bool {
	v := a.Verdict
	switch {
	case v == nil || s.rejected(a):
		return false
	case a.Tree == s.Plan.Reference() && s.Plan.Traits().Base == BaseIsReference:
		return false
	}
	return v.Intact() && v.Gap(proof.DependenciesChanged, listsMissing, identityLost) == nil
}

// base presents the base as an attempt, so that compare can rank it.
func (s *State) base() *Attempt {
	return &Attempt{Tree: s.Plan.Reference(), Verdict: s.Baseline, Score: s.BaseScore}
}

// Retain picks the best attempt so far, or nil. A tie goes to the later one.
// The best attempt need not be proven. If the base has a score, an unproven
// attempt that scored worse is passed over.
func Retain(s *State) *Attempt {
	var best *Attempt
	for i := range s.Attempts {
		a := &s.Attempts[i]
		if !s.eligible(a) || s.baseSetsBar() && a.Score != nil && s.compare(a, s.base()) < 0 && !a.Verdict.Holds() {
			continue
		}
		if best == nil || s.compare(a, best) >= 0 {
			best = a
		}
	}
	return best
}

// baseSetsBar reports whether the base has a score that an attempt must match.
func (s *State) baseSetsBar() bool {
	return s.BaseScore != nil && s.BaseScore.Value != nil && len(s.BaseScore.Vetoes) == 0
}

// Progressed reports whether attempt n got further than every attempt before it.
// It did if it ranks higher than all of them, has fewer gaps than all of them, or
// has fewer listed failures. Checks that give only an exit code cannot show a step
// forward, so with those it is enough that the tree is new, and ranks no lower.
func (s *State) Progressed(n int) bool {
	a := &s.Attempts[n-1]
	if a.Verdict == nil || s.Baseline == nil || !a.Verdict.Intact() {
		return false
	}
	outranks := func(earlier Attempt) bool { return s.eligible(&earlier) && s.compare(a, &earlier) < 0 }
	worse := s.compare(a, s.base()) < 0 || slices.ContainsFunc(s.Attempts[:n-1], outranks)
	// A refuted attempt had finished the task, as far as anything could tell before.
	if a.Refutation() != nil || s.fewerListed(a) || a.Verdict.Tally.Blind && s.Plan.Lists.Failures == "" && !s.seenBefore(a) && !worse {
		return true
	}
	// The base's gaps are the measure only until there is work to compare with.
	better, fewer := s.compare(a, s.base()) > 0, fewerGaps(a.Verdict, s.Baseline)
	first := true
	for i := range s.Attempts[:n-1] {
		if earlier := &s.Attempts[i]; earlier.Verdict != nil && earlier.Verdict.Intact() {
			better = (first || better) && s.compare(a, earlier) > 0
			fewer = (first || fewer) && fewerGaps(a.Verdict, earlier.Verdict)
			first = false
		}
	}
	return a.Tree != s.Plan.Reference() && (better || fewer)
}

// fewerGaps reports whether a has fewer gaps than b, and lost no test for it.
// A broken build has just one gap, but is no improvement.
func fewerGaps(a, b *proof.Verdict) bool {
	return a.Tally.Regressions <= b.Tally.Regressions && a.Tally.Fixed >= b.Tally.Fixed &&
		cmp.Or(cmp.Compare(len(a.Gaps), len(b.Gaps)), cmp.Compare(a.Tally.Failures, b.Tally.Failures)) < 0
}

func (s *State) seenBefore(a *Attempt) bool {
	return a.Tree == s.Plan.Reference() || a.Tree == a.From ||
		slices.ContainsFunc(s.Attempts[:a.N-1], func(earlier Attempt) bool { return earlier.Tree == a.Tree })
}

// Stalled counts the latest attempts in a row that made no progress. One that
// was cut short is not held against the run.
func (s *State) Stalled() int {
	stalled := 0
	for n := len(s.Attempts); n > 0 && !s.Progressed(n); n-- {
		if built := s.Attempts[n-1].Built; built != nil && built.Failure == "" {
			stalled++
		}
	}
	return stalled
}

// compareScores is positive when a is the better. Any score beats none.
func (s *State) compareScores(a, b *Scored) int {
	has := func(e *Scored) bool { return e != nil && e.Value != nil }
	switch {
	case has(a) && has(b):
		return cmp.Compare(s.Plan.Score.gain(*a.Value, *b.Value), 0)
	case has(a):
		return 1
	case has(b):
		return -1
	}
	return 0
}

// bestIsUnscored reports whether the best attempt never got as far as a score.
// Going back to it after a veto would undo the work that made the checks pass.
func (s *State) bestIsUnscored() bool {
	best := Retain(s)
	return !s.Plan.Traits().DiscardsFailures && best != nil && best.Score == nil && !s.baseSetsBar()
}
