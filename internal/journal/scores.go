package journal

import (
	"slices"

	"loopproof/internal/loop"
	"loopproof/internal/proof"
)

// Target is the score that the run recorded as its gate, or nil.
func (r *Run) Target() *float64 {
	if r.Plan.Score == nil {
		return nil
	}
	return r.Plan.Score.Target
}

// AttemptOf is the latest attempt whose candidate is exactly this tree, and was
// judged. It is nil for the base, and for a tree that was mended or edited.
func (r *Run) AttemptOf(tree proof.TreeID) *loop.Attempt {
	for i, a := range slices.Backward(r.Attempts) {
		if a.Tree == tree && a.Verdict != nil {
			return &r.Attempts[i]
		}
	}
	return nil
}

// Scoring is the latest score that was given to exactly this tree, or nil.
func (r *Run) Scoring(tree proof.TreeID) *loop.Scored {
	for _, a := range slices.Backward(r.Attempts) {
		if a.Tree == tree && a.Score != nil {
			return a.Score
		}
	}
	if tree == r.Plan.Base {
		return r.BaseScore
	}
	return nil
}

// ScoreOf is the value of Scoring, or nil.
func (r *Run) ScoreOf(tree proof.TreeID) *float64 {
	if scored := r.Scoring(tree); scored != nil {
		return scored.Value
	}
	return nil
}
