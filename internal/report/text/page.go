// Package text prints views for a terminal, and holds the words for agents.
package text

import (
	"fmt"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/view"
)

// A Page is text for a terminal.
type Page struct {
	// Colour is set for a terminal that wants it.
	Colour bool
	// Width is the terminal's, or 0 where there is none.
	Width int
	// whole is set for a report, which leaves out no sign.
	whole bool
	text  strings.Builder
}

// styled is text of our own with its colour. Every other string that a page is
// given is cleaned, so that no agent, test or file name can steer the terminal.
type styled struct{ code, text string }

// unbroken is a command, which stays on one line so that it can be copied. Its
// spaces are tabs until the line has been wrapped; cleaned text has no other tabs.
type unbroken styled

func good(text string) styled   { return styled{"32", text} }
func bad(text string) styled    { return styled{"31", text} }
func warn(text string) styled   { return styled{"33", text} }
func strong(text string) styled { return styled{"1", text} }
func faint(text string) styled  { return styled{"2", text} }

// lead gives the opening words of a phrase the colour of its level.
func lead(p view.Phrase) styled {
	return styled{map[view.Level]string{view.Good: "32", view.Bad: "31", view.Warning: "33"}[p.Level], p.Lead}
}

// Line adds a line. One that is wider than the page is broken between words,
// and its continuation is indented two more columns if the line was indented.
func (p *Page) Line(format string, args ...any) {
	for line := range strings.SplitSeq(p.format(format, args), "\n") {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		p.wrap(line, indent+min(indent, 2))
	}
}

// Offer adds a line that ends in a command to copy.
func (p *Page) Offer(text, command string) { p.message("", view.Offer(text, command)) }

// Messages adds each message, with the files that it lists.
func (p *Page) Messages(all []view.Message) {
	for _, m := range all {
		p.message("", m)
	}
}

func (p *Page) message(indent string, m view.Message) {
	if m.Command == "" {
		p.Line(indent+"%s", m.Text)
	} else {
		p.Line(indent+"%s: %s", m.Text, unbroken{text: m.Command})
	}
	p.Changes(m.Changes)
}

// Field adds a line to a list of named values.
func (p *Page) Field(name, format string, args ...any) {
	const nameWidth = 9
	p.wrap(p.format("%s "+format, append([]any{faint(fmt.Sprintf("%-*s", nameWidth, name))}, args...)), nameWidth+1)
}

// entry adds a line whose continuation is indented, so that the next entry stands out.
func (p *Page) entry(format string, args ...any) { p.wrap(p.format(format, args), 2) }

// verbatim adds a line that is never broken, as of a patch or a table.
func (p *Page) verbatim(format string, args ...any) {
	p.text.WriteString(p.format(format, args) + "\n")
}

func (p *Page) format(format string, args []any) string {
	shown := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case styled:
			shown[i] = p.paint(arg)
		case unbroken:
			shown[i] = strings.ReplaceAll(p.paint(styled(arg)), " ", "\t")
		case int, int64, float64:
			shown[i] = arg
		default:
			shown[i] = view.Clean(fmt.Sprint(arg))
		}
	}
	return strings.TrimRight(fmt.Sprintf(format, shown...), " ")
}

func (p *Page) wrap(line string, hang int) {
	for p.Width > 0 {
		at := breakIn(line, hang, p.Width)
		if at == 0 {
			break
		}
		p.text.WriteString(strings.ReplaceAll(strings.TrimRight(line[:at], " "), "\t", " ") + "\n")
		line = strings.Repeat(" ", hang) + strings.TrimLeft(line[at:], " ")
	}
	p.text.WriteString(strings.ReplaceAll(line, "\t", " ") + "\n")
}

// breakIn finds the last space past the indent that leaves a line within the
// width or, failing that, the first. It is 0 if the line fits, or has none.
func breakIn(line string, indent, width int) (at int) {
	column, inColour := 0, false
	for i, r := range line {
		if inColour || r == '\x1b' {
			inColour = r != 'm'
			continue
		}
		if r == ' ' && column > indent {
			at = i
		}
		if column++; column > width && at > 0 {
			return at
		}
	}
	return 0
}

func (p *Page) paint(s styled) string {
	if !p.Colour || s.code == "" || s.text == "" {
		return view.Clean(s.text)
	}
	return "\x1b[" + s.code + "m" + view.Clean(s.text) + "\x1b[0m"
}

func (p *Page) heading(title string) { p.Line("\n%s", strong(title)) }

// section adds a heading and a line for each item, or nothing if there is none.
func (p *Page) section(title, format string, items []string) {
	if len(items) > 0 {
		p.heading(title)
	}
	for _, item := range items {
		p.Line(format, item)
	}
}

// optional adds a line, unless its text is empty.
func (p *Page) optional(format, text string) {
	if text != "" {
		p.Line(format, text)
	}
}

// Fields adds a list of named values.
func (p *Page) Fields(fields []view.Field) {
	for _, f := range fields {
		p.Field(f.Label, "%s  %s", f.Value, faint(f.Note))
	}
}

// quote adds the last lines of a tool's output, indented.
func (p *Page) quote(output string, lines int) {
	all := strings.Split(strings.TrimRight(view.Redact(output), "\r\n "), "\n")
	for _, line := range proof.Excerpt(all, lines) {
		if strings.TrimSpace(line) != "" {
			p.verbatim("      %s", faint(view.Shorten(strings.TrimRight(line, "\r"), 300)))
		}
	}
}

func (p *Page) String() string { return p.text.String() }

// Patch shows a unified diff.
func (p *Page) Patch(patch string) {
	for line := range strings.Lines(view.Redact(patch)) {
		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		switch {
		case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
			p.verbatim("%s", strong(line))
		case strings.HasPrefix(line, "+"):
			p.verbatim("%s", good(line))
		case strings.HasPrefix(line, "-"):
			p.verbatim("%s", bad(line))
		default:
			p.verbatim("%s", line)
		}
	}
}
