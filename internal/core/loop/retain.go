package loop

import (
	"cmp"
	"slices"

	"loopproof/internal/core/proof"
)

// compare ranks two attempts. It is positive when a is the better.
func (s *State) compare(a, b *Attempt) int {
	// A workflow's check says only whether the work is finished.
	if s.Plan.Workflow != nil && s.Plan.Score != nil {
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
	switch {
	case s.Plan.Workflow == nil:
		return a.Outscored
	case s.Plan.Score != nil:
		return a.Outscored || a.Score == nil || a.Score.Value == nil
	}
	return a.Verdict == nil || !a.Verdict.Holds()
}

// eligible reports whether an attempt may be retained.
func (s *State) eligible(a *Attempt) bool {
	v := a.Verdict
	return v != nil && (a.Tree != s.Plan.Base || s.Plan.Workflow != nil) && v.Intact() &&
		v.Gap(proof.DependenciesChanged, listsMissing, identityLost) == nil && !s.rejected(a)
}

// base stands for the base, to rank it beside the attempts.
func (s *State) base() *Attempt {
	return &Attempt{Tree: s.Plan.Base, Verdict: s.Baseline, Score: s.BaseScore}
}

// Retain picks the best attempt so far, or nil. A tie goes to the later one.
// Being the best says nothing of being good enough. A base that was scored
// sets the bar, which an attempt with a score must not be under.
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

// Progressed reports whether attempt n got further than all before it: a
// strictly better rank or fewer gaps or, where nothing can be counted, a tree
// not seen before that is no worse.
func (s *State) Progressed(n int) bool {
	a := &s.Attempts[n-1]
	if a.Verdict == nil || s.Baseline == nil || !a.Verdict.Intact() {
		return false
	}
	outranks := func(earlier Attempt) bool { return s.eligible(&earlier) && s.compare(a, &earlier) < 0 }
	worse := s.compare(a, s.base()) < 0 || slices.ContainsFunc(s.Attempts[:n-1], outranks)
	if s.fewerListed(a) || a.Verdict.Tally.Blind && s.Plan.Lists.Failures == "" && !s.seenBefore(a) && !worse {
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
// Going back to it after a veto would only undo what mended its checks.
func (s *State) bestIsUnscored() bool {
	best := Retain(s)
	return s.Plan.Workflow == nil && best != nil && best.Score == nil && !s.baseSetsBar()
}
