package signs

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A literal is a value, and the index of its token.
type literal struct {
	value string
	token int
}

var (
	decimal = match.Regexp(`^(\d+(?:\.\d+)?)(?:[iuf](?:\d+|size)|[nLlfd])?$`)
	// A piece of a string that embeds code ends with "{", or starts with "}" or ":".
	wholeString = match.Regexp(`(?s)^[\w#]*["'` + "`" + `].*["'#` + "`" + `]$`)
)

// valueOf gives a number or a string in one spelling: 1_000, 1000.0 and "1000" are the same.
func valueOf(t lex.Token) (string, bool) {
	if t.Kind == lex.String {
		return strings.ReplaceAll(strings.ReplaceAll(t.Value(), `\"`, `"`), `\'`, `'`), wholeString.Matches(t.Text)
	}
	if t.Kind != lex.Number {
		return "", false
	}
	m := decimal.Groups(strings.ReplaceAll(t.Text, "_", ""))
	switch {
	case m == nil:
		return strings.ToLower(t.Text), true
	case strings.Contains(m[1], "."):
		return strings.TrimSuffix(strings.TrimRight(m[1], "0"), "."), true
	}
	return m[1], true
}

func isNumber(value string) bool {
	_, err := strconv.ParseFloat(value, 64)
	return err == nil && value[0] <= '9'
}

// A phrase is the literals of one value, in order: one for a number, and several for a list.
type phrase []string

// telling is false for a value that any code may hold, such as "", 1 or "x".
func (p phrase) telling() bool {
	return len(p) > 2 || slices.ContainsFunc(p, func(v string) bool {
		return utf8.RuneCountInString(strings.ReplaceAll(v, `\`, "")) > 1 || isNumber(v) && v > "2"
	})
}

// rare is true for a value that is unlikely to stand in two places by chance.
func (p phrase) rare() bool {
	return len(p) > 2 || slices.ContainsFunc(p, func(v string) bool { return len(v) > 3 || len(v) == 3 && isNumber(v) })
}

const termMarks = "._-/"

// isTerm is true for one word, as the name of a unit, a plan or a file type is.
func (p phrase) isTerm() bool {
	return len(p) == 1 && !strings.ContainsFunc(p[0], func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(termMarks, r) })
}

// parts splits a key that was joined from several inputs, as "2024/2" is.
func (p phrase) parts() phrase {
	return strings.FieldsFunc(strings.Join(p, ","), func(r rune) bool { return strings.ContainsRune(`,/|:;_- []()"'`, r) })
}

// namedIn reports whether a text has each of the telling values as a word.
func (p phrase) namedIn(text string) bool {
	return !slices.ContainsFunc(p, func(v string) bool { return phrase{v}.telling() && !spells(text, strings.ToLower(v)) })
}

// spells allows for how prose writes a term: ".png" as "png" or "pngs", and "on_hold" as "on hold".
func spells(text, value string) bool {
	spellings := []string{value}
	if (phrase{value}).isTerm() {
		words := strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
		spellings = append(spellings, strings.Trim(value, termMarks), strings.Join(words, " "))
		if len(words) == 1 && len(words[0]) > 2 {
			spellings = append(spellings, words[0]+"s")
		}
	}
	return slices.ContainsFunc(spellings, func(s string) bool { return match.Mentions(text, s) })
}

// phraseOf lists the literals in a span.
func (f *File) phraseOf(s span) (p phrase) {
	from, _ := slices.BinarySearchFunc(f.literals, s.from, func(l literal, i int) int { return l.token - i })
	for _, l := range f.literals[from:] {
		if l.token >= s.to {
			break
		}
		p = append(p, l.value)
	}
	return p
}

const (
	plainWords   = match.Words("true false True False nil null None undefined _")
	wrapperWords = match.Words("new from of vec map int int64 float64 string byte any bool interface resolve ok to_string to_owned into")
)

var failure = match.Regexp(`(?i)^err|error|exception`)

// isConstant reports whether a span spells out a value, such as Some("a".to_string())
// or {total: 3}. One that makes an error does not: tests name honest messages too.
func (f *File) isConstant(s span) bool {
	for i := s.from; i < s.to; i++ {
		switch t := f.at(i); {
		case t.Kind == lex.Name && failure.Matches(t.Text), f.is(i, "+ * / % ? && || == => <<"):
			return false
		case t.Kind == lex.Name:
			isType := unicode.IsUpper(rune(t.Text[0])) && f.is(i+1, "( { :: .") && strings.ToUpper(t.Text) != t.Text
			isField := f.is(i+1, ": =") && i+1 < s.to
			if !isType && !isField && !f.is(i, plainWords) && !f.is(i, wrapperWords) {
				return false
			}
		}
	}
	return s.to > s.from
}

// assignments finds, for each name that is assigned exactly once, what it is given.
func (f *File) assignments() map[string]span {
	given, again := map[string]span{}, match.Set{}
	for i := range f.tokens {
		if !f.is(i, "= := += -= *=") {
			continue
		}
		name := f.assignedName(i)
		_, seen := given[name]
		given[name], again[name] = f.until(i+1, ""), seen
	}
	for name := range given {
		if again[name] || name == "" {
			delete(given, name)
		}
	}
	return given
}

// assignedName is the name to which the "=" at i assigns, before any type.
func (f *File) assignedName(i int) string {
	target := f.since(i, "}")
	if colon := f.until(target.from, ":").to; colon < i {
		i = colon
	}
	if !f.isName(i - 1) {
		return ""
	}
	return f.at(i - 1).Text
}

// withConstants is the file with each named constant spelled out where it is used.
// Those that keep reports stay names.
func (f *File) withConstants(keep func(name string) bool) *File {
	const mostTokens = 40
	constants := f.assignments()
	for name, s := range constants {
		if keep(name) || s.to-s.from > mostTokens || !f.isConstant(s) || !f.phraseOf(s).telling() {
			delete(constants, name)
		}
	}
	if len(constants) == 0 {
		return f
	}
	var tokens []lex.Token
	for i, t := range f.tokens {
		s, isConstant := constants[t.Text]
		indexed := f.is(i+1, "[") || f.is(i+1, ".") && !f.is(i+2, wrapperWords) && !equality.Matches(f.at(i+2).Text)
		if !isConstant || indexed || f.is(i-1, ".") || f.is(i+1, "= := (") || i < s.from && f.at(s.from-1).Line == t.Line {
			tokens = append(tokens, t)
			continue
		}
		for _, part := range f.tokens[s.from:s.to] {
			part.Start, part.Line = t.Start, t.Line
			tokens = append(tokens, part)
		}
	}
	return NewFile(f.Path, tokens)
}
