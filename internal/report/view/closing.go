package view

import (
	"fmt"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/storage/journal"
)

// A Stop is an attempt to end a turn, with what its closing needs to know.
type Stop struct {
	turn.Stop
	Request string
	// Blocks counts the times that the agent was sent back, this one included.
	Blocks, MaxBlocks int
	// Earlier is what earlier turns left for the owner.
	Earlier []journal.Unapproved
	// ApprovalCode approves what the verdict asks for.
	ApprovalCode string
	// Program is how to start loopproof in a shell.
	Program string
}

// A Closing is what there is to say at one stop of a turn. Any part may be empty.
type Closing struct {
	Headline, Advice, Request string
	Verdict                   *Verdict
	Approve                   string // the command that approves the change
	Notes                     []string
	SentBackFor               []Gap // what the agent must still do
	Program                   string
}

// ClosingOf derives the closing of a stop.
func ClosingOf(s Stop) Closing {
	c := Closing{Program: s.Program}
	switch s.Ending {
	case turn.SentBack:
		c.Headline = fmt.Sprintf("unproven so far, and sent back (%d of %d): %s", s.Blocks, s.MaxBlocks, firstProblem(*s.Verdict))
		c.SentBackFor = gapsOf(s.Verdict.Gaps)
		return c
	case turn.Unchanged:
	case turn.NotJudged:
		c.Headline, c.Advice = "unproven. This turn could not be judged: "+s.Fault, "To judge it yourself: "+s.Program+" verify"
	default:
		status, reason := stopHeadline(s.Stop, s.Blocks)
		v := s.relevant()
		c.Headline, c.Request, c.Verdict = status+" "+reason, Shorten(s.Request, 300), new(VerdictOf(v))
		if slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool { return g.Code.Approvable() }) {
			c.Approve = ApproveCommand("", s.ApprovalCode)
		}
	}
	c.Notes = slices.Clone(s.Notes)
	var waiting []string
	for _, f := range s.Earlier {
		waiting = append(waiting, f.Path)
	}
	if len(waiting) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("an earlier change to %s still needs your approval. Commit it, undo it, or run: %s accept --reason TEXT", Few(waiting), s.Program))
	}
	return c
}

// relevant is the verdict without the agent's commands that no criterion cites. An
// agent that is blocked, or only wrote tests, owes no claims and is asked no question, so those gaps go too.
func (s Stop) relevant() proof.Verdict {
	v := *s.Verdict
	v.Evidence = slices.DeleteFunc(slices.Clone(v.Evidence), func(e proof.JudgedEvidence) bool {
		return e.Key == "" && !slices.ContainsFunc(v.Criteria, func(cited proof.JudgedCriterion) bool { return slices.Contains(cited.Cites, e.ID) })
	})
	if s.Ending == turn.RedAsWritten || v.Gap(proof.Blocked) != nil {
		v.Gaps = slices.DeleteFunc(slices.Clone(v.Gaps), func(g proof.Gap) bool {
			return slices.Contains([]proof.Code{proof.CriteriaMissing, proof.EvidenceMissing, proof.OldFailureWaits}, g.Code)
		})
	}
	return v
}

// stopHeadline gives the two halves of the sentence that ends a judged turn.
func stopHeadline(s turn.Stop, blocks int) (status, reason string) {
	switch v := s.Verdict; {
	case v.Status == proof.Proven:
		return "proven.", "The criteria and the checks hold on these files."
	case v.Status == proof.Qualified:
		return "qualified.", "It holds, but for " + proof.Plural(len(v.Exceptions), "exception") + "."
	case s.Ending == turn.RedAsWritten:
		return "unproven:", "red, as written. Only tests changed, and they fail until the code follows."
	case s.Ending == turn.OutOfBlocks:
		return "unproven,", "after the agent was sent back " + proof.Plural(blocks, "time") + "."
	case v.Gap(proof.Blocked) != nil:
		return "unproven.", "The agent is blocked."
	case v.NeedsApproval():
		return "unproven.", "It " + approvalReason(*v) + ", which needs your approval."
	}
	return "unproven.", "What remains is for you to settle."
}
