package loop

import (
	"slices"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// OldFailuresDecided is the owner's answer, before the first attempt, about the
// tests that are red on the base.
type OldFailuresDecided struct {
	// Mend makes them part of the task. Otherwise Tolerated lets them stay red.
	Mend      bool            `json:"mend,omitempty"`
	Tolerated []proof.Consent `json:"tolerated,omitempty"`
}

func (e OldFailuresDecided) apply(s *State, _ time.Time) error {
	s.OldFailures = e
	return nil
}

// OnlyOldFailures reports whether a verdict would hold, but for tests that were
// red before the work began.
func OnlyOldFailures(v *proof.Verdict) bool {
	return v != nil && len(v.Gaps) > 0 && !slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool { return g.Code != proof.OldFailureWaits })
}

// completeButForOld finds the latest attempt that did the task and left only old failures.
func completeButForOld(attempts []Attempt) *Attempt {
	for i := range slices.Backward(attempts) {
		if OnlyOldFailures(attempts[i].Verdict) {
			return &attempts[i]
		}
	}
	return nil
}

// haltOnOldFailures ends a run whose task is done. The builder gets one more
// attempt at the old failures, if the limits allow it. Whatever that attempt
// breaks, the run halts on the work that was complete.
func (s *State) haltOnOldFailures(last *Attempt) *Halted {
	complete := completeButForOld(s.Attempts)
	if complete == nil || last.Verdict.Holds() {
		return nil
	}
	hadItsAttempt := completeButForOld(s.Attempts[:last.N-1]) != nil
	if !hadItsAttempt && s.lastAttempt(last) == nil && s.Exhausted() == nil && s.overspent() == nil {
		return nil
	}
	g := complete.Verdict.Gaps[0]
	return &Halted{Reason: halt.HumanRequired, Cause: string(g.Code), Candidate: complete.Tree, Message: "the task is done, but " + g.Message +
		"\nTo let that pass without a question next time, give --tolerate NAME or --tolerate-old."}
}
