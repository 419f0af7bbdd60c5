package formats

import (
	"strings"

	"loopproof/internal/sys/match"
)

// A Span is a comment or a string literal, with its delimiters.
type Span struct {
	Start, End int
	Comment    bool
}

// A Syntax says how a language writes comments and strings. The zero Syntax has
// // and /* */ comments, and strings in single or double quotes.
type Syntax struct {
	// HashComments start with # instead. With AfterSpace, only at the start of a word.
	HashComments, AfterSpace bool
	// TripleQuotes open strings that span lines.
	TripleQuotes bool
	// Backticks open such strings too. In RawBackticks, a backslash escapes nothing.
	Backticks, RawBackticks bool
	// Regexps are written between slashes.
	Regexps bool
	// Lex finds the spans of a language that the rest cannot describe.
	Lex func(text string) []Span
}

// Spans finds the comments and strings of a text, in order.
func (x Syntax) Spans(text string) []Span {
	if x.Lex != nil {
		return x.Lex(text)
	}
	var spans []Span
	for i := 0; i < len(text); {
		switch s := x.spanAt(text, i); {
		case s.End > i:
			spans, i = append(spans, s), s.End
		case x.Regexps && text[i] == '/' && startsRegexp(text[:i]):
			i = Closing(text, i+1, "/", false)
		default:
			i++
		}
	}
	return spans
}

// spanAt gives the span that starts at i. It is empty if none does.
func (x Syntax) spanAt(text string, i int) Span {
	rest, s := text[i:], Span{Start: i, End: i}
	switch rest[0] {
	case '#':
		if x.HashComments && (!x.AfterSpace || i == 0 || text[i-1] <= ' ') {
			s.End, s.Comment = LineEnd(text, i), true
		}
	case '/':
		if !x.HashComments && strings.HasPrefix(rest, "//") {
			s.End, s.Comment = LineEnd(text, i), true
		} else if !x.HashComments && strings.HasPrefix(rest, "/*") {
			s.End, s.Comment = After(text, i+2, "*/"), true
		}
	case '"', '\'':
		if x.TripleQuotes && match.HasAnyPrefix(rest, `"""`, "'''") {
			s.End = Closing(text, i+3, rest[:3], true)
		} else {
			s.End = Closing(text, i+1, rest[:1], false)
		}
	case '`':
		if x.RawBackticks {
			s.End = After(text, i+1, "`")
		} else if x.Backticks {
			s.End = Closing(text, i+1, "`", true)
		}
	}
	return s
}

func startsRegexp(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || strings.ContainsAny(before[len(before)-1:], "(,=:[!&|?;\n") || strings.HasSuffix(before, "return")
}

// After is the offset past the next delimiter, or the text's end.
func After(text string, i int, delimiter string) int {
	if n := strings.Index(text[i:], delimiter); n >= 0 {
		return i + n + len(delimiter)
	}
	return len(text)
}

// Closing is like After, but honours backslashes. A string that may not span
// lines ends with its line, so that a stray quote spoils little.
func Closing(text string, i int, delimiter string, multiline bool) int {
	for ; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case strings.HasPrefix(text[i:], delimiter):
			return i + len(delimiter)
		case text[i] == '\n' && !multiline:
			return i
		}
	}
	return len(text)
}

// Blanked is the text with x for its strings and spaces for its comments.
func Blanked(text string, spans []Span) string {
	out := []byte(text)
	for _, s := range spans {
		for i := s.Start; i < s.End; i++ {
			if out[i] = 'x'; s.Comment {
				out[i] = ' '
			}
		}
	}
	return string(out)
}
