package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
)

// account is what a run and a turn have in common.
func (d *document) account(m masthead, v proof.Verdict, steps []stepSheet, changes []tree.Change) {
	fmt.Fprintf(d, "## loopproof: %s\n", m.Title)
	d.paragraph(m.Kind, m.Name+": "+m.Summary)
	d.paragraph("Task", shorten(m.Task, 1000))
	for _, warning := range m.Warnings[:min(len(m.Warnings), 10)] {
		d.paragraph("Warning", warning)
	}
	var labels, values []string
	for _, f := range m.Figures {
		labels, values = append(labels, f.Label), append(values, f.Value+" ("+f.Note+")")
	}
	if labels != nil {
		d.table(labels, [][]string{values})
	}
	d.verdict(v)
	var rows [][]string
	for _, s := range steps[max(0, len(steps)-roomForPoints):] {
		rows = append(rows, []string{s.Name, joinPresent(": ", s.Outcome.Text, shorten(s.Outcome.Detail, 160)), s.Facts})
	}
	if rows != nil {
		d.WriteString("\n### Timeline\n")
	}
	d.table([]string{"Step", "Outcome", "Result"}, rows)
	var files []badge
	for _, c := range changes[:min(len(changes), roomForFiles)] {
		files = append(files, badge{Text: string(home.EditOf(c)), Detail: c.Path})
	}
	if more := len(changes) - len(files); more > 0 {
		files = append(files, badge{Text: "and", Detail: fmt.Sprint(more, " more")})
	}
	d.list("Change", files)
}

// Markdown renders a run, for a pull request.
func (r *Record) Markdown() string {
	var d document
	d.account(r.masthead(), r.Verdict(), r.steps(), r.Changes)
	if review := r.review(); review != nil && review.Review != nil {
		var issues []badge
		for i, issue := range review.Issues[:min(len(review.Issues), shownGaps)] {
			issues = append(issues, badge{Text: fmt.Sprint(i+1, "."), Detail: fmt.Sprintf("%s (%s)", shorten(cmp.Or(issue.Detail, issue.ID), 400), placeOf(issue))})
		}
		d.list("Ranked issues", issues)
	}
	d.list("Receipt", slices.Concat(labelled("Owner", r.sequel()), labelled("Record", r.standing())))
	return d.String()
}

// Markdown renders a turn, for a pull request.
func (r *TurnRecord) Markdown() string {
	var d document
	d.account(r.masthead(), r.Verdict(), r.steps(), r.Changes)
	return d.String()
}

// HistoryMarkdown renders a history, its latest runs first.
func HistoryMarkdown(h *history.History) string {
	var d document
	d.WriteString("## loopproof: history\n")
	for _, warning := range cautions(h) {
		d.paragraph("Warning", warning)
	}
	if len(h.Runs) == 0 {
		d.WriteString("\n" + noRunsWords + "\n")
	}
	for _, s := range scopesOf(h) {
		d.paragraph("Scope", s.Name+": "+s.Summary+" "+s.totals())
		var rows [][]string
		for _, row := range s.Runs {
			rows = append(rows, append(row.cells(), strings.Join(row.remarks(), "; ")))
		}
		d.table(append(slices.Clip(historyColumns), "Remarks"), rows)
		if s.Unshown+h.Earlier > 0 {
			d.WriteString("\n" + unshownWords(s.Unshown+h.Earlier) + "\n")
		}
		for title, items := range s.sequel {
			d.list(title, items)
		}
	}
	return d.String()
}
