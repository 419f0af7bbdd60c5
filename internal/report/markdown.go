package report

import (
	"fmt"
	"strings"

	"loopproof/internal/proof"
)

// Markdown renders a verdict for a job summary or a pull request.
func Markdown(v proof.Verdict) string {
	var b strings.Builder
	status := string(v.Status)
	if v.NeedsApproval() {
		status += ", needs the owner's approval"
	}
	fmt.Fprintf(&b, "## loopproof: %s\n\nTree `%s`", status, v.Tree.Short())
	if v.Base != "" {
		fmt.Fprintf(&b, ", %s changed from base `%s`", proof.Plural(len(v.Changes), "file"), v.Base.Short())
	}
	b.WriteString(".\n\n| Check | Command | Outcome | Result |\n|---|---|---|---|\n")
	for _, c := range v.Checks {
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", inert(c.Name), inert(c.Command), c.Outcome, inert(checkResult(c)))
	}
	var criteria, gaps, exceptions, notes []string
	for _, c := range v.Criteria {
		criteria = append(criteria, fmt.Sprintf("**%s**: %s (%s)", c.Status, inert(c.Text), inert(backing(c))))
	}
	for _, g := range v.Gaps[:min(len(v.Gaps), 50)] {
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
	section(&b, "Criteria", criteria)
	section(&b, "Not proven", gaps)
	section(&b, "Exceptions", exceptions)
	section(&b, "Notes", notes)
	return b.String()
}

func section(b *strings.Builder, title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(b, "\n### %s\n\n- %s\n", title, strings.Join(items, "\n- "))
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
