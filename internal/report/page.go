// Package report turns records and verdicts into JSON and words. It only
// reads: nothing here starts a process.
package report

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// A Page is text for a terminal.
type Page struct {
	// Colour is set for a terminal that wants it.
	Colour bool
	// Width is the terminal's, or 0 where there is none.
	Width int
	text  strings.Builder
}

// styled is text of our own with its colour. Every other string that a page is
// given is cleaned, so that no agent, test or file name can steer the terminal.
type styled struct{ code, text string }

func good(text string) styled   { return styled{"32", text} }
func bad(text string) styled    { return styled{"31", text} }
func wary(text string) styled   { return styled{"33", text} }
func strong(text string) styled { return styled{"1", text} }
func faint(text string) styled  { return styled{"2", text} }

// Line adds a line. One that is wider than the page is broken between words,
// and hangs a little further in if it was indented.
func (p *Page) Line(format string, args ...any) {
	for line := range strings.SplitSeq(p.format(format, args), "\n") {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		p.wrap(line, indent+min(indent, 2))
	}
}

// Field adds a line to a list of named values.
func (p *Page) Field(name, format string, args ...any) {
	const nameWidth = 9
	p.wrap(p.format("%s "+format, append([]any{faint(fmt.Sprintf("%-*s", nameWidth, name))}, args...)), nameWidth+1)
}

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
		case int, int64, float64:
			shown[i] = arg
		default:
			shown[i] = Clean(fmt.Sprint(arg))
		}
	}
	return strings.TrimRight(fmt.Sprintf(format, shown...), " ")
}

func (p *Page) wrap(line string, hang int) {
	// A command that is offered after a colon stays whole, to be copied. No
	// cleaned text holds a tab.
	if at := max(strings.Index(line, ": loopproof "), strings.Index(line, ": \x1b[1mloopproof ")); at >= 0 {
		line = line[:at+2] + strings.ReplaceAll(line[at+2:], " ", "\t")
	}
	for p.Width > 0 {
		at := breakIn(line, hang, p.Width)
		if at == 0 {
			break
		}
		p.text.WriteString(strings.TrimRight(line[:at], " ") + "\n")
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
	if !p.Colour || s.text == "" {
		return Clean(s.text)
	}
	return "\x1b[" + s.code + "m" + Clean(s.text) + "\x1b[0m"
}

func (p *Page) heading(title string) { p.Line("\n%s", strong(title)) }

// quote adds the last lines of a tool's output, indented.
func (p *Page) quote(output string, lines int) {
	all := strings.Split(strings.TrimRight(output, "\r\n "), "\n")
	for _, line := range all[max(0, len(all)-lines):] {
		if strings.TrimSpace(line) != "" {
			p.verbatim("      %s", faint(shorten(strings.TrimRight(line, "\r"), 300)))
		}
	}
}

func (p *Page) String() string { return p.text.String() }

// Clean makes text safe to show on one line of a terminal.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || r == '\r':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// CleanLines is Clean for text that may keep its lines and tabs.
func CleanLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
		for j, cell := range cells {
			cells[j] = Clean(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return text
}

// span words a duration as people say it: 0.4s, 38s, 2m5s, 12h.
func span(d time.Duration) string {
	if d < 10*time.Second && d%time.Second != 0 {
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	}
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// firstSentence is the part of a gap's message that says what is wrong.
func firstSentence(message string) string {
	for i := 0; i+2 < len(message); i++ {
		if message[i] == '.' && message[i+1] == ' ' && unicode.IsUpper(rune(message[i+2])) {
			return message[:i]
		}
	}
	return message
}

// Patch shows a unified diff.
func (p *Page) Patch(patch string) {
	for line := range strings.Lines(patch) {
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
