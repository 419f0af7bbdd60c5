package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

// Baseline says what is red before the first attempt.
func (p *Page) Baseline(s *loop.State) {
	if w := s.Plan.Workflow; w != nil && !w.Baseline {
		p.Line("")
		return
	}
	v := *s.Baseline
	p.Line("\n%s   %s   %s", strong("baseline"), checksWords(v, nil), scoreWords(s.BaseScore))
	red := v.Red()
	for _, g := range red[:min(len(red), 10)] {
		p.Line("  %s %s", bad("red:"), firstSentence(g.Message))
	}
	if more := len(red) - 10; more > 0 {
		p.Line("  and %d more", more)
	}
	for _, e := range v.Exceptions {
		p.Line("  %s", e.Message)
	}
	if len(red) == 0 && len(v.Exceptions) == 0 {
		p.Line("  nothing is red")
	}
}

// Attempt gives one attempt its line.
func (p *Page) Attempt(s *loop.State, a loop.Attempt) {
	defer p.phases(s, &s.Attempts[a.N-1])
	head := strong(fmt.Sprintf("attempt %d of %d", a.N, s.Plan.Limits.MaxIterations))
	tail := span(a.Ended.Sub(a.Began)) + "   " + costWords(s.SpentOn(a.N).Cost())
	v := a.Verdict
	switch {
	case a.Built == nil:
		p.entry("%s   %s", head, "under way, or cut off")
	case a.Waiting():
		message, _, _ := strings.Cut(a.Built.Message, "\n")
		p.entry("%s   %s; it goes on at %s", head, wary(message), a.Built.RetryAt.Local().Format(time.TimeOnly))
	case v == nil:
		message, _, _ := strings.Cut(cmp.Or(a.Built.Message, "not judged"), "\n")
		p.entry("%s   %s   %s", head, bad(message), tail)
	case !v.Intact():
		p.entry("%s   %s %s%s   %s", head, bad("rejected:"), whyRejected(v), putBackWords(a), tail)
	default:
		facts := joinPresent("   ", proof.Plural(len(v.Changes), "file"), checksWords(*v, s.Baseline), scoreWords(a.Score), tail)
		p.lineOrTwo(head, facts, standing(*v))
	}
}

// lineOrTwo puts an attempt's outcome on a line of its own, if it would not fit.
func (p *Page) lineOrTwo(head styled, facts string, outcome styled) {
	if p.Width > 0 && len(head.text)+len(facts)+len(outcome.text)+6 > p.Width {
		p.Line("%s   %s\n  %s", head, facts, outcome)
	} else {
		p.Line("%s   %s   %s", head, facts, outcome)
	}
}

// whyRejected is for a verdict that is not intact.
func whyRejected(v *proof.Verdict) string {
	return firstSentence(v.Gaps[slices.IndexFunc(v.Gaps, func(g proof.Gap) bool { return g.Code.Integrity() })].Message)
}

func costWords(cost string) string {
	if cost == "unknown" {
		return "cost unknown"
	}
	return cost
}

func putBackWords(a loop.Attempt) string {
	switch len(a.Verdict.PutBack()) {
	case 0:
		return ""
	case 1:
		return "; that file goes back"
	}
	return "; those files go back"
}

func standing(v proof.Verdict) styled {
	switch {
	case v.Status == proof.Proven:
		return good(string(v.Status))
	case v.Holds():
		return wary(string(v.Status))
	}
	words := "refused: " + shorten(firstSentence(v.Gaps[0].Message), 90)
	if more := len(v.Gaps) - 1; more > 0 {
		words += fmt.Sprintf(" (+%d)", more)
	}
	return bad(words)
}

// checksWords sums up the checks: "tests 41/42 (+2)   lint ok".
func checksWords(v proof.Verdict, base *proof.Verdict) string {
	var words []string
	if n := v.Tally.Tests; n.Executed() > 0 {
		text := fmt.Sprintf("tests %d/%d", n.Passed, n.Executed())
		if base != nil && n.Passed != base.Tally.Tests.Passed {
			text += fmt.Sprintf(" (%+d)", n.Passed-base.Tally.Tests.Passed)
		}
		words = append(words, text)
	}
	for _, c := range v.Checks {
		switch {
		case c.Tests != nil && (c.Outcome == proof.Passed || c.Tests.Failed > 0):
		case c.Outcome != proof.Passed:
			words = append(words, c.Name+" "+string(c.Outcome))
		case len(v.Checks) <= 4:
			words = append(words, c.Name+" ok")
		}
	}
	return cmp.Or(strings.Join(words, "   "), "checks ok")
}

// Calibration gives one sample its line.
func (p *Page) Calibration(c loop.Calibrated) {
	outcome := good("as expected")
	if !c.Hit() {
		outcome = bad(fmt.Sprintf("expected %s to %s", loop.Number(c.Sample.Min), loop.Number(c.Sample.Max)))
	}
	p.Line("%s   %s scored %s   %s", strong("calibration"), c.Sample.File.Name, loop.Number(c.Value), outcome)
}

// phases shows how each phase of an attempt ended, where there are more than
// the builder and the checks.
func (p *Page) phases(s *loop.State, a *loop.Attempt) {
	if plan := s.Plan; plan.Readiness == nil && plan.Captures == nil && plan.Critic == nil || a.Built == nil || a.Waiting() {
		return
	}
	var words []string
	for _, phase := range phasesOf(s, a) {
		words = append(words, phase.Name+" "+string(phase.Outcome))
	}
	p.Line("  %s", faint(strings.Join(words, ", ")))
}

// scoreWords gives "score 8.1", or nothing for work that has none.
func scoreWords(e *loop.Scored) string {
	if e == nil || e.Value == nil {
		return ""
	}
	return "score " + loop.Number(*e.Value)
}
