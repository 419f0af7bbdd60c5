package view

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
)

// A Verdict is the view of a verdict, the same for a run, a turn and a change.
type Verdict struct {
	Proof             proof.Verdict // as it was judged, for JSON
	Holds             bool
	Status            string // "proven", or "unproven, needs your approval"
	Headline          Phrase
	Tree, Base        string // shortened ids; Base is empty if there is none
	Changed           string // "3 files"
	Criteria, Checks  []Result
	Commands          []Result // the latest evidence that is not from the project's checks
	Gaps              []Gap
	Exceptions, Notes []string
	Signs             Signs
	Approval          Message  // empty unless the reader is offered a command that approves it
	InCI              []string // what a reviewer can do instead, where approvals are not kept
}

// A Result is how a criterion, a check or a command came out.
type Result struct {
	Level                         Level
	Errored                       bool // it gave no result, which is not the same as failing
	Status, Name, Command, Detail string
}

// A Gap is one thing that is not proven. Output is in the tool's own words.
type Gap struct{ Code, Message, Output string }

// A Reader is who a verdict is shown to. The zero value is the person whose project it is.
type Reader struct {
	// Agent is set for any agent, and Builder as well for one inside a run, where nothing can be approved.
	Agent, Builder bool
	// CI is set for whoever reads a job's log, since a job knows of no approval.
	CI bool
	// Base and ApprovalCode are as for approveCommand.
	Base, ApprovalCode string
}

func (r Reader) approval() string {
	if r.Agent {
		return "the owner's approval"
	}
	return "your approval"
}

// VerdictOf derives the view of a verdict, for a person.
func VerdictOf(v proof.Verdict) Verdict { return VerdictFor(v, Reader{}) }

// VerdictFor derives the view of a verdict.
func VerdictFor(v proof.Verdict, reader Reader) Verdict {
	out := Verdict{
		Proof: v, Holds: v.Holds(), Status: string(v.Status), Headline: verdictHeadline(v, reader), Tree: v.Tree.Short(), Base: v.Base.Short(),
		Changed: proof.Plural(len(v.Changes), "file"), Gaps: gapsOf(v.Gaps), Notes: append(originalsNote(v), v.Remarks()...),
		Signs: signsOf(v.Strength),
	}
	if v.NeedsApproval() {
		out.Status, out.Approval = out.Status+", needs "+reader.approval(), reader.offer()
		if reader.CI {
			out.InCI = answersInCI(v)
		}
	}
	for _, c := range v.Criteria {
		out.Criteria = append(out.Criteria, resultOf(c.Status, c.Text, "", criterionDetail(c)))
	}
	for _, c := range v.Checks {
		out.Checks = append(out.Checks, resultOf(c.Outcome, c.Name, c.Command, checkDetail(c)))
	}
	others := slices.DeleteFunc(slices.Clone(v.Evidence), func(e proof.JudgedEvidence) bool { return e.Key != "" })
	for _, e := range others[max(0, len(others)-10):] {
		freshness := "stale"
		if e.Fresh {
			freshness = "fresh"
		}
		out.Commands = append(out.Commands, resultOf(e.Outcome, e.ID, Shorten(e.Command, 100), freshness))
	}
	for _, e := range v.Exceptions {
		out.Exceptions = append(out.Exceptions, e.Message)
	}
	return out
}

func resultOf[S ~string](status S, name, command, detail string) Result {
	return Result{levelOf(status), proof.Outcome(status) == proof.Errored, string(status), name, command, detail}
}

func gapsOf(gaps []proof.Gap) (list []Gap) {
	for _, g := range gaps {
		list = append(list, Gap{string(g.Code), g.Message, g.Output})
	}
	return list
}

// firstProblem says briefly what the first gap is. It is empty if there is none.
func firstProblem(v proof.Verdict) string {
	if len(v.Gaps) == 0 {
		return ""
	}
	return proof.FirstSentence(v.Gaps[0].Message)
}

func verdictHeadline(v proof.Verdict, reader Reader) Phrase {
	switch tree := v.Tree.Short(); {
	case v.Status == proof.Proven:
		return Phrase{Good, "proven", ": every check holds on " + tree}
	case v.Status == proof.Qualified:
		return Phrase{Warning, "qualified", ": no gaps on " + tree + ", but " + proof.Plural(len(v.Exceptions), "exception")}
	case v.NeedsApproval():
		return Phrase{Warning, "unproven", ": " + tree + " " + approvalReason(v) + ", which needs " + reader.approval()}
	default:
		return Phrase{Bad, "unproven", ": " + proof.Plural(len(v.Gaps), "gap") + " on " + tree}
	}
}

// originalsNote says when a verdict that holds also rests on the original check files.
func originalsNote(v proof.Verdict) []string {
	var originals []string
	for _, e := range v.Evidence {
		if e.Purpose == proof.OnOriginal && !e.Fresh {
			originals = append(originals, e.ID)
		}
	}
	if len(originals) == 0 || !v.Holds() {
		return nil
	}
	return []string{fmt.Sprintf("check files changed, so the originals judged this code as well (%s)", strings.Join(originals, ", "))}
}

func criterionDetail(c proof.JudgedCriterion) string {
	if c.Unverifiable != "" {
		return "unverifiable: " + c.Unverifiable
	}
	text := c.Grounds()
	if len(c.Evidence) > 0 && !slices.Equal(c.Evidence, c.Cites) {
		text += ", seen in " + strings.Join(c.Evidence, ", ")
	}
	if c.FailsOnBase && c.Status == string(proof.Proven) {
		text += "; fails on the base"
	}
	return text
}

func checkDetail(c proof.JudgedCheck) string {
	switch {
	case c.Evidence == "":
		return "not run on these files"
	case c.Tests == nil, c.Outcome != proof.Passed && c.Tests.Executed() == 0:
		return fmt.Sprintf("%s (%s)", c.Outcome, c.Evidence)
	case c.Outcome != proof.Passed && c.Tests.Passed == c.Tests.Executed():
		return fmt.Sprintf("%s, although %s passed (%s)", c.Outcome, proof.Plural(c.Tests.Passed, "test"), c.Evidence)
	}
	return fmt.Sprintf("%d of %s passed (%s)", c.Tests.Passed, proof.Plural(c.Tests.Executed(), "test"), c.Evidence)
}

func checksFigure(v proof.Verdict) Field {
	if n := v.Tally.Tests; n.Executed() > 0 {
		return Field{"Tests passing", fmt.Sprintf("%d of %d", n.Passed, n.Executed()), fmt.Sprintf("%d fixed, %d broken", v.Tally.Fixed, v.Tally.Regressions)}
	}
	passed := slices.DeleteFunc(slices.Clone(v.Checks), func(c proof.JudgedCheck) bool { return c.Outcome != proof.Passed })
	return Field{"Checks passing", fmt.Sprintf("%d of %d", len(passed), len(v.Checks)), "no test was counted"}
}
