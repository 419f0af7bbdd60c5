package report

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/storage/journal"
)

// SentBackHeading opens every block. Some hosts hand a block back to us as a
// prompt, and this is how we know it.
const SentBackHeading = "loopproof: this turn cannot end yet."

// A Closing is what there is to say at one stop of a turn.
type Closing struct {
	turn.Stop
	Request string
	// Blocks counts the times that the agent was sent back, this one included.
	Blocks, MaxBlocks int
	// Earlier is what earlier turns left for the owner.
	Earlier []journal.Unapproved
	// Program is how to start loopproof in a shell.
	Program string
}

// ForAgent is the prompt that sends the agent back.
func (c Closing) ForAgent() string {
	var p Page
	p.Line("%s", SentBackHeading)
	p.gaps(c.Verdict.Gaps, 20)
	p.Line("Then finish again: the checks are run for you. If something cannot be checked here, say `%s claim TEXT --unverifiable REASON`; "+
		"if you cannot go on, `%s blocked REASON`.", c.Program, c.Program)
	return p.String()
}

// ForPerson is the closing message. It is empty where there is nothing to tell.
func (c Closing) ForPerson() string {
	var p Page
	switch c.Ending {
	case turn.SentBack:
		return fmt.Sprintf("loopproof: unproven so far, and sent back (%d of %d): %s", c.Blocks, c.MaxBlocks, Clean(firstSentence(c.Verdict.Gaps[0].Message)))
	case turn.Unchanged:
	case turn.NotJudged:
		p.Line("loopproof: unproven. This turn could not be judged: %s", c.Fault)
		p.Line("To judge it yourself: %s verify", c.Program)
	default:
		c.judged(&p)
	}
	for _, note := range c.Notes {
		p.Line("loopproof: %s", note)
	}
	var waiting []string
	for _, f := range c.Earlier {
		waiting = append(waiting, f.Path)
	}
	if len(waiting) > 0 {
		p.Line("loopproof: an earlier change to %s still needs your approval. Commit it, undo it, or run: %s accept --reason TEXT", Few(waiting), c.Program)
	}
	return strings.TrimSpace(p.String())
}

func (c Closing) judged(p *Page) {
	v := *c.Verdict
	// Of the agent's own commands, only those that back a criterion matter here.
	v.Evidence = slices.DeleteFunc(slices.Clone(v.Evidence), func(e proof.JudgedEvidence) bool {
		return e.Key == "" && !slices.ContainsFunc(v.Criteria, func(cited proof.JudgedCriterion) bool { return slices.Contains(cited.Cites, e.ID) })
	})
	if c.Ending == turn.RedAsWritten || v.Gap(proof.Blocked) != nil {
		v.Gaps = slices.DeleteFunc(slices.Clone(v.Gaps), func(g proof.Gap) bool { return g.Code == proof.CriteriaMissing || g.Code == proof.EvidenceMissing })
	}
	p.Line("loopproof: %s", c.headline())
	if c.Request != "" {
		p.Line("Request: %s", shorten(c.Request, 300))
	}
	p.Verdict(v)
	if slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool { return g.Code.Approvable() }) {
		p.Approval("")
	}
}

func (c Closing) headline() string {
	switch v := c.Verdict; {
	case v.Status == proof.Proven:
		return "proven. The criteria and the checks hold on these files."
	case v.Status == proof.Qualified:
		return fmt.Sprintf("qualified. It holds, but for %s.", proof.Plural(len(v.Exceptions), "exception"))
	case c.Ending == turn.RedAsWritten:
		return "unproven: red, as written. Only tests changed, and they fail until the code follows."
	case c.Ending == turn.OutOfBlocks:
		return fmt.Sprintf("unproven, after the agent was sent back %s.", proof.Plural(c.Blocks, "time"))
	case v.Gap(proof.Blocked) != nil:
		return "unproven. The agent is blocked."
	case v.NeedsApproval():
		return "unproven. It changes the checks themselves, which needs your approval."
	}
	return "unproven. What remains is for you to settle."
}
