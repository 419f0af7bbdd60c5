package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/loop"
	"loopproof/internal/proof"
)

// Plan says what a run will do, before anything is spent. Billing is a
// sentence about who pays for the builder.
func (p *Page) Plan(plan loop.Plan, billing string) {
	field := func(name, format string, args ...any) {
		p.Line("%s "+format, append([]any{faint(fmt.Sprintf("%-9s", name))}, args...)...)
	}
	field("run", "%s", plan.RunID)
	field("task", "%s", shorten(cmp.Or(plan.Task, "make the checks pass"), 200))
	if plan.InPlace() {
		field("project", "%s, edited in place", plan.Project)
	} else {
		field("project", "%s, unchanged until you promote", plan.Project)
	}
	label := "checks"
	for _, c := range plan.Policy.Checks {
		field(label, "%s: %s  %s", c.Name, c.Command, faint(c.Why))
		label = ""
	}
	for _, list := range []struct {
		name  string
		items []string
	}{{"protect", plan.Policy.Protect}, {"may edit", plan.Policy.AllowTestChanges}, {"tolerate", plan.Policy.Tolerate}} {
		if len(list.items) > 0 {
			field(list.name, "%s", strings.Join(list.items, ", "))
		}
	}
	field("builder", "%s", builderWords(plan.Builder))
	if billing != "" {
		field("billing", "%s", billing)
	}
	field("limits", "%s", limitWords(plan.Limits))
}

func builderWords(b loop.Builder) string {
	switch {
	case b.Exec != "":
		return shorten(b.Exec, 120)
	case b.Agent == "":
		return "none found: install an agent, or use --exec"
	}
	return b.Agent + ", " + cmp.Or(b.Model, "its default model")
}

func limitWords(l loop.Limits) string {
	words := []string{proof.Plural(l.MaxIterations, "attempt")}
	if l.NoProgress > 0 {
		words = append(words, fmt.Sprintf("%d in a row without progress", l.NoProgress))
	}
	if l.Timeout > 0 {
		words = append(words, span(l.Timeout)+" in all")
	}
	if l.CommandTimeout > 0 {
		words = append(words, span(l.CommandTimeout)+" for each command")
	}
	return strings.Join(words, "; ")
}

// Baseline says what is red before the first attempt.
func (p *Page) Baseline(v proof.Verdict) {
	p.Line("\n%s   %s", strong("baseline"), checksWords(v, nil))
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
	head := strong(fmt.Sprintf("attempt %d of %d", a.N, s.Plan.Limits.MaxIterations))
	tail := span(a.Ended.Sub(a.Began)) + "   " + costWords(a.Spent().Cost())
	v := a.Verdict
	switch {
	case a.Built == nil:
		p.Line("%s   %s", head, "under way, or cut off")
	case v == nil:
		message, _, _ := strings.Cut(cmp.Or(a.Built.Message, "not judged"), "\n")
		p.Line("%s   %s   %s", head, bad(message), tail)
	case !v.Intact():
		g := v.Gaps[slices.IndexFunc(v.Gaps, func(g proof.Gap) bool { return g.Code.Integrity() })]
		p.Line("%s   %s %s%s   %s", head, bad("rejected:"), firstSentence(g.Message), putBackWords(a), tail)
	default:
		p.Line("%s   %s   %s   %s   %s", head, proof.Plural(len(v.Changes), "file"), checksWords(*v, s.Baseline), tail, standing(*v))
	}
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
