package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A block is a keyed stretch of a file: a section, a rule, a test function.
type block struct {
	key        string
	start, end int
}

// graftBlocks makes source's blocks those of checks, and keeps the rest of it.
// same reports whether two texts mean the same.
func graftBlocks(source, checks string, blocks func(string) []block, same func(a, b string) bool) string {
	have, want := blocks(source), blocks(checks)
	var edits []edit
	for _, b := range have {
		i := slices.IndexFunc(want, func(w block) bool { return w.key == b.key })
		if i < 0 {
			edits = append(edits, edit{b.start, b.end, ""})
			continue
		}
		if text := checks[want[i].start:want[i].end]; !same(text, source[b.start:b.end]) {
			edits = append(edits, edit{b.start, b.end, endLine(text)})
		}
		want = slices.Delete(want, i, i+1)
	}
	out := apply(source, edits)
	for _, b := range want {
		out = endLine(out) + endLine(checks[b.start:b.end])
	}
	return out
}

// sameLines compares texts without their blank lines and # comment lines.
func sameLines(a, b string) bool {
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

var iniHeader = match.Regexp(`(?m)^\[([^\]\n]+)\]`)

// sections cuts a text at each header, whose first group is the key.
func sections(text string, header *match.Pattern) []block {
	var all []block
	for i, m := range header.Compiled().FindAllStringSubmatchIndex(text, -1) {
		if i > 0 {
			all[i-1].end = m[0]
		}
		all = append(all, block{text[m[2]:m[3]], m[0], len(text)})
	}
	return all
}

func iniSection(text, name string) string {
	for _, s := range sections(text, iniHeader) {
		if s.key == name {
			return text[s.start:s.end]
		}
	}
	return ""
}

func iniValues(section string) table {
	values, key := table{}, ""
	for line := range strings.Lines(section) {
		name, value, assigns := strings.Cut(line, "=")
		switch {
		case hasAnyPrefix(strings.TrimSpace(line), "#", ";"):
		case hasAnyPrefix(line, " ", "\t"):
			values[key] = values.text(key) + " " + line
		case assigns:
			key = strings.TrimSpace(name)
			values[key] = value
		}
	}
	return values
}
