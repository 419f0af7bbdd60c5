package cpp

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem/formats"
)

// A statement is a judging command, or else a command or a whole block of the product's.
type statement struct {
	command
	judges bool
	// key is the same for two versions of one statement.
	key string
	// within is the index of the innermost judging block's first statement, or -1.
	within int
}

func (j *judging) statements(text string) (all []statement) {
	commands := commandsIn(text)
	open := []int{-1}
	for i := 0; i < len(commands); i++ {
		s := statement{command: commands[i], within: open[len(open)-1]}
		switch {
		case openers.Has(s.name) && !j.blocks[s.String()]:
			i = blockEnd(commands, i)
			s.end, s.key = commands[i].end, s.String()
		case openers.Has(s.name):
			s.judges, s.key, open = true, s.String(), append(open, len(all))
		case s.within >= 0 && (closers.Has(s.name) || s.name == "else" || s.name == "elseif"):
			if s.judges, s.key = true, all[s.within].key+s.String(); closers.Has(s.name) {
				open = open[:len(open)-1]
			}
		default:
			s.judges = j.judges(s.command)
			s.key = j.keyOf(s)
		}
		all = append(all, s)
	}
	return all
}

func (j *judging) keyOf(s statement) string {
	switch {
	case !listings.Has(s.name):
		return s.String()
	case s.judges:
		return "judging " + s.name + " " + s.arg(0) + " " + definedBy(s.command)
	}
	return s.name + " " + s.arg(0)
}

// blockEnd is the index of the command that closes the block at i, or of the last.
func blockEnd(commands []command, i int) int {
	for depth := 0; i < len(commands); i++ {
		if openers.Has(commands[i].name) {
			depth++
		} else if closers.Has(commands[i].name) {
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(commands) - 1
}

// graft gives source exactly the judging statements of checks, each in its place among the others.
func (j *judging) graft(source, checks string) (string, bool) {
	have, want := j.statements(source), j.statements(checks)
	const largest = 1 << 22
	if len(have)*len(want) > largest {
		return "", false
	}
	partners := align(have, want)
	var edits []formats.Edit
	next, after := 0, 0 // the first statement of checks that is not placed, and where it would go
	restore := func(upTo int) {
		for _, w := range want[next:upTo] {
			if start, end := wholeLines(checks, w.command); w.judges {
				edits = append(edits, formats.Edit{Start: after, End: after, Text: onOwnLine(source[:after], checks[start:end])})
			}
		}
	}
	for i, s := range have {
		start, end := wholeLines(source, s.command)
		switch partner := partners[i]; {
		case partner >= 0:
			restore(partner)
			if next, after = partner+1, end; s.judges {
				edits = append(edits, formats.Edit{Start: s.start, End: s.end, Text: j.merged(source, s.command, checks, want[partner].command)})
			}
		case j.onlyLinksProduct(s, want):
			after = end
		case s.judges || s.within >= 0 && !slices.ContainsFunc(want, func(w statement) bool { return w.key == have[s.within].key || w.key == s.key }):
			edits = append(edits, formats.Edit{Start: start, End: end})
		default:
			after = end
		}
	}
	restore(len(want))
	return formats.Apply(source, edits), true
}

// onlyLinksProduct reports whether a new statement only gives more of the product to a target that checks has.
func (j *judging) onlyLinksProduct(s statement, want []statement) bool {
	return strings.HasPrefix(s.name, "target_") && len(j.sorted(s.command, false)) == 1 &&
		slices.ContainsFunc(want, func(w statement) bool { return strings.HasPrefix(w.name, "add_") && definedBy(w.command) == s.arg(0) })
}

// align gives, for each of have, the index of its partner in want, or -1. Partners keep their order.
func align(have, want []statement) []int {
	weight := func(a, b statement) int {
		switch {
		case a.key != b.key || a.judges != b.judges:
			return 0
		case a.judges:
			return len(have) // A judging statement has not moved merely because others have.
		}
		return 1
	}
	best := make([][]int, len(have)+1)
	for i := range best {
		best[i] = make([]int, len(want)+1)
	}
	for i := len(have) - 1; i >= 0; i-- {
		for k := len(want) - 1; k >= 0; k-- {
			best[i][k] = max(best[i+1][k], best[i][k+1], best[i+1][k+1]+weight(have[i], want[k]))
		}
	}
	partners := slices.Repeat([]int{-1}, len(have))
	for i, k := 0, 0; i < len(have) && k < len(want); {
		switch w := weight(have[i], want[k]); {
		case w > 0 && best[i][k] == best[i+1][k+1]+w:
			partners[i], i, k = k, i+1, k+1
		case best[i][k] == best[i+1][k]:
			i++
		default:
			k++
		}
	}
	return partners
}

// sorted lists the arguments that are the product's, or else those that are not.
func (j *judging) sorted(c command, products bool) (args []string) {
	for i, a := range c.args {
		if j.isProducts(c, i) == products {
			args = append(args, a.text)
		}
	}
	return args
}

// merged is the text of want, with the product's files and libraries that have names.
func (j *judging) merged(source string, have command, checks string, want command) string {
	if slices.Equal(j.sorted(have, false), j.sorted(want, false)) {
		return source[have.start:have.end]
	}
	var edits []formats.Edit
	for i, a := range want.args {
		if j.isProducts(want, i) && !slices.Contains(have.words(), a.text) {
			edits = append(edits, formats.Edit{Start: want.args[i-1].end - want.start, End: a.end - want.start})
		}
	}
	for i, a := range have.args {
		if j.isProducts(have, i) && !slices.Contains(want.words(), a.text) {
			edits = append(edits, formats.Edit{Start: want.end - want.start - 1, End: want.end - want.start - 1, Text: " " + source[a.start:a.end]})
		}
	}
	return formats.Apply(checks[want.start:want.end], edits)
}

// wholeLines widens a command to its lines, where it has them to itself.
func wholeLines(text string, c command) (start, end int) {
	start, end = formats.LineStart(text, c.start), formats.LineEnd(text, c.end)
	if rest := strings.TrimSpace(text[c.end:end]); strings.TrimSpace(text[start:c.start]) != "" || rest != "" && (rest[0] != '#' || strings.HasPrefix(rest, "#[")) {
		return c.start, c.end
	}
	return start, min(end+1, len(text))
}

func onOwnLine(before, lines string) string {
	if before != "" && !strings.HasSuffix(before, "\n") {
		lines = "\n" + lines
	}
	return strings.TrimSuffix(lines, "\n") + "\n"
}
