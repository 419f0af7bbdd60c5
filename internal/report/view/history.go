package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/sys/halt"
)

// maxRuns is how many of a scope's latest runs are listed.
const maxRuns = 200

// A History is the view of some scopes' runs, and of what was decided about them.
type History struct {
	Header
	Data   *history.History // for JSON
	Scopes []Scope
	Empty  string // what to say if there is no run
}

// A Scope is one scope's history. Each list has the latest first.
type Scope struct {
	Header
	Totals                string // the figures, as a sentence
	Chart                 *Chart
	Columns               []string // the headings of each run's Cells
	Runs                  []RunRow
	Earlier               int // the runs that are not listed
	EarlierNote           string
	Decisions, Promotions []Badge
}

// A RunRow is one run of a history. Score and Tests are empty if it has none.
type RunRow struct {
	N, Attempts                             int
	ID, Task, Date, Candidate, Rubric       string
	Outcome                                 Badge
	Halt, Checks, Score, Tests, Calls, Cost string
	Decision                                string // "accepted", "promoted", or both
	Cautions                                []string
	Issues                                  []Issue
	Picture                                 *Picture
	// For a table, Cells are the row and Remarks go beside or below it. Summary
	// stands in for the later cells where there is no room for columns.
	Cells, Remarks []string
	Summary        string
}

// HistoryOf derives the view of a history.
func HistoryOf(h *history.History) *History {
	out := &History{Header: Header{Kind: "History", Name: strings.Join(h.Scopes, ", "), Warnings: historyWarnings(h)}, Data: h}
	if len(h.Runs) == 0 {
		out.Empty = "There is no run yet. Start one with `loopproof run`, or name a scope with --scope."
	}
	for _, name := range h.Scopes {
		if runs := slices.DeleteFunc(slices.Clone(h.Runs), func(r history.Run) bool { return r.Scope != name }); len(runs) > 0 {
			out.Scopes = append(out.Scopes, scopeOf(h, name, runs))
		}
	}
	return out
}

func scopeOf(h *history.History, name string, runs []history.Run) Scope {
	skipped := max(0, len(runs)-maxRuns)
	s := Scope{
		Header: scopeHeader(name, runs), Chart: runChart(runs, runs[len(runs)-1].RunID), Earlier: skipped + h.Earlier,
		Columns: []string{"Run", "Started (UTC)", "Halt", "Candidate", "Checks", "Score", "Calls", "Cost", "Decision"},
	}
	if s.Earlier > 0 {
		s.EarlierNote = proof.Plural(s.Earlier, "earlier run") + " not listed; --json without --limit lists them all."
	}
	for _, f := range s.Figures {
		s.Totals = JoinPresent(" ", s.Totals, withNote(f.Label+": "+f.Value, f.Note)+".")
	}
	for i, run := range slices.Backward(runs[skipped:]) {
		s.Runs = append(s.Runs, rowOf(skipped+i+1, run))
	}
	for _, d := range slices.Backward(h.Decisions) {
		if d.Scope == name {
			s.Decisions = append(s.Decisions, Badge{Warning, "Accepted", "run " + d.RunID + ": " + decisionWords(d.Decision)})
		}
	}
	for _, p := range slices.Backward(h.Promotions) {
		if b := promotionBadge(p); p.Scope == name {
			s.Promotions = append(s.Promotions, Badge{b.Level, b.Text, "run " + p.RunID + ": " + b.Detail})
		}
	}
	latest := s.Runs[0].Outcome
	s.States = []Badge{
		{latest.Level, "Latest run: " + strings.ToLower(latest.Text), ""},
		badgeIf(len(s.Decisions) > 0, Badge{Warning, proof.Plural(len(s.Decisions), "decision"), ""}, "No decision"),
		badgeIf(len(s.Promotions) > 0, cmp.Or(s.Promotions...), "Not promoted"),
	}
	return s
}

func scopeHeader(scope string, runs []history.Run) Header {
	latest := runs[len(runs)-1]
	m := Header{Kind: "History", Name: scope, Title: scope, Level: outcomeBadge(latest).Level}
	var spent budget.Total
	var best *history.Run
	converged, calls, callsKnown := 0, 0, true
	for i, run := range runs {
		if !run.IsPlan {
			if spent = spent.Add(budget.Usage{Money: &run.Money}); !run.MonetaryKnown {
				spent.UnknownMoney++
			}
		}
		calls, callsKnown = calls+*cmp.Or(run.ReservedCalls, new(0)), callsKnown && run.ReservedCalls != nil
		if outcomeBadge(run).Level == Good {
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
		m.Figures = append(m.Figures, Field{"Best comparable score", shortScore(*best.Score, latest.Target), note})
	}
	reserved := fmt.Sprint(calls)
	if !callsKnown {
		reserved = "at least " + reserved
	}
	m.Figures = append(m.Figures, Field{Label: "Runs converged", Value: fmt.Sprintf("%d of %d", converged, len(runs))},
		Field{Label: "Calls reserved", Value: reserved}, Field{Label: "Cost", Value: spent.Cost()})
	return m
}

func outcomeBadge(run history.Run) Badge {
	switch {
	case run.Damaged:
		return Badge{Level: Bad, Text: "Record damaged"}
	case run.HaltReason == "":
		return Badge{Level: Warning, Text: "Not finished"}
	case run.HaltReason == halt.Success:
		return Badge{Level: Good, Text: "Converged"}
	case run.HaltReason == halt.HumanRequired || run.Accepted:
		return Badge{Warning, "Not converged", string(run.HaltReason)}
	}
	return Badge{Bad, "Not converged", string(run.HaltReason)}
}

func rowOf(n int, run history.Run) RunRow {
	row := RunRow{
		N: n, Attempts: run.Attempts, ID: run.RunID, Task: run.Task, Date: When(run.Began), Candidate: run.Candidate.Short(), Rubric: run.RubricHash,
		Outcome: outcomeBadge(run), Checks: "not judged", Calls: "unknown", Cost: run.Spent.Cost(),
		Issues: issuesOf(run.Issues), Picture: thumbnail(run.Views, "run "+run.RunID),
	}
	row.Halt = cmp.Or(row.Outcome.Detail, strings.ToLower(row.Outcome.Text))
	if run.Technical != nil {
		row.Checks = outcomeOf(*run.Technical)
	}
	if run.Tests.Executed() > 0 {
		row.Tests = fmt.Sprintf("%d/%d", run.Tests.Passed, run.Tests.Executed())
	}
	score := ""
	if run.Score != nil {
		if row.Score = shortScore(*run.Score, run.Target); run.Target != nil {
			row.Score += " / " + loop.Number(*run.Target)
		}
		score = "score " + row.Score
	}
	if run.ReservedCalls != nil {
		row.Calls = fmt.Sprint(*run.ReservedCalls)
	}
	if run.IsPlan {
		row.Checks, row.Calls = "by item", "by item"
	}
	if run.Accepted {
		row.Decision = "accepted"
	}
	if run.Promoted {
		row.Decision = JoinPresent(", ", row.Decision, "promoted")
	}
	if len(run.Vetoes) > 0 {
		row.Cautions = append(row.Cautions, "vetoed: "+strings.Join(run.Vetoes, "; "))
	}
	if run.NotComparable != "" {
		row.Cautions = append(row.Cautions, "the score is not comparable: "+run.NotComparable)
	}
	if len(run.MissingEvidence) > 0 {
		row.Cautions = append(row.Cautions, "missing evidence: "+Few(run.MissingEvidence))
	}
	if row.Remarks = slices.Clone(row.Cautions); len(row.Issues) > 0 {
		row.Remarks = append(row.Remarks, fmt.Sprintf("top issue of %d: %s", len(row.Issues), Shorten(row.Issues[0].Text, 120)))
	}
	row.Cells = []string{row.ID, run.Began.UTC().Format("2006-01-02 15:04"), row.Halt, row.Candidate, row.Checks, cmp.Or(row.Score, "-"), row.Calls, row.Cost, row.Decision}
	row.Summary = JoinPresent(", ", "candidate "+row.Candidate, "checks "+row.Checks, score, "calls "+row.Calls, costWords(row.Cost), row.Decision)
	return row
}

// historyWarnings adds the latest jobs that never became runs to a history's warnings.
func historyWarnings(h *history.History) []string {
	const shown = 10
	lines := slices.Clone(h.Warnings)
	earlier := max(0, len(h.Unstarted)-shown)
	if earlier > 0 {
		lines = append(lines, proof.Plural(earlier, "earlier job")+" never started; --json lists them all")
	}
	for _, j := range h.Unstarted[earlier:] {
		lines = append(lines, fmt.Sprintf("the job %s of %s halted before its run started: %s", j.RunID, When(j.At), Shorten(firstLine(j.Message), 200)))
	}
	return lines
}
