package text

import (
	"strings"

	"loopproof/internal/report/view"
)

// Run is the whole account of a run.
func (p *Page) Run(r *view.Report) {
	p.whole = true
	p.warnings(r.Warnings)
	if r.Ending != nil {
		p.Fields(r.Intro)
		p.Progress(r.Progress)
		p.Ending(r)
	}
	p.section("Beyond the damage, and not to be trusted", "  %s", r.Untrusted)
	if r.Ending != nil {
		p.heading("Receipt")
		for _, decision := range r.Decisions {
			p.Line("  %s", decision)
		}
		for _, m := range r.Receipt {
			p.message("  ", m)
		}
	}
}

// Turn is the whole account of a turn.
func (p *Page) Turn(r *view.Report) {
	p.whole = true
	p.warnings(r.Warnings)
	p.Fields(r.Intro)
	p.Field("request", "%s\n", view.Shorten(r.Task, 300))
	for _, stop := range r.Progress.Attempts {
		p.step(stop)
	}
	p.Line("\n%s", strong(r.Headline))
	p.verdict(r.Verdict)
	p.change(r.Changes)
	p.Line("\n%s %s", faint("This is what was recorded then. For the files as they are now:"), unbroken(faint("loopproof status")))
}

func (p *Page) warnings(warnings []string) {
	for _, warning := range warnings {
		p.Line("%s %s", warn("warning:"), warning)
	}
}

// Progress gives each step of a run its line.
func (p *Page) Progress(progress view.Progress) {
	p.optional("\n%s", progress.Note)
	if base := progress.Baseline; base != nil {
		if p.Line(""); base.Label != "" {
			p.step(*base)
		}
	}
	for _, calibration := range progress.Calibrations {
		p.step(calibration)
	}
	for _, a := range progress.Attempts {
		switch facts := factsOf(a); {
		case !a.Judged:
			p.entry("%s   %s%s   %s", strong(a.Label), lead(a.Outcome), a.Outcome.Rest, facts)
		case p.Width > 0 && len(a.Label)+len(facts)+len(a.Outcome.Lead)+6 > p.Width:
			p.Line("%s   %s\n  %s", strong(a.Label), facts, lead(a.Outcome))
		default:
			p.step(a)
		}
		if a.Phases != "" {
			p.Line("  %s", faint(a.Phases))
		}
	}
}

func (p *Page) step(l view.Line) {
	p.Line("%s   %s   %s", strong(l.Label), factsOf(l), lead(l.Outcome))
	for _, note := range l.Notes {
		p.Line("  %s%s", lead(note), note.Rest)
	}
}

func factsOf(l view.Line) string { return view.JoinPresent("   ", l.Facts...) }

// Ending says how a run ended, what it proved, and what to do now.
func (p *Page) Ending(r *view.Report) {
	e := r.Ending
	p.Line("\n%s%s", lead(e.Halt), e.Halt.Rest)
	p.optional("%s", e.Remedy)
	if e.Totals != "" {
		p.Line("%s", faint(e.Totals))
	}
	if e.Caution != "" {
		p.Line("%s %s", warn("Note:"), e.Caution)
	}
	p.quote(e.Output, 15)
	for _, note := range e.Notes {
		p.Line("%s", note)
	}
	if p.Items(r.Items); r.Items != nil {
		p.section("Notes", "  - %s", r.Verdict.Notes)
	}
	if e.Attempted {
		p.verdict(r.Verdict)
		if e.Scores != "" {
			p.section("Score", "  %s", []string{e.Scores})
		}
		p.review(e.Review)
		if e.Dropped != "" {
			p.heading(e.Dropped)
			p.gaps(e.DroppedGaps, 6)
		}
		if e.Converged {
			p.Line("\n%s", faint("Not proven: whatever these checks do not test, and that the criteria say what you meant."))
		}
	}
	if r.Said != "" {
		p.heading(view.LastWordsLabel)
		p.quote(r.Said, 12)
	}
	if p.change(r.Changes); e.Next != nil {
		p.optional("\n%s", e.Next.Outlook)
		p.Line("")
		for _, c := range e.Next.Commands {
			p.verbatim("  %-17s %s", c.Label, strong(c.Value))
		}
	}
}

// Items gives each item of a plan its outcome, and what its builder said last.
func (p *Page) Items(items []view.Item) {
	if len(items) > 0 {
		p.heading("Items")
	}
	for _, item := range items {
		p.Line("  %2d. %s  %s", item.N, lead(view.Phrase{Level: item.Outcome.Level, Lead: item.Outcome.Text}), view.Shorten(item.Text, 120))
		p.optional("      %s", view.Shorten(item.Outcome.Detail, 300))
		if item.Said != "" {
			p.Line("      %s", faint("builder, unverified: "+view.Shorten(item.Said, 200)))
		}
	}
}

// Question shows one thing that the owner is asked to agree to.
func (p *Page) Question(g view.Gap) { p.gaps([]view.Gap{g}, 12) }

// DryRun ends a run that only made its plan and its baseline.
func (p *Page) DryRun(r *view.Report) {
	p.Items(r.Items)
	p.quote(r.Ending.Output, 15)
	p.Line("\nThis was a dry run: no builder was started, and nothing was recorded.")
}

func (p *Page) review(r *view.Review) {
	if r == nil {
		return
	}
	if p.heading("Review"); !r.Reviewed {
		p.Line("  These files are unreviewed.")
		return
	}
	p.Line("  %s", r.Summary)
	p.optional("  %s", r.Reused)
	issues, _ := view.First(r.Issues, 10)
	for i, issue := range issues {
		p.Line("  %d. %s  %s", i+1, view.Shorten(issue.Text, 200), faint("("+view.Shorten(issue.Place, 80)+")"))
	}
}

func (p *Page) change(changes []view.Change) {
	if len(changes) > 0 {
		p.heading("Change")
		p.Changes(changes)
	}
}

// Changes lists changed files.
func (p *Page) Changes(changes []view.Change) {
	changes, more := view.First(changes, 25)
	for _, c := range changes {
		p.Line("  %-8s %s", c.Edit, c.Path)
	}
	if more > 0 {
		p.Line("  and %d more", more)
	}
}

// Live is one screen of a run that has not halted.
func (p *Page) Live(r *view.Report) {
	p.Line("%s  %s", strong("run "+r.Name), faint(r.Live.Totals))
	if r.Items == nil {
		p.Line("%s", view.Shorten(r.Task, 200))
	}
	p.Items(r.Items)
	p.Progress(r.Live.Progress)
	p.Line("")
	p.quote(strings.Join(r.Live.Output, "\n"), len(r.Live.Output))
}
