package loop

import (
	"cmp"
	"slices"

	"loopproof/internal/proof"
)

// compare ranks two verdicts. It is positive when a is the better.
func compare(a, b *proof.Verdict) int {
	return cmp.Or(
		cmp.Compare(b.Tally.Regressions, a.Tally.Regressions),
		cmp.Compare(a.Tally.Fixed, b.Tally.Fixed),
		cmp.Compare(a.Tally.Tests.Passed, b.Tally.Tests.Passed),
	)
}

// eligible reports whether an attempt may be retained.
func (s *State) eligible(a *Attempt) bool {
	v := a.Verdict
	return v != nil && a.Tree != s.Plan.Base && v.Intact() && v.Gap(proof.DependenciesChanged) == nil
}

// Retain picks the best attempt so far, or nil. A tie goes to the later one.
// Being the best says nothing of being good enough.
func Retain(s *State) *Attempt {
	var best *Attempt
	for i := range s.Attempts {
		if a := &s.Attempts[i]; s.eligible(a) && (best == nil || compare(a.Verdict, best.Verdict) >= 0) {
			best = a
		}
	}
	return best
}

// Progressed reports whether attempt n got further than all before it: a
// strictly better rank or fewer gaps or, where nothing can be counted, a tree
// not seen before.
func (s *State) Progressed(n int) bool {
	a := &s.Attempts[n-1]
	if a.Verdict == nil || s.Baseline == nil || !a.Verdict.Intact() {
		return false
	}
	if a.Verdict.Tally.Blind && !s.seenBefore(a) {
		return true
	}
	// The base's gaps are the measure only until there is work to compare with.
	better, fewer := compare(a.Verdict, s.Baseline) > 0, fewerGaps(a.Verdict, s.Baseline)
	first := true
	for i := range s.Attempts[:n-1] {
		if earlier := &s.Attempts[i]; earlier.Verdict != nil && earlier.Verdict.Intact() {
			better = (first || better) && compare(a.Verdict, earlier.Verdict) > 0
			fewer = (first || fewer) && fewerGaps(a.Verdict, earlier.Verdict)
			first = false
		}
	}
	return a.Tree != s.Plan.Base && (better || fewer)
}

// fewerGaps does not take a broken build, whose one gap hides all the others,
// for an improvement.
func fewerGaps(a, b *proof.Verdict) bool {
	return a.Tally.Regressions <= b.Tally.Regressions && a.Tally.Fixed >= b.Tally.Fixed &&
		cmp.Or(cmp.Compare(len(a.Gaps), len(b.Gaps)), cmp.Compare(a.Tally.Failures, b.Tally.Failures)) < 0
}

func (s *State) seenBefore(a *Attempt) bool {
	return a.Tree == s.Plan.Base || a.Tree == a.From ||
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
