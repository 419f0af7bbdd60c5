package report

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
)

const shownGaps = 20

// Headline gives the verdict in a line.
func (p *Page) Headline(v proof.Verdict) {
	switch {
	case v.Status == proof.Proven:
		p.Line("%s: every check holds on %s", good("proven"), v.Tree.Short())
	case v.Status == proof.Qualified:
		p.Line("%s: no gaps on %s, but %s", wary("qualified"), v.Tree.Short(), proof.Plural(len(v.Exceptions), "exception"))
	case v.NeedsApproval():
		p.Line("%s: %s changes the checks themselves, which needs the owner's approval", wary("unproven"), v.Tree.Short())
	default:
		p.Line("%s: %s on %s", bad("unproven"), proof.Plural(len(v.Gaps), "gap"), v.Tree.Short())
	}
}

// Verdict says what was shown and how, and what was not.
func (p *Page) Verdict(v proof.Verdict) {
	if len(v.Criteria) > 0 {
		p.heading("Criteria")
	}
	for _, c := range v.Criteria {
		p.Line("  %s %s", mark(c.Status), c.Text)
		p.Line("       %s", faint(backing(c)))
	}
	if len(v.Checks) > 0 {
		p.heading("Checks")
	}
	for _, c := range v.Checks {
		p.Line("  %s %s: %s  %s", mark(string(c.Outcome)), c.Name, c.Command, faint(checkResult(c)))
	}
	p.commands(v)
	if len(v.Gaps) > 0 {
		p.heading("Not proven")
	}
	p.gaps(v.Gaps, 12)
	if len(v.Exceptions) > 0 {
		p.heading("Exceptions")
	}
	for _, e := range v.Exceptions {
		p.Line("  - %s", e.Message)
	}
	remarks := append(how(v), v.Remarks()...)
	if len(remarks) > 0 {
		p.heading("Notes")
	}
	for _, note := range remarks {
		p.Line("  - %s", note)
	}
}

func (p *Page) gaps(gaps []proof.Gap, outputLines int) {
	for i, g := range gaps[:min(len(gaps), shownGaps)] {
		p.Line("  - %s %s", g.Message, faint("["+string(g.Code)+"]"))
		if i < 5 {
			p.quote(g.Output, outputLines)
		}
	}
	if more := len(gaps) - shownGaps; more > 0 {
		p.Line("  and %d more; --json lists them all", more)
	}
}

// commands lists the latest evidence that is no project check.
func (p *Page) commands(v proof.Verdict) {
	others := slices.DeleteFunc(slices.Clone(v.Evidence), func(e proof.JudgedEvidence) bool { return e.Key != "" })
	if len(others) > 0 {
		p.heading("Other evidence")
	}
	for _, e := range others[max(0, len(others)-10):] {
		standing := "stale"
		if e.Fresh {
			standing = "fresh"
		}
		p.Line("  %s %s: %s  %s", mark(string(e.Outcome)), e.ID, shorten(e.Command, 100), faint(standing))
	}
}

// how names the further runs behind a verdict that holds.
func how(v proof.Verdict) []string {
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

func mark(standing string) styled {
	switch standing {
	case string(proof.Passed), string(proof.Proven):
		return good("ok  ")
	case string(proof.Failed), string(proof.Unproven):
		return bad("FAIL")
	case string(proof.Errored):
		return bad("ERR ")
	}
	return wary("?   ")
}

func backing(c proof.JudgedCriterion) string {
	if c.Unverifiable != "" {
		return "unverifiable: " + c.Unverifiable
	}
	text := "cites " + strings.Join(c.Cites, ", ")
	if len(c.Evidence) > 0 && !slices.Equal(c.Evidence, c.Cites) {
		text += ", seen in " + strings.Join(c.Evidence, ", ")
	}
	if c.FailsOnBase && c.Status == string(proof.Proven) {
		text += "; fails on the base"
	}
	return text
}

func checkResult(c proof.JudgedCheck) string {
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

// Approval tells the owner how to clear gaps that only need their consent.
func (p *Page) Approval(base string) {
	if base != "" {
		base = " --base " + base
	}
	p.Line("\nIf these changes are meant, the owner can approve them: %s", strong("loopproof accept"+base+" --reason TEXT"))
}
