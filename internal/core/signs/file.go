// Package signs reads a change for code that is fitted to its tests, for stubs and
// for swallowed errors. It works on tokens, by shapes that most languages share,
// and does no I/O. It is no parser: code that it cannot follow shows no sign.
package signs

import (
	"fmt"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A File is code, ready to be read.
type File struct {
	Path   string
	tokens []lex.Token
	// partner is the index of each bracket's other half, and outer that of the
	// bracket that encloses each token. Both are -1 where there is none.
	partner, outer []int
	// Functions are its named functions, in order.
	Functions []Function
	literals  []literal
	// places gives the positions in literals at which each value stands.
	places map[string][]int
	// names counts its names, once Uses has been asked.
	names map[string]int
}

// NewFile takes tokens without comments.
func NewFile(path string, tokens []lex.Token) *File {
	f := &File{Path: path, tokens: tokens, partner: make([]int, len(tokens)), outer: make([]int, len(tokens)), places: map[string][]int{}}
	open := -1
	for i, t := range tokens {
		f.partner[i], f.outer[i] = -1, open
		switch {
		case f.is(i, "( [ {"):
			open = i
		case f.is(i, ") ] }") && open >= 0:
			f.partner[i], f.partner[open], f.outer[i], open = open, i, f.outer[open], f.outer[open]
		}
		if value, ok := valueOf(t); ok {
			f.places[value] = append(f.places[value], len(f.literals))
			f.literals = append(f.literals, literal{value, i})
		}
	}
	f.findFunctions()
	return f
}

// A span is the tokens from one index up to another.
type span struct{ from, to int }

// longest bounds the steps in one expression, and largest its tokens, so that
// reading takes time in proportion to the file.
const longest, largest = 80, 600

// at is the token at i, or an empty one outside the file.
func (f *File) at(i int) lex.Token { return lex.At(f.tokens, i) }

func (f *File) is(i int, words match.Words) bool {
	t := f.at(i)
	return t.Text != "" && !t.IsLiteral() && words.Has(t.Text)
}

func (f *File) isName(i int) bool { return f.at(i).Kind == lex.Name }

func (f *File) startsLine(i int) bool { return f.at(i-1).Line != f.at(i).Line }

// next is the index past the token at i, or past the whole group that it opens.
func (f *File) next(i int) int {
	if i >= 0 && i < len(f.partner) {
		return max(i, f.partner[i]) + 1
	}
	return i + 1
}

const joiners = match.Words(". ?. && || and or ? : + == === |")

// breaks reports whether a line break ends the expression before i.
func (f *File) breaks(i int) bool {
	return f.startsLine(i) && !f.is(i, joiners) && !f.is(i-1, joiners) && !f.is(i-1, `= => \`)
}

// until is the expression that starts at i. It ends at one of the stops outside
// any bracket, with its line, or with the group that it lies in.
func (f *File) until(i int, stops match.Words) span {
	end := i
	for n := 0; n < longest && end < len(f.tokens); n, end = n+1, f.next(end) {
		if f.is(end, ") ] } ;") || f.is(end, stops) || end > i && f.breaks(end) {
			break
		}
	}
	return span{i, min(end, i+largest)}
}

// since is the expression that ends before i, and starts after one of the stops.
func (f *File) since(i int, stops match.Words) span {
	from := i
	for n := 0; n < longest && from > 0 && !f.is(from-1, "( [ { ;") && !f.is(from-1, stops); n++ {
		if from < i && f.breaks(from) {
			break
		}
		if from--; f.partner[from] >= 0 {
			from = f.partner[from]
		}
	}
	return span{max(from, i-largest), i}
}

// elements splits the group that opens at i at its commas.
func (f *File) elements(i int) (all []span) {
	for from, k, end := i+1, i+1, f.partner[i]; k <= end; k = f.next(k) {
		if k == end || f.is(k, ",") {
			if k > from {
				all = append(all, span{from, k})
			}
			from = k + 1
		}
	}
	return all
}

// text is the code of a span, however it is laid out.
func (f *File) text(s span) string {
	to := min(s.to, len(f.tokens))
	return lex.Join(f.tokens[min(s.from, to):to], " ")
}

// sign describes the code in a span. The sentence follows the place.
func (f *File) sign(kind proof.SignKind, s span, format string, args ...any) proof.Sign {
	sign := proof.Sign{Kind: kind, Path: f.Path, Line: f.at(s.from).Line, Function: f.functionAt(s.from).Name, Code: f.text(s)}
	sign.Message = sign.Place() + " " + fmt.Sprintf(format, args...)
	return sign
}

// New lists the signs of after that before lacks. Code that only moved, within a
// file or between files, is not new.
func New(before, after []proof.Sign) []proof.Sign {
	for _, key := range []func(proof.Sign) [3]string{
		func(s proof.Sign) [3]string { return [3]string{s.Code, s.Path, s.Function} },
		func(s proof.Sign) [3]string { return [3]string{s.Code} },
	} {
		before, after = Unmatched(before, after, key)
	}
	return after
}

// Unmatched pairs off the items that have the same key, and returns the rest of each list.
func Unmatched[T any, K comparable](before, after []T, key func(T) K) (_, _ []T) {
	without := func(list, other []T) []T {
		count := map[K]int{}
		for _, item := range other {
			count[key(item)]++
		}
		return match.Filter(list, func(item T) bool {
			k := key(item)
			count[k]--
			return count[k] < 0
		})
	}
	return without(before, after), without(after, before)
}
