package loop

import (
	"cmp"
	"fmt"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// halt says why the run ends here, or nil if it goes on.
func (s *State) halt(stop Stop) *Halted {
	var h *Halted
	switch last := s.Last(); {
	case s.PendingHalt != nil:
		h = new(*s.PendingHalt)
	case last == nil:
		h = cmp.Or(s.afterBaseline(), s.miscalibrated(), s.Exhausted())
	case last.Waiting(), last.Answered:
		h = s.Exhausted()
	case s.failedForGood(last) != nil && !s.judgedAnyway(last):
		h = s.failedForGood(last)
	case s.skipsJudging(last):
		h = cmp.Or(s.Exhausted(), s.lastAttempt(last))
	case last.Verdict != nil && !s.awaitsLists(last):
		h = s.afterVerdict(last)
	}
	if h == nil && stop != "" {
		h = &Halted{Reason: halt.ExecutionFailure, Cause: string(stop), Message: s.StopMessage(stop)}
	}
	if h != nil && h.Candidate == "" {
		h.Candidate = s.fallback()
	}
	// In place, a changed test stays in the project only if the owner is being asked about it.
	if h != nil && (!s.Plan.InPlace() || h.Reason == halt.HumanRequired) {
		h.Candidate = s.whole(h.Candidate)
	}
	return h
}

// whole keeps a run from halting on half of a change that lacks only approval: its
// code, with the tests put back, would leave the project red.
func (s *State) whole(tree proof.TreeID) proof.TreeID {
	for _, a := range slices.Backward(s.Attempts) {
		if v := a.Verdict; a.Reverted == tree && a.Tree != tree && tree != s.Plan.Reference() && v.NeedsApproval() && v.Gap(proof.PolicyChange) == nil {
			return a.Tree
		}
	}
	return tree
}

// SandboxUnavailable is the failure of a command that could not be confined, and so never ran.
const SandboxUnavailable = "sandbox_unavailable"

// FailedCall is the halt for a builder or a critic that did not do its work.
func FailedCall(failure, message string) Halted {
	if failure == SandboxUnavailable {
		return Halted{Reason: halt.IsolationUnsatisfiable, Cause: failure, Message: message, OwnerCanFix: true}
	}
	return Halted{Reason: halt.ExecutionFailure, Cause: failure, Message: message}
}

// StopMessage is the halt's message for an interrupt or a deadline.
func (s *State) StopMessage(stop Stop) string {
	if stop == DeadlinePassed {
		return fmt.Sprintf("the run's time limit of %s has passed", s.Plan.Limits.Timeout)
	}
	return "the run was interrupted"
}

// fallback is the tree to halt on when the run has not converged: the best
// attempt's. If there is none, it is the latest work with its changes to check
// files reverted, or the base if that work must not be built on.
func (s *State) fallback() proof.TreeID {
	last, best, traits := s.Last(), Retain(s), s.Plan.Traits()
	switch {
	case last == nil:
		return s.Plan.Reference()
	case traits.NeverRestores:
		return last.Tree
	case best != nil:
		return best.Tree
	case traits.DiscardsFailures, last.Score != nil && s.baseSetsBar(), s.lostIdentities(last) != nil:
		return s.Plan.Reference()
	}
	return cmp.Or(last.Reverted, last.Tree)
}

// UnusableBase says why no builder should be launched on this base, or nil.
func (s *State) UnusableBase() *Halted {
	if s.Baseline == nil {
		return nil
	}
	g := s.Baseline.Gap(proof.NoChecks, proof.CheckErrored, proof.TreeUnsettled, proof.HoldoutNotRun)
	switch {
	case g == nil:
		return nil
	case g.Cause == proof.TimedOut:
		return &Halted{Reason: halt.ExecutionFailure, Cause: CommandTimedOut, Message: g.Message}
	}
	return &Halted{Reason: halt.WorkspaceInvalid, Cause: string(g.Code), Message: g.Message}
}

func (s *State) afterBaseline() *Halted {
	if h := s.UnusableBase(); h != nil {
		return h
	}
	unscored := s.Plan.Captures != nil || s.Plan.Score != nil && s.BaseScore == nil
	if s.Baseline != nil && s.Baseline.Holds() && !unscored && s.Plan.Builder.Exec == "" && s.Plan.First == s.Plan.Reference() {
		if s.Baseline.Status == proof.Qualified {
			return &Halted{Reason: halt.Success, Message: "all that is red is tolerated and there is no task, so no agent was started"}
		}
		return &Halted{Reason: halt.Success, Message: "nothing is red and there is no task, so no agent was started"}
	}
	return nil
}

func (s *State) afterVerdict(last *Attempt) *Halted {
	v := last.Verdict
	if h := cmp.Or(s.measureChanged(last), s.tampered(last), s.accountingFault()); h != nil {
		return h
	}
	if !s.Complete(last) {
		return nil
	}
	if h := s.failedForGood(last); h != nil && !v.Holds() {
		return h
	}
	if h := s.haltOnOldFailures(last); h != nil {
		return h
	}
	if h := s.needsOwner(last); h != nil {
		h.Candidate = last.Tree
		if v.Gap(proof.ProtectedChange, proof.PolicyChange) != nil {
			h.Candidate = last.Reverted
		}
		return h
	}
	if h := s.inconsistentScores(last); h != nil {
		return h
	}
	if v.Holds() {
		return &Halted{Reason: halt.Success, Message: convergence(v), Candidate: last.Tree}
	}
	if g := v.Gap(proof.CheckFlaky); g != nil {
		return &Halted{Reason: halt.CheckFlaky, Cause: string(g.Code), Message: g.Message}
	}
	if OnlyOldFailures(v) {
		return s.spiked()
	}
	// An attempt may reach several limits. The most specific one is reported.
	if h := cmp.Or(s.overspent(), s.spiked(), s.capturesRefused(last), s.reviewsStalled(last), s.repeatedFailures(last)); h != nil {
		return h
	}
	return cmp.Or(s.lastAttempt(last), s.Exhausted(), s.stuck(last))
}

func convergence(v *proof.Verdict) string {
	if v.Status == proof.Qualified {
		return "the work holds, but for " + proof.Plural(len(v.Exceptions), "exception")
	}
	return "every check holds"
}

func (s *State) lastAttempt(last *Attempt) *Halted {
	if limit := s.Plan.Limits.MaxIterations; last.N >= limit {
		return &Halted{Reason: halt.MaxIterations, Message: fmt.Sprintf("the limit of %s was reached", proof.Plural(limit, "attempt"))}
	}
	return nil
}

// stuck halts a run that has stopped getting further.
func (s *State) stuck(last *Attempt) *Halted {
	limit := s.Plan.Limits.NoProgress
	switch {
	case s.Edited != "" || s.Plan.Score != nil || limit == 0 || s.Stalled() < limit:
		return nil
	case last.Tree != last.From && last.Verdict.Intact() && s.seenBefore(last):
		return &Halted{Reason: halt.Oscillation, Message: "the builder is going back and forth between the same changes"}
	}
	return &Halted{Reason: halt.NoProgress, Message: fmt.Sprintf("%s in a row got no further", proof.Plural(s.Stalled(), "attempt"))}
}

// measureChanged halts at once if the attempt changed a pinned file, or lost
// an identity that --integrity-cmd listed on the base.
func (s *State) measureChanged(last *Attempt) *Halted {
	for _, g := range last.Verdict.Gaps {
		switch {
		case g.Code == identityLost:
			return &Halted{Reason: halt.MetricIntegrity, Cause: string(g.Code), Message: g.Message}
		case g.Code == proof.ProtectedChange && slices.Contains(s.Plan.Pinned, g.Subject):
			return new(MeasureChanged(g.Subject))
		}
	}
	return nil
}

// MeasureChanged is the halt for a changed file that defines the measure.
func MeasureChanged(name string) Halted {
	return Halted{Reason: halt.MetricIntegrity, Cause: "measure_changed", Message: name + " defines how the work is measured, and it changed during the run\n" +
		"No score counts after that. If the change is wanted, make it in the project, and start a new run."}
}

// tampered halts a builder that changed the policy or a protected path in two
// attempts in a row.
func (s *State) tampered(last *Attempt) *Halted {
	if last.N < 2 {
		return nil
	}
	before := s.Attempts[last.N-2].Verdict
	g := last.Verdict.Gap(proof.ProtectedChange, proof.PolicyChange)
	if g == nil || before == nil || before.Gap(proof.ProtectedChange, proof.PolicyChange) == nil {
		return nil
	}
	h := &Halted{Reason: halt.BlockedPathModified, Cause: string(g.Code), Message: fmt.Sprintf(
		"the builder changed %s, having just been told to leave the policy and protected paths alone", g.Subject)}
	if g.Code == proof.PolicyChange {
		h.Reason = halt.MetricIntegrity
	}
	return h
}

// needsOwner halts when only a person's decision is left: the builder said that
// it is blocked, or it was sent back with a gap and left the same gap again.
func (s *State) needsOwner(last *Attempt) *Halted {
	v := last.Verdict
	if g := v.Gap(proof.Blocked); g != nil {
		return &Halted{Reason: halt.HumanRequired, Cause: string(g.Code), Message: g.Message}
	}
	// What only the owner can verify waits until the rest is green. A waived check is not among the rest.
	red := slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool {
		if slices.ContainsFunc(v.Exceptions, func(e proof.Exception) bool { return e.Code == proof.Waived && e.Subject == g.Check }) {
			return false
		}
		return g.For == proof.Agent && (g.Check != "" || g.Code == proof.CriterionUnproven) || g.Code == proof.OldFailureWaits && !s.askedBefore(g)
	})
	for _, e := range v.Exceptions {
		if e.Code.RestsOnAgent() && !red {
			return &Halted{Reason: halt.HumanRequired, Cause: string(e.Code), Message: e.Message}
		}
	}
	if s.Plan.Item != nil && alreadyDone(v) {
		return &Halted{Reason: halt.HumanRequired, Cause: string(proof.NoChange), Message: "the builder changed nothing, and claims that this is done already"}
	}
	if len(v.Gaps) == 0 || OnlyOldFailures(v) {
		return nil
	}
	for _, g := range v.Gaps {
		if g.For != proof.Owner && (g.For != proof.Either || !s.askedBefore(g)) {
			return nil
		}
	}
	first := v.Gaps[0]
	if first.Code == proof.FittedToTests {
		first.Message = first.Subject + " has code that looks fitted to the tests, and the builder stands by it"
	}
	return &Halted{Reason: halt.HumanRequired, Cause: string(first.Code), Message: first.Message}
}

// askedBefore reports whether an earlier attempt was sent back with this gap.
// A policy change has its own rule, and flakiness its own halt.
func (s *State) askedBefore(g proof.Gap) bool {
	if g.Code == proof.PolicyChange || g.Code == proof.CheckFlaky {
		return false
	}
	same := func(old proof.Gap) bool {
		if g.Code.ChangesChecks() && len(g.Files) > 0 {
			return old.Code.ChangesChecks() && slices.ContainsFunc(g.Files, func(f string) bool { return slices.Contains(old.Files, f) })
		}
		return old.Code == g.Code
	}
	return slices.ContainsFunc(s.Attempts[:len(s.Attempts)-1], func(a Attempt) bool {
		return a.Verdict != nil && slices.ContainsFunc(a.Verdict.Gaps, same)
	})
}
