package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/match"
)

// A Stop is an attempt to end a turn, with what its closing needs to know.
type Stop struct {
	turn.Stop
	// Blocks counts the times that the agent was sent back, this one included.
	Blocks, MaxBlocks int
	// Earlier is what earlier turns left for the owner.
	Earlier []journal.Unapproved
	// ApprovalCode approves what the verdict asks for, and EarlierCode what is in Earlier.
	ApprovalCode, EarlierCode string
	// Screenshot is the path of the verdict's picture.
	Screenshot string
	// Program is how to start loopproof in a shell.
	Program string
}

// A Closing is what there is to say at one stop of a turn. Any part may be empty.
type Closing struct {
	Headline string
	// Details follow the headline, a line each. Gaps are what is not proven.
	Details []string
	Gaps    []Gap
	Approve Message // what to type, to approve the change
	// Notes stand on their own, with or without a headline.
	Notes []string

	// SentBackFor is what the agent must still do. Waits is set if a changed test is for the person.
	SentBackFor []Gap
	Waits       bool
	Screenshot  string
	Program     string
}

// ClosingOf derives the closing of a stop. It is short, since `report` has the rest.
func ClosingOf(s Stop) Closing {
	c := Closing{Program: s.Program}
	switch s.Ending {
	case turn.SentBack:
		gaps := slices.DeleteFunc(slices.Clone(s.Verdict.Gaps), turn.ForPerson)
		c.Headline = fmt.Sprintf("unproven so far, and sent back (%d of %d): %s", s.Blocks, s.MaxBlocks, firstProblem(proof.Verdict{Gaps: gaps}))
		if s.Verdict.Gap(proof.CriterionUnproven) != nil {
			c.Screenshot = s.Screenshot
		}
		c.SentBackFor, c.Waits = gapsOf(gaps), s.Verdict.Gap(proof.TestChange) != nil
		return c
	case turn.Unchanged:
	case turn.NotJudged:
		c.Headline, c.Details = "unproven. This turn could not be judged: "+s.Fault, []string{"To judge it yourself: " + s.Program + " verify"}
	case turn.Chore:
		status, reason := stopHeadline(s.Stop, s.Blocks)
		c.Headline = status + " " + reason
		if len(s.Notes) > 0 {
			c.Headline, s.Notes = c.Headline+" Note: "+strings.Join(s.Notes, "; ")+".", nil
		}
	default:
		c.judged(s)
	}
	if len(s.Notes) > 0 && c.Headline != "" {
		c.Details = append(c.Details, "Note: "+strings.Join(s.Notes, "; ")+".")
	} else {
		c.Notes = slices.Clone(s.Notes)
	}
	var waiting []string
	for _, f := range s.Earlier {
		waiting = append(waiting, f.Path)
	}
	if len(waiting) > 0 {
		note := "an earlier change to " + Few(waiting) + " still needs your approval."
		if s.EarlierCode != "" {
			note += " Commit it, undo it, or type: " + approveCommand("", s.EarlierCode)
		}
		c.Notes = append(c.Notes, note)
	}
	return c
}

func (c *Closing) judged(s Stop) {
	status, reason := stopHeadline(s.Stop, s.Blocks)
	v := s.relevant()
	c.Headline = status + " " + reason
	if v.Holds() {
		criteria, more := First(v.Criteria, 5)
		for _, criterion := range criteria {
			if criterion.Unverifiable == "" {
				c.Details = append(c.Details, criterionLine(criterion))
			}
		}
		if more > 0 {
			c.Details = append(c.Details, fmt.Sprintf("And %d more; `%s report` lists them.", more, s.Program))
		}
	}
	for _, g := range v.Gaps {
		c.Gaps = append(c.Gaps, gapForPerson(g))
	}
	if c.Gaps = slices.Compact(c.Gaps); v.NeedsApproval() && len(c.Gaps) == 1 && c.Gaps[0].Output == "" {
		c.Headline, c.Gaps = c.Headline+" "+asSentence(c.Gaps[0].Message), nil
	}
	for _, e := range v.Exceptions {
		if e.Code != proof.UntestedChange {
			c.Details = append(c.Details, Sentence(e.Message)+".")
		}
	}
	if slices.ContainsFunc(v.Exceptions, func(e proof.Exception) bool { return e.Code == proof.UntestedCode }) {
		v.Strength.Signs = slices.DeleteFunc(slices.Clone(v.Strength.Signs), func(s proof.Sign) bool { return s.Kind == proof.Stub }) // That exception names them.
	}
	if signs := signsOf(v.Strength); len(signs.Chief) > 0 {
		shown, _ := First(signs.Chief, 3)
		if more := len(signs.All) - len(shown); more > 0 {
			shown = append(slices.Clip(shown), fmt.Sprintf("and %d more in the report", more))
		}
		c.Details = append(c.Details, "Worth a look: "+strings.Join(shown, "; ")+".")
	}
	if s.Screenshot != "" {
		c.Details = append(c.Details, "Screenshot: "+s.Screenshot)
	}
	if s.ApprovalCode != "" && slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool { return g.Code.Approvable() }) {
		c.Approve = Offer(approvalCondition(v), approveCommand("", s.ApprovalCode))
	}
}

// asSentence capitalises a message, unless it begins with the name of a file or a test.
func asSentence(message string) string {
	if match.HasAnyPrefix(message, "the ", "an ", "no ", "this ") {
		return Sentence(message)
	}
	return message
}

// gapForPerson leaves out of a gap the advice to an agent.
func gapForPerson(g proof.Gap) Gap {
	switch {
	case g.Question == "" && g.For == proof.Agent:
		return Gap{string(g.Code), proof.FirstSentence(g.Message), g.Output}
	case g.Question == "":
		return Gap{string(g.Code), g.Message, g.Output}
	case g.Code == proof.OldFailureWaits:
		return Gap{Message: g.Question + ".", Output: g.Output}
	}
	return Gap{Message: g.Question + "."}
}

// criterionLine says what shows a criterion that holds.
func criterionLine(c proof.JudgedCriterion) string {
	var cited []string
	if c.Visit != nil {
		cited = append(cited, "the visit to "+c.Visit.Path)
	}
	for _, ref := range c.Cites {
		switch kind, name, _ := strings.Cut(ref, ":"); kind {
		case "test":
			cited = append(cited, strconv.Quote(name))
		case "check":
			cited = append(cited, "the check "+strconv.Quote(name))
		default:
			cited = append(cited, "the agent's own "+ref)
		}
	}
	how := Few(cited) + " passed."
	switch {
	case c.Refactor:
		how = "the agent claims that this is a refactor."
	case c.FailsOnBase && len(cited) == 1:
		how = cited[0] + " failed before this change, and passes now."
	case c.FailsOnBase:
		how = Few(cited) + " pass now, and did not all pass before this change."
	}
	return Sentence(strings.TrimRight(Shorten(c.Text, 200), ".")) + ": " + how
}

// checksLine says which checks pass, as in "13 tests, types and lint pass."
func checksLine(v proof.Verdict) string {
	var names []string
	tests := 0
	for _, c := range v.Checks {
		family, _, _ := strings.Cut(c.Name, "@")
		switch {
		case c.Tests != nil && c.Kind == proof.KindTest:
			tests += c.Tests.Passed
		case c.Outcome != proof.Passed:
		case c.Kind == proof.KindTypecheck:
			names = append(names, "types")
		case family == proof.PagesCheck && c.BuiltIn():
		case c.Kind == proof.KindLint:
			names = append(names, "lint")
		default:
			names = append(names, "the "+family+" check")
		}
	}
	if names = slices.Compact(slices.Sorted(slices.Values(names))); tests > 0 {
		names = slices.Insert(names, 0, proof.Plural(tests, "test"))
	}
	switch last := len(names) - 1; {
	case last < 0:
		return "No check passed."
	case last > 0:
		return Sentence(strings.Join(names[:last], ", ") + " and " + names[last] + " pass.")
	case tests > 1 || names[0] == "types":
		return Sentence(names[0] + " pass.")
	}
	return Sentence(names[0] + " passes.")
}

// relevant is the verdict without the gaps that would mislead. An agent that is blocked,
// or only wrote tests, owes no claims, and nobody is asked about old failures then.
func (s Stop) relevant() proof.Verdict {
	v := *s.Verdict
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
	case s.Ending == turn.Chore && v == nil:
		return "qualified.", s.Chore + " No check was run."
	case s.Ending == turn.Chore:
		return "qualified.", JoinPresent(" ", s.Chore, checksLine(*v), exceptionsLine(*v))
	case v.Status == proof.Proven:
		return "proven.", checksLine(*v)
	case untested(*v) != "":
		return "qualified:", untested(*v) + "."
	case v.Status == proof.Qualified:
		return "qualified.", strings.TrimSuffix(checksLine(*v), ".") + ", with " + proof.Plural(len(v.Exceptions), "exception") + "."
	case s.Ending == turn.RedAsWritten:
		return "unproven:", "red, as written. Only tests changed, and they fail until the code follows."
	case s.Ending == turn.OutOfBlocks:
		return "unproven,", "after the agent was sent back " + proof.Plural(blocks, "time") + "."
	case v.Gap(proof.Blocked) != nil:
		return "unproven.", "The agent is blocked."
	case v.NeedsApproval():
		return "unproven", "until you approve " + toApprove(*v) + "."
	}
	return "unproven.", "What remains is for you to settle."
}

// untested is the exception that nothing tests the change, or "".
func untested(v proof.Verdict) string {
	for _, e := range v.Exceptions {
		if e.Code == proof.UntestedChange && v.Holds() {
			return e.Message
		}
	}
	return ""
}

func exceptionsLine(v proof.Verdict) string {
	var said []string
	for _, e := range v.Exceptions {
		said = append(said, Sentence(e.Message)+".")
	}
	return strings.Join(said, " ")
}
