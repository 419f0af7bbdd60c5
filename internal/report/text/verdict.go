package text

import (
	"strings"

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
		p.Line("  - %s %s", g.Message, faint("["+g.Code+"]"))
		if i < 5 {
			p.quote(g.Output, outputLines)
		}
	}
	if more > 0 {
		p.Line("  and %d more; --json lists them all", more)
	}
}

// Approval offers the command that approves what a verdict asks for.
func (p *Page) Approval(command string) {
	p.Line("\nIf that is meant, the owner can approve it: %s", strong(command))
}

// Bundle says what a verified bundle shows of its candidate.
func (p *Page) Bundle(b view.Bundle) {
	p.Fields(b.Run)
	p.Field("candidate", "%s, which %s", b.Candidate, lead(b.Convergence))
	p.Fields(b.Outcome)
	p.verdict(b.Verdict)
}

// Replayed shows one step of a replay. In a dry run, now is empty.
func (p *Page) Replayed(name, command, then, now string, differences []string, output string) {
	const shown = 10
	sign, result := good("same"), now
	switch {
	case now == "":
		sign, result = faint("-   "), "recorded: "+then
	case len(differences) > 0:
		sign = bad("DIFF")
	case now != then:
		result += "; recorded: " + then
	}
	p.Line("  %s %s: %s  %s", sign, name, strings.TrimSpace(command), faint("("+result+")"))
	differences, more := view.First(differences, shown)
	for _, difference := range differences {
		p.Line("       - %s", difference)
	}
	if more > 0 {
		p.Line("       and %d more; --json lists them all", more)
	}
	p.quote(output, shown)
}
