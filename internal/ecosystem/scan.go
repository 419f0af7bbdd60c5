package ecosystem

import (
	"path"
	"strings"

	"loopproof/internal/sys/match"
)

// A span is a comment or a string literal, with its delimiters.
type span struct {
	start, end int
	comment    bool
}

const hashComments = match.Words(".rb .pl .pm .r .jl .ex .exs .cr .nim .ps1 .tf .pyx .yml .yaml .toml")

// scanText finds the comments and strings of a file in any common language.
func scanText(p, text string) []span {
	lang := languageOf(p)
	if lang == langRust {
		return rustSpans(text)
	}
	hash := lang == langPython || lang == langShell || lang == noLanguage || hashComments.Has(strings.ToLower(path.Ext(p)))
	var spans []span
	for i := 0; i < len(text); {
		rest := text[i:]
		s := span{start: i, end: i + 1}
		switch {
		case hash && rest[0] == '#' && (lang != langShell || i == 0 || text[i-1] <= ' '), !hash && strings.HasPrefix(rest, "//"):
			s.end, s.comment = lineEnd(text, i), true
		case !hash && strings.HasPrefix(rest, "/*"):
			s.end, s.comment = after(text, i+2, "*/"), true
		case lang != langJS && lang != langGo && hasAnyPrefix(rest, `"""`, "'''"):
			s.end = closing(text, i+3, rest[:3], true)
		case rest[0] == '`' && lang == langGo:
			s.end = after(text, i+1, "`")
		case rest[0] == '"' || rest[0] == '\'' || rest[0] == '`' && lang == langJS:
			s.end = closing(text, i+1, rest[:1], rest[0] == '`')
		case rest[0] == '/' && lang == langJS && startsRegexp(text[:i]):
			i = closing(text, i+1, "/", false)
			continue
		default:
			i++
			continue
		}
		spans, i = append(spans, s), s.end
	}
	return spans
}

func startsRegexp(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || strings.ContainsAny(before[len(before)-1:], "(,=:[!&|?;\n") || strings.HasSuffix(before, "return")
}

// after is the offset past the next delimiter, or the text's end.
func after(text string, i int, delimiter string) int {
	if n := strings.Index(text[i:], delimiter); n >= 0 {
		return i + n + len(delimiter)
	}
	return len(text)
}

// closing is like after, but honours backslashes. A string that may not span
// lines ends with its line, so that a stray quote spoils little.
func closing(text string, i int, delimiter string, multiline bool) int {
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

// blanked is the text with x for its strings and spaces for its comments.
func blanked(text string, spans []span) string {
	out := []byte(text)
	for _, s := range spans {
		for i := s.start; i < s.end; i++ {
			if out[i] = 'x'; s.comment {
				out[i] = ' '
			}
		}
	}
	return string(out)
}
