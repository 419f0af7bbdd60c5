package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"loopproof/internal/sys/halt"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/home"
)

// roomForRuns is how many of a scope's latest runs a page or a table lists.
const roomForRuns = 200

// A scopeSheet is one scope's history, in words.
type scopeSheet struct {
	masthead
	Chart *chart
	// Runs are the latest first.
	Runs       []runRow
	Unshown    int
	Decisions  []badge
	Promotions []badge
}

// A runRow is one run of a history, in words.
type runRow struct {
	history.Run
	N                       int
	Outcome                 badge
	Checks, ScoreWords      string
	Calls, Cost, Date, Fate string
	Cautions                []string
	Picture                 *picture
}

func scopesOf(h *history.History) (sheets []*scopeSheet) {
	for _, scope := range h.Scopes {
		runs := slices.DeleteFunc(slices.Clone(h.Runs), func(r history.Run) bool { return r.Scope != scope })
		if len(runs) == 0 {
			continue
		}
		s := &scopeSheet{masthead: scopeMasthead(scope, runs), Chart: runChart(runs, runs[len(runs)-1].RunID), Unshown: max(0, len(runs)-roomForRuns)}
		for i, run := range slices.Backward(runs[s.Unshown:]) {
			s.Runs = append(s.Runs, rowOf(s.Unshown+i+1, run))
		}
		for _, d := range slices.Backward(h.Decisions) {
			if d.Scope == scope {
				s.Decisions = append(s.Decisions, badge{toneWary, "Accepted", "run " + d.RunID + ": " + DecisionWords(d.Decision)})
			}
		}
		for _, p := range slices.Backward(h.Promotions) {
			if b := promotionBadge(p); p.Scope == scope {
				s.Promotions = append(s.Promotions, badge{b.Tone, b.Text, "run " + p.RunID + ": " + placedWords(p)})
			}
		}
		latest := s.Runs[0].Outcome
		s.States = []badge{
			{Tone: latest.Tone, Text: "Latest run: " + strings.ToLower(latest.Text)},
			either(len(s.Decisions) > 0, badge{Tone: toneWary, Text: proof.Plural(len(s.Decisions), "decision") + " by the owner"}, "No owner's decision"),
			either(len(s.Promotions) > 0, cmp.Or(s.Promotions...), "Not promoted"),
		}
		sheets = append(sheets, s)
	}
	return sheets
}

func scopeMasthead(scope string, runs []history.Run) masthead {
	latest := runs[len(runs)-1]
	m := masthead{Kind: "History", Name: scope, Title: scope, Tone: outcomeBadge(latest).Tone}
	var spent budget.Total
	var best *history.Run
	converged, calls, callsKnown := 0, 0, true
	for i, run := range runs {
		if spent = spent.Add(budget.Usage{Money: &run.Money}); !run.MonetaryKnown {
			spent.UnknownMoney++
		}
		calls, callsKnown = calls+*cmp.Or(run.ReservedCalls, new(0)), callsKnown && run.ReservedCalls != nil
		if outcomeBadge(run).Tone == toneGood {
			converged++
		}
		if run.Comparable && len(run.Vetoes) == 0 && (best == nil || (*run.Score >= *best.Score) != run.Minimize) {
			best = &runs[i]
		}
	}
	m.Summary = fmt.Sprintf("%s since %s.", proof.Plural(len(runs), "run"), When(runs[0].Began))
	if best != nil {
		note := "in run " + best.RunID
		if latest.Target != nil {
			note = "the target is " + loop.Number(*latest.Target)
		}
		m.Figures = append(m.Figures, figure{"Best comparable score", figureOfScore(*best.Score, latest.Target), note})
	}
	reserved := fmt.Sprint(calls)
	if !callsKnown {
		reserved = "at least " + reserved
	}
	m.Figures = append(m.Figures, figure{Label: "Runs converged", Value: fmt.Sprintf("%d of %d", converged, len(runs))},
		figure{Label: "Calls reserved", Value: reserved}, figure{Label: "Cost", Value: spent.Cost()})
	return m
}

func outcomeBadge(run history.Run) badge {
	switch {
	case run.Damaged:
		return badge{Tone: toneBad, Text: "Record damaged"}
	case run.HaltReason == "":
		return badge{Tone: toneWary, Text: "Not finished"}
	case run.HaltReason == halt.Success:
		return badge{Tone: toneGood, Text: "Converged"}
	case run.HaltReason == halt.HumanRequired || run.Accepted:
		return badge{toneWary, "Not converged", string(run.HaltReason)}
	}
	return badge{toneBad, "Not converged", string(run.HaltReason)}
}

func rowOf(n int, run history.Run) runRow {
	row := runRow{Run: run, N: n, Outcome: outcomeBadge(run), Checks: "not judged", ScoreWords: "-", Calls: "unknown", Cost: run.Spent.Cost(), Date: When(run.Began)}
	if run.Technical != nil {
		row.Checks = outcomeOf(*run.Technical)
	}
	if run.Score != nil {
		if row.ScoreWords = figureOfScore(*run.Score, run.Target); run.Target != nil {
			row.ScoreWords += " / " + loop.Number(*run.Target)
		}
	}
	if run.ReservedCalls != nil {
		row.Calls = fmt.Sprint(*run.ReservedCalls)
	}
	var fate []string
	if run.Accepted {
		fate = append(fate, "accepted")
	}
	if run.Promoted {
		fate = append(fate, "promoted")
	}
	row.Fate = strings.Join(fate, ", ")
	if len(run.Vetoes) > 0 {
		row.Cautions = append(row.Cautions, "vetoed: "+strings.Join(run.Vetoes, "; "))
	}
	if run.NotComparable != "" {
		row.Cautions = append(row.Cautions, "the score is not comparable: "+run.NotComparable)
	}
	if len(run.MissingEvidence) > 0 {
		row.Cautions = append(row.Cautions, "missing evidence: "+Few(run.MissingEvidence))
	}
	return row
}

// remarks are what does not fit in a run's columns.
func (r runRow) remarks() []string {
	if len(r.Issues) == 0 {
		return r.Cautions
	}
	return append(slices.Clip(r.Cautions), fmt.Sprintf("top issue of %d: %s", len(r.Issues), shorten(cmp.Or(r.Issues[0].Detail, r.Issues[0].ID), 120)))
}

var historyColumns = []string{"Run", "Started (UTC)", "Halt", "Candidate", "Checks", "Score", "Calls", "Cost", "Owner"}

func (r runRow) halt() string { return cmp.Or(r.Outcome.Detail, strings.ToLower(r.Outcome.Text)) }

// facts are the later cells, in words.
func (r runRow) facts() string {
	score := ""
	if r.Score != nil {
		score = "score " + r.ScoreWords
	}
	return joinPresent(", ", "candidate "+r.Candidate.Short(), "checks "+r.Checks, score, "calls "+r.Calls, costWords(r.Cost), r.Fate)
}

func (r runRow) cells() []string {
	return []string{r.RunID, r.Began.UTC().Format("2006-01-02 15:04"), r.halt(), r.Candidate.Short(), r.Checks, r.ScoreWords, r.Calls, r.Cost, r.Fate}
}

func (s *scopeSheet) totals() string {
	var words []string
	for _, f := range s.Figures {
		words = append(words, strings.TrimSuffix(fmt.Sprintf("%s: %s (%s)", f.Label, f.Value, f.Note), " ()"))
	}
	return strings.Join(words, ". ") + "."
}

func unshownWords(n int) string {
	return proof.Plural(n, "earlier run") + " not listed; --json without --limit lists them all."
}

// cautions are a history's warnings, and its latest jobs that never became runs.
func cautions(h *history.History) []string {
	const shown = 10
	lines := slices.Clone(h.Warnings)
	earlier := max(0, len(h.Unstarted)-shown)
	if earlier > 0 {
		lines = append(lines, proof.Plural(earlier, "earlier job")+" never started; --json lists them all")
	}
	for _, j := range h.Unstarted[earlier:] {
		why, _, _ := strings.Cut(j.Message, "\n")
		lines = append(lines, fmt.Sprintf("the job %s of %s halted before its run started: %s", j.RunID, When(j.At), shorten(why, 200)))
	}
	return lines
}

const noRunsWords = "There is no run yet. Start one with `loopproof run`, or name a scope with --scope."

// History shows each scope's runs, oldest first, and what was made of them.
func (p *Page) History(h *history.History) {
	for _, warning := range cautions(h) {
		p.Line("%s %s", wary("warning:"), warning)
	}
	if len(h.Runs) == 0 {
		p.Line("%s", noRunsWords)
	}
	for i, s := range scopesOf(h) {
		if i > 0 {
			p.Line("")
		}
		p.Line("%s  %s\n%s\n", strong(s.Name), s.Summary, s.totals())
		p.runTable(s.Runs)
		if s.Unshown+h.Earlier > 0 {
			p.Line("%s", faint(unshownWords(s.Unshown+h.Earlier)))
		}
		for title, items := range s.sequel {
			p.heading(title)
			for _, item := range slices.Backward(items) {
				p.Line("  %s", item.Detail)
			}
		}
	}
}

// sequel yields the lists that follow the runs, where they have anything.
func (s *scopeSheet) sequel(yield func(string, []badge) bool) {
	if len(s.Decisions) > 0 && !yield("Decisions", s.Decisions) {
		return
	}
	if len(s.Promotions) > 0 {
		yield("Promotions", s.Promotions)
	}
}

// runTable lists the runs oldest first: in columns or, where those would not fit,
// with each one's cells named.
func (p *Page) runTable(rows []runRow) {
	widths := make([]int, len(historyColumns))
	for i, name := range historyColumns {
		widths[i] = len(name)
	}
	for _, row := range rows {
		for i, cell := range row.cells() {
			widths[i] = max(widths[i], len([]rune(cell)))
		}
	}
	aligned := func(cells []string) (line string) {
		for i, cell := range cells {
			line += fmt.Sprintf("%-*s  ", widths[i], cell)
		}
		return line
	}
	header := aligned(historyColumns)
	fits := p.Width == 0 || len(header) <= p.Width
	if fits {
		p.verbatim("%s", faint(strings.TrimSpace(header)))
	}
	for _, row := range slices.Backward(rows) {
		if fits {
			p.verbatim("%s", aligned(row.cells()))
		} else {
			p.Line("%s  %s  %s", strong(row.RunID), row.halt(), faint(row.Date))
			p.Line("    %s", row.facts())
		}
		for _, remark := range row.remarks() {
			p.Line("    %s", wary(remark))
		}
	}
}

// HistoryHTML writes the page of a history.
func HistoryHTML(w io.Writer, state *home.Home, h *history.History) error {
	scopes, album := scopesOf(h), newAlbum(state)
	for _, s := range scopes {
		s.Unshown += h.Earlier
		for i, row := range s.Runs {
			if len(row.Views) > 0 {
				s.Runs[i].Picture = album.thumbnail(row.Views[0], "run "+row.RunID)
			}
		}
	}
	top := masthead{Kind: "History", Name: strings.Join(h.Scopes, ", "), Warnings: cautions(h)}
	return render(w, "history.html", map[string]any{"Top": top, "Scopes": scopes, "None": noRunsWords})
}
