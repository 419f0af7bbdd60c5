package journal

import (
	"time"

	"loopproof/internal/fault"
	"loopproof/internal/loop"
	"loopproof/internal/proof"
)

// Acceptance words an owner's decision on a candidate. A level is the score
// that the owner settles for, which the candidate must have reached; without
// one, it is whatever the candidate scored.
func (r *Run) Acceptance(candidate proof.TreeID, by, reason string, level *float64) (Decision, error) {
	id := r.Plan.RunID
	d := Decision{
		RunID: id, Candidate: candidate, By: by, Reason: reason, At: time.Now(), Gaps: r.VerdictOn(candidate).Gaps,
		Score: r.ScoreOf(candidate), AcceptedScore: level, DesiredTarget: r.Target(),
	}
	switch {
	case candidate == r.Plan.Base:
		return d, fault.Invalid("nothing_to_accept", "that candidate of run %s does not differ from the base\nPick an attempt with --candidate; `loopproof report` lists them.", id)
	case level == nil:
		d.AcceptedScore = d.Score
	case d.Score == nil:
		return d, fault.Invalid("candidate_unscored", "the candidate %s of run %s has no score, so it cannot be accepted at one\nLeave out --score, or pick a scored attempt with --candidate.", candidate.Short(), id)
	case !r.Plan.Score.Reaches(*d.Score, *level):
		return d, fault.Invalid("score_not_reached", "the candidate %s of run %s scored %s, which does not reach %s\nGive --score %[3]s, or leave it out.",
			candidate.Short(), id, loop.Number(*d.Score), loop.Number(*level))
	}
	return d, nil
}
