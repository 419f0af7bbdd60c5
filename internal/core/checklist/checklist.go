// Package checklist reads a plan: Markdown with checkboxes. It does no I/O.
package checklist

import (
	"slices"
	"strconv"
	"strings"

	"loopproof/internal/sys/match"
)

// An Item is one task of a plan.
type Item struct {
	// Title is its first line, and Task the whole of it, notes included.
	Title, Task string
	Ticked      bool
	// marks are the offsets in the text of what lies between its boxes' brackets.
	marks []int
	// from and to bound its lines.
	from, to int
}

var (
	boxLine     = match.Regexp(`^(\s*(?:[-*+]|\d{1,9}[.)])\s+\[)([ xX])\]\s+(\S.*)$`)
	openBoxLine = match.Regexp(`^[\s>]*(?:[-*+]|\d{1,9}[.)]|#{1,6})\s+\[[^\pL\d\]]?\]\s+\S`)
	headingLine = match.Regexp(`^ {0,3}(#{1,6})\s+(.*?)(?:\s+#+)?$`)
	underline   = match.Regexp(`^(=+|-{2,})$`)
	fenceLine   = match.Regexp("^\\s*(```+|~~~+)")
)

// A line is one line of the plan. It is a box if mark is set, and a heading if level is.
type line struct {
	text, title         string
	indent, level, mark int
	ticked              bool
	// unticked marks whatever a person would take for a box that is not ticked, such as "- [~] half done".
	unticked bool
}

// Parse lists a plan's items: its headings that have boxes under them, if there are
// several, and else its boxes that lie under no other box. With none, the text is no plan.
func Parse(text string) (items []Item) {
	lines := read(text)
	var headings []int
	heading := -1
	for i, l := range lines {
		if l.level > 0 {
			heading = i
		} else if l.mark > 0 && heading >= 0 && !slices.Contains(headings, heading) {
			headings = append(headings, heading)
		}
	}
	if len(headings) < 2 {
		headings = nil
	}
	for i := 0; i < len(lines); {
		first, end := lines[i], i+1
		switch {
		case slices.Contains(headings, i):
			for end < len(lines) && !slices.Contains(headings, end) && (lines[end].level == 0 || lines[end].level > first.level) {
				end++
			}
		case first.mark > 0:
			for end < len(lines) && lines[end].level == 0 && (lines[end].text == "" || lines[end].indent > first.indent) {
				end++
			}
		default:
			i++
			continue
		}
		item := itemOf(lines[i:end])
		item.from, item.to = i, end
		items, i = append(items, item), end
	}
	return items
}

// PassedOver lists the boxes that are not ticked, and yet are part of no open item.
func PassedOver(text string) (boxes []string) {
	items := Parse(text)
	for i, l := range read(text) {
		if l.unticked && !slices.ContainsFunc(items, func(item Item) bool { return !item.Ticked && item.from <= i && i < item.to }) {
			boxes = append(boxes, strings.TrimSpace(l.text))
		}
	}
	return boxes
}

func itemOf(lines []line) Item {
	item := Item{Title: lines[0].title, Task: lines[0].title, Ticked: true}
	for i, l := range lines {
		if i > 0 {
			item.Task += "\n" + l.text
		}
		if l.mark > 0 {
			// A box that is ticked speaks for those beneath it.
			item.marks, item.Ticked = append(item.marks, l.mark), item.Ticked && (l.ticked || lines[0].ticked)
		}
	}
	item.Task = strings.TrimSpace(item.Task)
	return item
}

// read sorts the lines. Boxes and headings in code blocks and comments are mere text.
func read(text string) (lines []line) {
	offset := len(text) - len(strings.TrimPrefix(text, "\ufeff"))
	closer := ""
	for raw := range strings.Lines(text[offset:]) {
		l := line{text: strings.TrimRight(raw, " \t\r\n")}
		trimmed := strings.TrimLeft(l.text, " \t")
		l.indent = len(strings.ReplaceAll(l.text[:len(l.text)-len(trimmed)], "\t", "    "))
		fence, box, heading := fenceLine.Groups(l.text), boxLine.Groups(l.text), headingLine.Groups(l.text)
		l.unticked = closer == "" && openBoxLine.Matches(l.text)
		switch last := len(lines) - 1; {
		case closer != "":
			if strings.HasPrefix(trimmed, closer) || closer == "-->" && strings.Contains(trimmed, closer) {
				closer = ""
			}
		case fence != nil && !strings.Contains(l.text[len(fence[0]):], "`"):
			closer = fence[1]
		case strings.HasPrefix(trimmed, "<!--") && !strings.Contains(trimmed, "-->"):
			closer = "-->"
		case box != nil:
			l.mark, l.ticked, l.title = offset+len(box[1]), box[2] != " ", box[3]
		case heading != nil:
			l.level, l.title = len(heading[1]), heading[2]
		case underline.Matches(l.text) && last >= 0 && lines[last].text != "" && lines[last] == line{text: lines[last].text}:
			lines[last].level, lines[last].title = 2-strings.Count(l.text[:1], "="), lines[last].text
		}
		lines, offset = append(lines, l), offset+len(raw)
	}
	return lines
}

// Tick returns the text from which the item was read, with its boxes ticked and
// no other byte changed.
func (item Item) Tick(text string) string {
	ticked := []byte(text)
	for _, mark := range item.marks {
		if ticked[mark] == ' ' {
			ticked[mark] = 'x'
		}
	}
	return string(ticked)
}

// MergeTicks gives ours with the ticks that lead from base to theirs, or with their removal. It reports
// false if theirs differs from base in more than ticks, or if ours has reworded an item that they concern.
func MergeTicks(ours, base, theirs string) (merged string, ok bool) {
	if len(base) != len(theirs) {
		return "", false
	}
	text, rest, own := []byte(ours), []byte(base), Parse(ours)
	for _, item := range Parse(base) {
		same := slices.IndexFunc(own, func(other Item) bool { return other.wording() == item.wording() })
		for i, mark := range item.marks {
			if base[mark] == theirs[mark] {
				continue
			}
			if same < 0 {
				return "", false
			}
			text[own[same].marks[i]], rest[mark] = theirs[mark], theirs[mark]
		}
		if same >= 0 {
			own = slices.Delete(own, same, same+1)
		}
	}
	return string(text), string(rest) == theirs
}

// wording is the same for two items that differ only in their ticks.
func (item Item) wording() string {
	return strconv.Itoa(len(item.marks)) + strings.NewReplacer("[x]", "[ ]", "[X]", "[ ]").Replace(item.Task)
}
