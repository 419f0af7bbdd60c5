package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"loopproof/internal/loop"
	"loopproof/internal/proof"
)

// Plan says what a run will do, before anything is spent. Billing is a
// sentence about who pays for the builder.
func (p *Page) Plan(plan loop.Plan, billing string) {
	p.project(plan, false)
	p.terms(plan, billing)
}

func (p *Page) project(plan loop.Plan, promoted bool) {
	p.Field("run", "%s", plan.RunID)
	p.Field("task", "%s", taskWords(plan))
	switch {
	case plan.InPlace():
		p.Field("project", "%s, edited in place", plan.Project)
	case promoted:
		p.Field("project", "%s", plan.Project)
	default:
		p.Field("project", "%s, unchanged until you promote", plan.Project)
	}
}

func (p *Page) terms(plan loop.Plan, billing string) {
	label := "checks"
	for _, c := range plan.Policy.Checks {
		why := ""
		if c.Why != "" {
			why = "(" + c.Why + ")"
		}
		p.Field(label, "%s: %s  %s", c.Name, c.Command, faint(why))
		if !plan.InPlace() && namesFolder(c.Command, plan.Project) {
			p.Field("", "%s that path is your project, which holds none of the builder's changes; use a relative one for what is checked", wary("warning:"))
		}
		label = ""
	}
	p.reviewPlan(plan)
	if plan.Score != nil {
		p.Field("score", "%s", scoringWords(plan.Score))
	}
	for _, list := range []struct {
		name  string
		items []string
	}{{"protect", plan.Protected}, {"pinned", plan.Pinned}, {"may edit", plan.Policy.AllowTestChanges}, {"tolerate", plan.Policy.Tolerate}} {
		if len(list.items) > 0 {
			p.Field(list.name, "%s", strings.Join(list.items, ", "))
		}
	}
	p.Field("builder", "%s", builderWords(plan.Builder))
	if billing != "" {
		p.Field("billing", "%s", billing)
	}
	if plan.Policy.Sandboxed() {
		p.Field("sandbox", "%s", sandboxWords(plan.Policy))
	}
	p.Field("limits", "%s", limitWords(plan))
	p.Field("spending", "%s", spendingWords(plan))
}

// namesFolder reports whether a command spells out the folder, or a path under it.
func namesFolder(command, folder string) bool {
	named, _ := regexp.MatchString(`(^|[^\w.-])`+regexp.QuoteMeta(folder)+`($|[^\w.-])`, command)
	return named
}

func taskWords(plan loop.Plan) string {
	switch {
	case plan.Task != "":
		return shorten(plan.Task, 200)
	case plan.Score != nil:
		return "reach the target score"
	}
	return "make the checks pass"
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
		p.Line("%s   %s", head, "under way, or cut off")
	case a.Waiting():
		message, _, _ := strings.Cut(a.Built.Message, "\n")
		p.Line("%s   %s; it goes on at %s", head, wary(message), a.Built.RetryAt.Local().Format(time.TimeOnly))
	case v == nil:
		message, _, _ := strings.Cut(cmp.Or(a.Built.Message, "not judged"), "\n")
		p.Line("%s   %s   %s", head, bad(message), tail)
	case !v.Intact():
		g := v.Gaps[slices.IndexFunc(v.Gaps, func(g proof.Gap) bool { return g.Code.Integrity() })]
		p.Line("%s   %s %s%s   %s", head, bad("rejected:"), firstSentence(g.Message), putBackWords(a), tail)
	default:
		facts := []string{proof.Plural(len(v.Changes), "file"), checksWords(*v, s.Baseline), scoreWords(a.Score), tail}
		p.lineOrTwo(head, strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), "   "), standing(*v))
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
