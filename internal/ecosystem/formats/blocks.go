package formats

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A Block is a keyed stretch of a file: a section, a rule, a test function.
type Block struct {
	Key        string
	Start, End int
}

// GraftBlocks makes source's blocks those of checks, and keeps the rest of it.
// same reports whether two texts mean the same.
func GraftBlocks(source, checks string, blocks func(string) []Block, same func(a, b string) bool) string {
	have, want := blocks(source), blocks(checks)
	var edits []Edit
	for _, b := range have {
		i := slices.IndexFunc(want, func(w Block) bool { return w.Key == b.Key })
		if i < 0 {
			edits = append(edits, Edit{b.Start, b.End, ""})
			continue
		}
		if text := checks[want[i].Start:want[i].End]; !same(text, source[b.Start:b.End]) {
			edits = append(edits, Edit{b.Start, b.End, endLine(text)})
		}
		want = slices.Delete(want, i, i+1)
	}
	out := Apply(source, edits)
	for _, b := range want {
		out = endLine(out) + endLine(checks[b.Start:b.End])
	}
	return out
}

// SameLines compares texts without their blank lines and # comment lines.
func SameLines(a, b string) bool {
	significant := func(text string) []string {
		var lines []string
		for line := range strings.Lines(text) {
			if trimmed := strings.TrimSpace(line); trimmed != "" && (trimmed[0] != '#' || strings.HasPrefix(trimmed, "#!")) {
				lines = append(lines, strings.TrimRight(line, " \t\r\n"))
			}
		}
		return lines
	}
	return slices.Equal(significant(a), significant(b))
}

// INIHeader matches the header of a section, for Sections.
var INIHeader = match.Regexp(`(?m)^\[([^\]\n]+)\]`)

// Sections cuts a text at each header, whose first group is the key.
func Sections(text string, header *match.Pattern) []Block {
	var all []Block
	for i, m := range header.Compiled().FindAllStringSubmatchIndex(text, -1) {
		if i > 0 {
			all[i-1].End = m[0]
		}
		all = append(all, Block{text[m[2]:m[3]], m[0], len(text)})
	}
	return all
}

// INISection is the text of a section with its header, or "".
func INISection(text, name string) string {
	for _, s := range Sections(text, INIHeader) {
		if s.Key == name {
			return text[s.Start:s.End]
		}
	}
	return ""
}

// INIValues reads the keys of a section. An indented line continues a value.
func INIValues(section string) Table {
	values, key := Table{}, ""
	for line := range strings.Lines(section) {
		name, value, assigns := strings.Cut(line, "=")
		switch {
		case match.HasAnyPrefix(strings.TrimSpace(line), "#", ";"):
		case match.HasAnyPrefix(line, " ", "\t"):
			values[key] = values.Text(key) + " " + line
		case assigns:
			key = strings.TrimSpace(name)
			values[key] = value
		}
	}
	return values
}
