package loop

import (
	"cmp"
	"fmt"
	"slices"

	"loopproof/internal/proof"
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
	// Settle closes a launch that has no result, because we were killed.
	Settle
	// Store snapshots the workspace as the attempt's candidate.
	Store
	// Judge runs the checks on that candidate.
	Judge
	// Halt records Step.Halt.
	Halt
)

// A Step is the next piece of work.
type Step struct {
	Action Action
	Tree   proof.TreeID
	Halt   Halted
}

// Next decides what the run does now. Whatever the reason to stop, work that
// the builder did is stored first, and the workspace is left holding the tree
// that the run halts on.
func Next(s *State, stop Stop) Step {
	last := s.Last()
	switch {
	case s.Halt != nil:
		return Step{}
	case s.Restoring != "":
		return Step{Action: Restore, Tree: s.Restoring}
	case last != nil && last.Built == nil:
		return Step{Action: Settle}
	case last != nil && last.Tree == "":
		return Step{Action: Store}
	}
	if halt := s.halt(stop); halt != nil {
		// A person's edits are not ours to undo on the way out.
		if last != nil && s.Held != halt.Candidate && s.Edited == "" {
			return Step{Action: Restore, Tree: halt.Candidate}
		}
		return Step{Action: Halt, Halt: *halt}
	}
	switch {
	case s.Baseline == nil:
		return Step{Action: Baseline}
	case last != nil && last.Verdict == nil:
		return Step{Action: Judge}
	case s.Held != s.continueFrom():
		return Step{Action: Restore, Tree: s.continueFrom()}
	}
	return Step{Action: Build}
}

// continueFrom is the tree that the next attempt starts from.
func (s *State) continueFrom() proof.TreeID {
	if last := s.Last(); last != nil {
		return cmp.Or(s.Edited, last.Mended, last.Tree)
	}
	return cmp.Or(s.Edited, s.Plan.First)
}

// halt says why the run ends here, or nil if it goes on.
func (s *State) halt(stop Stop) *Halted {
	var h *Halted
	switch last := s.Last(); {
	case last == nil:
		h = s.afterBaseline()
	case last.Built.Failure != "" && !last.Resumed:
		h = &Halted{Reason: ExecutionFailure, Cause: last.Built.Failure, Message: last.Built.Message}
	case last.Verdict != nil:
		h = s.afterVerdict(last)
	}
	if h == nil && stop != "" {
		h = &Halted{Reason: ExecutionFailure, Cause: string(stop), Message: s.StopMessage(stop)}
	}
	if h != nil && h.Candidate == "" {
		h.Candidate = s.fallback()
	}
	return h
}

// StopMessage words an outside reason to end.
func (s *State) StopMessage(stop Stop) string {
	if stop == DeadlinePassed {
		return fmt.Sprintf("the run's time limit of %s has passed", s.Plan.Limits.Timeout)
	}
	return "the run was interrupted"
}

// fallback is the tree to halt on, short of an answer: the best or, with none,
// the latest work without what it did to the checks.
func (s *State) fallback() proof.TreeID {
	if best := Retain(s); best != nil {
		return best.Tree
	}
	if last := s.Last(); last != nil {
		return cmp.Or(last.Mended, last.Tree)
	}
	return s.Plan.Base
}

// Unfit says why no builder should be launched on this base, or nil.
func (s *State) Unfit() *Halted {
	if s.Baseline == nil {
		return nil
	}
	g := s.Baseline.Gap(proof.NoChecks, proof.CheckErrored, proof.TreeUnsettled, proof.HoldoutNotRun)
	switch {
	case g == nil:
		return nil
	case g.Cause == proof.TimedOut:
		return &Halted{Reason: ExecutionFailure, Cause: CommandTimedOut, Message: g.Message}
	}
	return &Halted{Reason: WorkspaceInvalid, Cause: string(g.Code), Message: g.Message}
}

func (s *State) afterBaseline() *Halted {
	if h := s.Unfit(); h != nil {
		return h
	}
	if s.Baseline != nil && s.Baseline.Holds() && s.Plan.Builder.Exec == "" && s.Plan.First == s.Plan.Base {
		return &Halted{Reason: Success, Message: "nothing is red and there is no task, so no agent was started"}
	}
	return nil
}

func (s *State) afterVerdict(last *Attempt) *Halted {
	v := last.Verdict
	if h := s.tampered(last); h != nil {
		return h
	}
	if h := s.forOwner(last); h != nil {
		h.Candidate = last.Tree
		if v.Gap(proof.ProtectedChange, proof.PolicyChange) != nil {
			h.Candidate = last.Mended
		}
		return h
	}
	if v.Holds() {
		return &Halted{Reason: Success, Message: "every check holds", Candidate: last.Tree}
	}
	if g := v.Gap(proof.CheckFlaky); g != nil {
		return &Halted{Reason: CheckFlaky, Cause: string(g.Code), Message: g.Message}
	}
	limits := s.Plan.Limits
	if last.N >= limits.MaxIterations {
		return &Halted{Reason: MaxIterations, Message: fmt.Sprintf("the limit of %s was reached", proof.Plural(limits.MaxIterations, "attempt"))}
	}
	if limits.NoProgress == 0 || s.Stalled() < limits.NoProgress || s.Edited != "" {
		return nil
	}
	if last.Tree != last.From && last.Verdict.Intact() && s.seenBefore(last) {
		return &Halted{Reason: Oscillation, Message: "the builder is going back and forth between the same changes"}
	}
	return &Halted{Reason: NoProgress, Message: fmt.Sprintf("%s in a row got no further", proof.Plural(s.Stalled(), "attempt"))}
}

// tampered halts a builder that changes what it may not, twice running.
func (s *State) tampered(last *Attempt) *Halted {
	if last.N < 2 {
		return nil
	}
	before := s.Attempts[last.N-2].Verdict
	g := last.Verdict.Gap(proof.ProtectedChange, proof.PolicyChange)
	if g == nil || before == nil || before.Gap(proof.ProtectedChange, proof.PolicyChange) == nil {
		return nil
	}
	h := &Halted{Reason: BlockedPathModified, Cause: string(g.Code), Message: fmt.Sprintf(
		"the builder changed %s, having just been told to leave the policy and protected paths alone", g.Subject)}
	if g.Code == proof.PolicyChange {
		h.Reason = MetricIntegrity
	}
	return h
}

// forOwner halts when what is left is a person's decision: the builder has
// taken an honest way out, or has been asked once and has come back the same.
func (s *State) forOwner(last *Attempt) *Halted {
	v := last.Verdict
	if g := v.Gap(proof.Blocked); g != nil {
		return &Halted{Reason: HumanRequired, Cause: string(g.Code), Message: g.Message}
	}
	for _, e := range v.Exceptions {
		if e.Code != proof.Tolerated {
			return &Halted{Reason: HumanRequired, Cause: string(e.Code), Message: e.Message}
		}
	}
	if len(v.Gaps) == 0 {
		return nil
	}
	for _, g := range v.Gaps {
		if g.For != proof.Owner && (g.For != proof.Either || !s.askedBefore(g)) {
			return nil
		}
	}
	return &Halted{Reason: HumanRequired, Cause: string(v.Gaps[0].Code), Message: v.Gaps[0].Message}
}

// askedBefore reports whether an earlier attempt was sent back with this gap.
// A policy change has its own rule, and flakiness its own halt.
func (s *State) askedBefore(g proof.Gap) bool {
	if g.Code == proof.PolicyChange || g.Code == proof.CheckFlaky {
		return false
	}
	same := func(old proof.Gap) bool {
		if g.Code.Approvable() {
			return old.Code.Approvable() && slices.ContainsFunc(g.Files, func(f string) bool { return slices.Contains(old.Files, f) })
		}
		return old.Code == g.Code
	}
	return slices.ContainsFunc(s.Attempts[:len(s.Attempts)-1], func(a Attempt) bool {
		return a.Verdict != nil && slices.ContainsFunc(a.Verdict.Gaps, same)
	})
}
