package loop

import (
	"cmp"

	"loopproof/internal/core/proof"
)

// Action is a kind of work for the engine.
type Action int

// The actions. Done is the zero value, so that nothing launches by default.
const (
	Done Action = iota
	// Baseline judges the base.
	Baseline
	// Restore makes the workspace hold Step.Tree.
	Restore
	// Build launches the builder for a new attempt.
	Build
	// Settle closes a launch that has no result, because loopproof was killed.
	Settle
	// Store snapshots the workspace as the attempt's candidate.
	Store
	// Meter asks a builder that meters itself what the attempt cost.
	Meter
	// Judge runs the checks on that candidate.
	Judge
	// List runs the user's list commands on Step.Tree.
	List
	// Ready asks whether an attempt may start from Step.Tree.
	Ready
	// Calibrate has the critic score the next sample.
	Calibrate
	// Capture takes the pictures of Step.Tree.
	Capture
	// Seal signs the verdict on the last attempt.
	Seal
	// Score scores Step.Tree.
	Score
	// Challenge has the challenger write tests against Step.Tree.
	Challenge
	// TryChallenge runs those tests.
	TryChallenge
	// CheckProject judges Step.Tree: the proven candidate with the owner's later edits.
	CheckProject
	// Halt records Step.Halt.
	Halt
)

// A Step is the next piece of work.
type Step struct {
	Action Action
	// Iteration is the attempt that the work belongs to; 0 is the base.
	Iteration int
	Tree      proof.TreeID
	Halt      Halted
}

// Next decides what the run does now. Whatever the reason to stop, work that
// the builder did is stored first, and the workspace is left holding the tree
// that the run halts on.
func Next(s *State, stop Stop) Step {
	last, traits := s.Last(), s.Plan.Traits()
	switch {
	case s.Halt != nil:
		return Step{}
	case s.Restoring != "":
		return Step{Action: Restore, Tree: s.Restoring}
	case last != nil && last.Built == nil:
		return Step{Action: Settle}
	case last != nil && last.Tree == "":
		return Step{Action: Store}
	case last != nil && traits.MetersItself && !last.Metered:
		return Step{Action: Meter}
	}
	if halt := s.halt(stop); halt != nil {
		if last != nil && last.Sealed == nil {
			return Step{Action: Seal}
		}
		// What a person edited in the workspace is never overwritten by a halt.
		if last != nil && s.Edited == "" && s.mustRestore(halt.Candidate) {
			return Step{Action: Restore, Tree: halt.Candidate}
		}
		return s.end(*halt, stop)
	}
	switch {
	case s.Baseline == nil:
		return Step{Action: Baseline}
	case s.Plan.Lists.Integrity != "" && s.BaseListed == nil:
		return Step{Action: List, Tree: s.Plan.Reference()}
	case s.BaseAwaitsScore():
		return Step{Action: Score, Tree: s.Plan.Reference()}
	case last != nil && !last.Waiting() && !s.Complete(last) && !s.skipsJudging(last):
		return s.finish(last)
	case last != nil && !last.Waiting() && last.Sealed == nil:
		return Step{Action: Seal}
	case s.mustRestore(s.ContinueFrom()):
		return Step{Action: Restore, Tree: s.ContinueFrom()}
	case s.awaitsReadiness():
		return Step{Action: Ready, Iteration: s.Upcoming(), Tree: s.Held}
	case s.awaitsCalibration():
		return Step{Action: Calibrate}
	}
	return Step{Action: Build}
}

// finish takes an attempt through its next phase.
func (s *State) finish(a *Attempt) Step {
	switch {
	case s.Plan.Traits().JudgedInWorkspace && s.mustRestore(a.Tree):
		return Step{Action: Restore, Tree: a.Tree}
	case a.Verdict == nil:
		return Step{Action: Judge}
	case s.awaitsLists(a):
		return Step{Action: List, Iteration: a.N, Tree: a.Tree}
	case s.awaitsCaptures(a):
		return Step{Action: Capture, Iteration: a.N, Tree: a.Tree}
	case s.awaitsChallenge(a):
		return challengeStep(a)
	}
	return Step{Action: Score, Iteration: a.N, Tree: a.Tree}
}

// skipsJudging reports whether the attempt is thrown away unjudged, because its
// builder failed.
func (s *State) skipsJudging(a *Attempt) bool {
	return s.Plan.Traits().DiscardsFailures && a.Built.Failure != ""
}

// mustRestore reports whether the workspace has to be rewritten to hold a tree.
func (s *State) mustRestore(tree proof.TreeID) bool {
	return s.Held != tree && !s.Plan.Traits().NeverRestores
}

// ContinueFrom is the tree that the next attempt starts from.
func (s *State) ContinueFrom() proof.TreeID {
	switch last := s.Last(); {
	case last == nil || s.Edited != "":
		return cmp.Or(s.Edited, s.Plan.First)
	case s.rejected(last) && !s.bestIsUnscored():
		return s.WithChallenge(s.fallback())
	default:
		return s.WithChallenge(cmp.Or(last.Reverted, last.Tree))
	}
}
