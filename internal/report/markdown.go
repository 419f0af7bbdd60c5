package report

import (
	"fmt"
	"strings"

	"loopproof/internal/core/proof"
)

// A document is Markdown for a pull request. Its methods take plain text, and
// keep it so.
type document struct{ strings.Builder }

func (d *document) paragraph(label, text string) {
	if text != "" {
		fmt.Fprintf(d, "\n**%s** %s\n", label, inert(text))
	}
}

// list opens each item with a word of ours, so that no text starts a line.
func (d *document) list(title string, items []badge) {
	var lines []string
	for _, item := range items {
		lines = append(lines, "**"+inert(item.Text)+"** "+inert(item.Detail))
	}
	d.section(title, lines)
}

func labelled(label string, lines []string) (items []badge) {
	for _, line := range lines {
		items = append(items, badge{Text: label, Detail: line})
	}
	return items
}

func (d *document) table(head []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(d, "\n| %s |\n%s|\n", strings.Join(head, " | "), strings.Repeat("|---", len(head)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(d, "| %s ", inert(cell))
		}
		d.WriteString("|\n")
	}
}

// Markdown renders a verdict for a job summary or a pull request.
func Markdown(v proof.Verdict) string {
	var d document
	status := string(v.Status)
	if v.NeedsApproval() {
		status += ", needs the owner's approval"
	}
	fmt.Fprintf(&d, "## loopproof: %s\n", status)
	d.verdict(v)
	return d.String()
}

func (d *document) verdict(v proof.Verdict) {
	fmt.Fprintf(d, "\nTree `%s`", v.Tree.Short())
	if v.Base != "" {
		fmt.Fprintf(d, ", %s changed from base `%s`", proof.Plural(len(v.Changes), "file"), v.Base.Short())
	}
	d.WriteString(".\n")
	var checks [][]string
	for _, c := range v.Checks {
		checks = append(checks, []string{c.Name, c.Command, string(c.Outcome), checkResult(c)})
	}
	d.table([]string{"Check", "Command", "Outcome", "Result"}, checks)
	var criteria, gaps, exceptions, notes []string
	for _, c := range v.Criteria {
		criteria = append(criteria, fmt.Sprintf("**%s**: %s (%s)", c.Status, inert(c.Text), inert(backing(c))))
	}
	for _, g := range v.Gaps[:min(len(v.Gaps), roomForGaps)] {
		gaps = append(gaps, fmt.Sprintf("`%s`: %s%s", g.Code, inert(g.Message), fenced(g.Output)))
	}
	if more := len(v.Gaps) - len(gaps); more > 0 {
		gaps = append(gaps, fmt.Sprintf("and %d more", more))
	}
	for _, e := range v.Exceptions {
		exceptions = append(exceptions, inert(e.Message))
	}
	for _, note := range append(how(v), v.Remarks()...) {
		notes = append(notes, inert(note))
	}
	d.section("Criteria", criteria)
	d.section("Not proven", gaps)
	d.section("Exceptions", exceptions)
	d.section("Notes", notes)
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

// inert keeps someone else's text from becoming markup, a link or a mention.
func inert(text string) string { return markup.Replace(Clean(text)) }

// fenced quotes output inside a list item, in a fence that it cannot close.
func fenced(output string) string {
	output = strings.TrimSpace(CleanLines(output))
	if output == "" {
		return ""
	}
	fence := "```"
	for strings.Contains(output, fence) {
		fence += "`"
	}
	return strings.ReplaceAll("\n"+fence+"\n"+output+"\n"+fence, "\n", "\n  ")
}
