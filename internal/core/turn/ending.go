// Package turn decides how an agent's turn ends. It does no I/O and reads no
// clock: the gate gathers the facts, asks here, and records the answer.
package turn

import (
	"slices"

	"loopproof/internal/core/proof"
)

// An Ending says what became of an attempt to stop.
type Ending string

// The endings. Every one but SentBack lets the turn end.
const (
	SentBack Ending = "sent_back"
	// Held means proven or qualified.
	Held Ending = "held"
	// Unchanged means that the agent changed nothing that a check reads.
	Unchanged Ending = "unchanged"
	// Chore is work that needs no claim, such as a change of comments. It is never proven.
	Chore Ending = "chore"
	// RedAsWritten is a turn that only wrote tests, which fail.
	RedAsWritten Ending = "red_as_written"
	// ForOwner means that the agent is blocked, or can clear none of the gaps.
	ForOwner    Ending = "for_owner"
	OutOfBlocks Ending = "out_of_blocks"
	// NotJudged means that a deadline, an interrupt or a fault came first.
	NotJudged Ending = "not_judged"
)

// A Stop is one attempt to end a turn.
type Stop struct {
	Ending Ending `json:"ending"`
	// Verdict is nil if there was nothing to judge, or no way to.
	Verdict *proof.Verdict `json:"verdict,omitempty"`
	Tree    proof.TreeID   `json:"tree,omitempty"`
	// Fault says why it was not judged.
	Fault string `json:"fault,omitempty"`
	// Chore says what kind of chore it was, in a sentence or two.
	Chore string `json:"chore,omitempty"`
	// Background says whether a command of the agent's was still running, if the host knows.
	Background *bool `json:"background,omitempty"`
	// Notes name changes that were not taken for the agent's.
	Notes []string `json:"notes,omitempty"`
}

// Stops are a turn's attempts to end, oldest first.
type Stops []Stop

// Blocks counts the times that the agent was sent back.
func (all Stops) Blocks() (n int) {
	for _, s := range all {
		if s.Ending == SentBack {
			n++
		}
	}
	return n
}

// SentBackFor lists the kinds of gap that the agent was sent back for.
func (all Stops) SentBackFor() (codes []proof.Code) {
	for _, s := range all {
		if s.Ending != SentBack || s.Verdict == nil {
			continue
		}
		for _, g := range s.Verdict.Gaps {
			codes = append(codes, g.Code)
		}
	}
	return codes
}

// Settles reports whether a turn that ends so leaves nothing of its own to prove.
func (e Ending) Settles() bool { return e == Held || e == Unchanged || e == Chore }

// Last returns the latest stop. With none, its Ending is empty.
func (all Stops) Last() Stop {
	if len(all) == 0 {
		return Stop{}
	}
	return all[len(all)-1]
}

// Facts are all that a judged turn's ending depends on.
type Facts struct {
	Verdict proof.Verdict
	// Earlier holds the turn's stops before this one.
	Earlier   Stops
	MaxBlocks int
	// OnlyTests is set if the turn wrote tests, and left the source and the
	// tools' settings as they were.
	OnlyTests bool
	// Chore is set for work that needs no claim, and Unowned if none of it is known to be the agent's.
	Chore, Unowned bool
}

// Decide sends the agent back only if that could do some good.
func Decide(f Facts) Ending {
	v := f.Verdict
	testFirst := f.OnlyTests && v.Intact()
	switch {
	case v.Holds() && (f.Chore || f.Unowned):
		return Chore
	case v.Holds():
		return Held
	case f.Unowned || v.Gap(proof.Blocked) != nil || !slices.ContainsFunc(v.Gaps, f.agentCanClear):
		return ForOwner
	case testFirst && v.TestsFail():
		return RedAsWritten
	case testFirst && v.Gap(proof.CheckErrored) != nil && !slices.ContainsFunc(v.Red(), f.agentCanClear):
		return ForOwner // Tests that cannot run could back no criterion.
	case f.Earlier.Blocks() >= f.MaxBlocks:
		return OutOfBlocks
	}
	return SentBack
}

// ForPerson reports whether a gap is never put to the agent. A changed test may be just
// what was asked for, so the agent is not told to restore it.
func ForPerson(g proof.Gap) bool {
	return g.For == proof.Owner || g.Code == proof.TestChange || g.Code == proof.PolicyChange
}

// agentCanClear puts a gap that either party could clear to the agent once. If
// the agent stands by its work, the gap is the owner's.
func (f Facts) agentCanClear(g proof.Gap) bool {
	switch {
	case ForPerson(g):
		return false
	case g.For == proof.Agent:
		return true
	}
	same := func(told proof.Gap) bool { return told.Code == g.Code && told.Check == g.Check }
	return !slices.ContainsFunc(f.Earlier, func(s Stop) bool { return s.Verdict != nil && slices.ContainsFunc(s.Verdict.Gaps, same) })
}
