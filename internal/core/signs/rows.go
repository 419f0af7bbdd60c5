package signs

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A reach says how far a row extends. A row is the literals of one case of a test.
// Tests spread a case over lines, variables and fixtures in too many ways to parse, so
// literals are in one row if they stand close.
type reach struct{ literals, lines int }

// Common values must stand closer than rare ones, since they also meet by chance.
var wide, narrow = reach{12, 14}, reach{4, 4}

// anywhere is more lines than a file has.
const anywhere = 1 << 30

// mostPlaces bounds how many places of one value are tried in a file.
const mostPlaces = 200

// find lists the spans of literals that spell p.
func (f *File) find(p phrase) (found []span) {
	if len(p) == 0 {
		return nil
	}
	places := f.places[p[0]]
	for _, at := range places[:min(len(places), mostPlaces)] {
		if end := at + len(p); end <= len(f.literals) && slices.EqualFunc(p, f.literals[at:end], func(v string, l literal) bool { return v == l.value }) {
			found = append(found, span{at, end})
		}
	}
	return found
}

func (f *File) lineOf(literal int) int { return f.at(f.literals[literal].token).Line }

// around lists the other literals in the row of those in s, nearest first on each side.
func (f *File) around(s span, r reach) (near []int) {
	for k := s.from - 1; k >= max(0, s.from-r.literals) && f.lineOf(s.from)-f.lineOf(k) <= r.lines; k-- {
		near = append(near, k)
	}
	for k := s.to; k < min(len(f.literals), s.to+r.literals) && f.lineOf(k)-f.lineOf(s.to-1) <= r.lines; k++ {
		near = append(near, k)
	}
	return near
}

// expecting finds an answer in the tests, at a place that accept agrees to. It gives
// "path:line", or "".
func (c *Change) expecting(answer phrase, accept func(test *File, at span) bool) string {
	for _, test := range c.Tests(answer.hint()) {
		for _, at := range test.find(answer) {
			if accept(test, at) {
				return fmt.Sprintf("%s:%d", test.Path, test.lineOf(at.from))
			}
		}
	}
	return ""
}

// hint is a text that any file which spells p must hold.
func (p phrase) hint() string {
	hint := ""
	for _, v := range p {
		if isNumber(v) {
			v, _, _ = strings.Cut(v, ".")
			v = v[max(0, len(v)-3):] // Its thousands may be set apart.
		}
		for piece := range strings.FieldsFuncSeq(v, func(r rune) bool { return r == '"' || r == '\'' }) {
			if len(piece) > len(hint) {
				hint = piece
			}
		}
	}
	return hint
}

// hasKey reports whether the row of the answer at a place also spells the key, or has all of its parts.
func (f *File) hasKey(at span, key phrase, r reach) bool {
	near, row := f.around(at, r), match.Set{}
	for _, k := range near {
		row[f.literals[k].value] = true
	}
	if parts := key.parts(); len(key) == 1 && len(parts) > 1 && parts.telling() && !slices.ContainsFunc(parts, func(v string) bool { return !row[v] }) {
		return true
	}
	return slices.ContainsFunc(f.find(key), func(k span) bool {
		return k.to <= at.from && slices.Contains(near, k.to-1) || k.from >= at.to && slices.Contains(near, k.from)
	})
}

// calls reports whether the file passes something to a function of this name, within
// some lines of a literal.
func (f *File) calls(name string, literal, lines int) bool {
	line := f.lineOf(literal)
	for i, t := range f.tokens {
		if t.Text == name && max(t.Line-line, line-t.Line) <= lines && (f.is(i+1, "(") && !f.is(i+2, ")") || f.at(i+1).IsLiteral()) && !f.is(i-1, definers) {
			return true
		}
	}
	return false
}
