// Package markdown prints views for a pull request or a job summary.
package markdown

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/report/view"
)

// Verdict prints a verdict by itself.
func Verdict(v view.Verdict) string {
	var d document
	fmt.Fprintf(&d, "## loopproof: %s\n", v.Status)
	d.verdict(v)
	return d.String()
}

// Report prints a run or a turn.
func Report(r *view.Report) string {
	var d document
	fmt.Fprintf(&d, "## loopproof: %s\n", r.Title)
	d.paragraph(r.Kind, r.Name+": "+r.Summary)
	d.paragraph("Task", view.Shorten(r.Task, 1000))
	warnings, _ := view.First(r.Warnings, 10)
	for _, warning := range warnings {
		d.paragraph("Warning", warning)
	}
	if len(r.Figures) > 0 {
		labels := each(r.Figures, func(f view.Field) string { return f.Label })
		d.table(labels, [][]string{each(r.Figures, func(f view.Field) string { return f.Value + " (" + f.Note + ")" })})
	}
	if len(r.Items) > 0 {
		d.WriteString("\n### Items\n")
	}
	d.table([]string{"Item", "Outcome", view.LastWordsLabel}, each(r.Items, func(i view.Item) []string {
		return []string{i.Text, view.JoinPresent(": ", i.Outcome.Text, view.Shorten(i.Outcome.Detail, 300)), view.Shorten(i.Said, 300)}
	}))
	d.paragraph(view.LastWordsLabel, r.Said)
	if d.verdict(r.Verdict); len(r.Steps) > 0 {
		d.WriteString("\n### Timeline\n")
	}
	d.table([]string{"Step", "Outcome", "Result"}, each(r.Steps[max(0, len(r.Steps)-60):], func(s view.Step) []string {
		return []string{s.Name, view.JoinPresent(": ", s.Outcome.Text, view.Shorten(s.Outcome.Detail, 160)), s.Facts}
	}))
	files, more := view.First(each(r.Changes, func(c view.Change) string { return item(string(c.Edit), c.Path) }), 100)
	if more > 0 {
		files = append(files, item("and", fmt.Sprint(more, " more")))
	}
	if d.section("Change", files); r.Review != nil {
		var ranked []string
		issues, _ := view.First(r.Review.Issues, 20)
		for i, issue := range issues {
			ranked = append(ranked, item(fmt.Sprint(i+1, "."), view.Shorten(issue.Text, 400)+" ("+issue.Place+")"))
		}
		d.section("Ranked issues", ranked)
	}
	d.section("Receipt", slices.Concat(items("Decision", r.Decisions), items("Record", each(r.Receipt, view.Message.String))))
	return d.String()
}

// History prints a history, its latest runs first.
func History(h *view.History) string {
	var d document
	d.WriteString("## loopproof: history\n")
	for _, warning := range h.Warnings {
		d.paragraph("Warning", warning)
	}
	if h.Empty != "" {
		d.WriteString("\n" + h.Empty + "\n")
	}
	badge := func(b view.Badge) string { return item(b.Text, b.Detail) }
	for _, s := range h.Scopes {
		d.paragraph("Scope", s.Name+": "+s.Summary+" "+s.Totals)
		d.table(append(slices.Clip(s.Columns), "Remarks"), each(s.Runs, func(r view.RunRow) []string {
			return append(slices.Clip(r.Cells), strings.Join(r.Remarks, "; "))
		}))
		if s.Earlier > 0 {
			d.WriteString("\n" + s.EarlierNote + "\n")
		}
		d.section("Decisions", each(s.Decisions, badge))
		d.section("Promotions", each(s.Promotions, badge))
	}
	return d.String()
}

// A document is Markdown under construction.
type document struct{ strings.Builder }

func (d *document) verdict(v view.Verdict) {
	fmt.Fprintf(d, "\nTree `%s`", v.Tree)
	if v.Base != "" {
		fmt.Fprintf(d, ", %s changed from base `%s`", v.Changed, v.Base)
	}
	d.WriteString(".\n")
	d.table([]string{"Check", "Command", "Outcome", "Result"}, each(v.Checks, func(c view.Result) []string { return []string{c.Name, c.Command, c.Status, c.Detail} }))
	d.section("Criteria", each(v.Criteria, func(c view.Result) string {
		return fmt.Sprintf("**%s**: %s (%s)", c.Status, escape(c.Name), escape(c.Detail))
	}))
	gaps, more := view.First(each(v.Gaps, func(g view.Gap) string { return fmt.Sprintf("`%s`: %s%s", g.Code, escape(g.Message), fenced(g.Output)) }), 50)
	if more > 0 {
		gaps = append(gaps, fmt.Sprintf("and %d more", more))
	}
	d.section("Not proven", gaps)
	d.section("Exceptions", each(v.Exceptions, escape))
	d.section("Worth a look", each(v.Signs.All, escape))
	d.section("Notes", each(v.Notes, escape))
	d.section("If that is meant", each(v.InCI, escape))
}

func (d *document) paragraph(label, text string) {
	if text != "" {
		fmt.Fprintf(d, "\n**%s** %s\n", label, escape(text))
	}
}

func (d *document) table(head []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(d, "\n| %s |\n%s|\n", strings.Join(head, " | "), strings.Repeat("|---", len(head)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(d, "| %s ", escape(cell))
		}
		d.WriteString("|\n")
	}
}

// item opens with a label of ours, so that nobody else's text starts a line.
func item(label, text string) string { return "**" + escape(label) + "** " + escape(text) }

func items(label string, lines []string) []string {
	return each(lines, func(line string) string { return item(label, line) })
}

func each[T, U any](list []T, f func(T) U) (out []U) {
	for _, element := range list {
		out = append(out, f(element))
	}
	return out
}

// section takes items that are Markdown already.
func (d *document) section(title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(d, "\n### %s\n\n- %s\n", title, strings.Join(items, "\n- "))
	}
}

var markup = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`,
	"__", `\_\_`, " _", ` \_`, "@", "&#64;", "://", "&#58;//",
)

// escape keeps someone else's text from becoming markup, a link or a mention.
func escape(text string) string { return markup.Replace(view.Clean(text)) }

// fenced quotes output inside a list item, in a fence that it cannot close.
func fenced(output string) string {
	output = strings.TrimSpace(view.CleanLines(output))
	if output == "" {
		return ""
	}
	fence := "```"
	for strings.Contains(output, fence) {
		fence += "`"
	}
	return strings.ReplaceAll("\n"+fence+"\n"+output+"\n"+fence, "\n", "\n  ")
}
