package text

import (
	"loopproof/internal/report/view"
)

// Verdict gives a verdict's headline, then what was shown and what was not.
func (p *Page) Verdict(v view.Verdict) {
	p.Line("%s%s", lead(v.Headline), v.Headline.Rest)
	p.verdict(v)
}

func (p *Page) verdict(v view.Verdict) {
	if len(v.Criteria) > 0 {
		p.heading("Criteria")
	}
	for _, c := range v.Criteria {
		p.Line("  %s %s\n       %s", mark(c), c.Name, faint(c.Detail))
	}
	p.results("Checks", v.Checks)
	p.results("Other evidence", v.Commands)
	if len(v.Gaps) > 0 {
		p.heading("Not proven")
	}
	p.gaps(v.Gaps, 12)
	p.section("Exceptions", "  - %s", v.Exceptions)
	p.signs(v.Signs)
	p.section("Notes", "  - %s", v.Notes)
	p.section("If that is meant", "  - %s", v.InCI)
}

func (p *Page) signs(signs view.Signs) {
	shown := signs.Chief
	if p.whole {
		shown = signs.All
	}
	p.section("Worth a look", "  - %s", shown)
	if more := len(signs.All) - len(shown); more > 0 {
		p.Line("  and %d more; the report and --json list them all", more)
	}
}

func (p *Page) results(title string, results []view.Result) {
	if len(results) > 0 {
		p.heading(title)
	}
	for _, r := range results {
		p.Line("  %s %s: %s  %s", mark(r), r.Name, r.Command, faint(r.Detail))
	}
}

func mark(r view.Result) styled {
	switch {
	case r.Errored:
		return bad("ERR ")
	case r.Level == view.Good:
		return good("ok  ")
	case r.Level == view.Bad:
		return bad("FAIL")
	}
	return warn("?   ")
}

func (p *Page) gaps(gaps []view.Gap, outputLines int) {
	gaps, more := view.First(gaps, 20)
	for i, g := range gaps {
		if g.Code == "" {
			p.Line("  - %s", g.Message)
		} else {
			p.Line("  - %s %s", g.Message, faint("["+g.Code+"]"))
		}
		if i < 5 {
			p.quote(g.Output, outputLines)
		}
	}
	if more > 0 {
		p.Line("  and %d more; --json lists them all", more)
	}
}

// Approval offers the command that approves what a verdict asks for, if there is one.
func (p *Page) Approval(offer view.Message) {
	if offer.Command != "" {
		p.Line("\n%s: %s", offer.Text, unbroken(strong(offer.Command)))
	}
}

// Bundle says what a verified bundle shows of its candidate.
func (p *Page) Bundle(b view.Bundle) {
	p.Fields(b.Run)
	p.Field("candidate", "%s, which %s", b.Candidate, lead(b.Convergence))
	p.Fields(b.Outcome)
	p.verdict(b.Verdict)
}

// Replay shows how each recorded result came out again.
func (p *Page) Replay(r view.Replay) {
	p.optional("%s", r.Intro)
	for _, step := range r.Steps {
		p.comparison(step)
	}
	for _, note := range r.Notes {
		p.Line("Note: %s.", note)
	}
	p.Line("\n%s", r.Conclusion)
}

func (p *Page) comparison(c view.Comparison) {
	const shown = 10
	sign := map[view.Level]styled{view.Good: good("same"), view.Bad: bad("DIFF"), view.Neutral: faint("-   ")}[c.Level]
	p.Line("  %s %s: %s  %s", sign, c.Name, c.Command, faint("("+c.Result+")"))
	differences, more := view.First(c.Differences, shown)
	for _, difference := range differences {
		p.Line("       - %s", difference)
	}
	if more > 0 {
		p.Line("       and %d more; --json lists them all", more)
	}
	p.quote(c.Output, shown)
}
