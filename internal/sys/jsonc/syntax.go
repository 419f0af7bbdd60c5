package jsonc

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

const (
	curlyQuotes   = "“”„‟‘’‚«»＂"
	curlyQuoteFix = `replace it with a straight double quote (")`
)

// A syntaxError is where the JSON parser stopped.
type syntaxError struct {
	// before and rest are the line on either side of that place.
	before, rest string
	// complaint is the parser's own account.
	complaint string
}

// explainSyntax restates a hujson error as the mistake that a person made.
func explainSyntax(text string, err error) error {
	if strings.Contains(err.Error(), "parsing string: "+io.ErrUnexpectedEOF.Error()) {
		// Closing the string makes the parser point at where it began.
		if _, again := hujson.Parse([]byte(text + `"`)); again != nil {
			err = again
		}
	}
	// hujson gives the place only in its message.
	var line, column int
	lines := strings.Split(text, "\n")
	_, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column)
	if scanErr != nil || line > len(lines) || column > len(lines[line-1])+1 {
		return errorAt(1, err.Error(), "correct the JSON")
	}
	if line == len(lines) {
		last := 1 + strings.Count(strings.TrimRight(text, " \t\n"), "\n")
		return errorAt(last, "the file ends too early", "close every { with } and every [ with ]")
	}
	cause, fix := syntaxError{lines[line-1][:column-1], lines[line-1][column-1:], errors.Unwrap(err).Error()}.explain()
	return errorAt(line, cause, fix)
}

func (s syntaxError) explain() (cause, fix string) {
	r, _ := utf8.DecodeRuneInString(s.rest)
	switch {
	case strings.ContainsRune(curlyQuotes, r):
		return fmt.Sprintf("%c is a curly quote, as word processors type", r), curlyQuoteFix
	case r == '"' && strings.HasPrefix(s.complaint, "invalid literal"):
		return explainString(s.rest[1:])
	case strings.HasPrefix(s.rest, "```"):
		return "this line is a Markdown fence, not JSON", "remove it"
	case r == '\'' || r == '`':
		return "JSON has no single quotes or backticks", `use double quotes (")`
	case r == '#':
		return "# does not start a comment", "use //"
	case strings.HasPrefix(s.rest, "/*"):
		return "this comment is never closed", "end it with */"
	case strings.HasPrefix(s.rest, "<<<<<<<"), strings.HasPrefix(s.rest, "======="), strings.HasPrefix(s.rest, ">>>>>>>"):
		return "this is the marker of a merge conflict", "resolve the conflict"
	case !unicode.IsPrint(r):
		return fmt.Sprintf("there is an invisible character, %U, in column %d", r, utf8.RuneCountInString(s.before)+1), "delete it, or type a plain space"
	case strings.ContainsAny(s.before, "“”"):
		return "this line has a curly quote, as word processors type", curlyQuoteFix
	case strings.Contains(s.complaint, "' after "):
		return s.explainPunctuation(r)
	case r == ',' && !strings.HasSuffix(strings.TrimSpace(s.before), ":"):
		return "there is a comma too many", "remove it"
	case strings.ContainsRune(",}]", r):
		return fmt.Sprintf("a value is missing before %c", r), "add it, or check that the brackets pair up"
	}
	return s.explainWord()
}

func (s syntaxError) explainPunctuation(r rune) (cause, fix string) {
	next := Excerpt(strings.TrimSpace(s.rest))
	switch {
	case strings.Contains(s.complaint, "top-level") && r == ':':
		return "the settings are not in braces", "start the file with { and end it with }"
	case strings.Contains(s.complaint, "top-level"):
		return "there is more after the settings end: " + next, "remove it, or the } that ends them too early"
	case strings.Contains(s.complaint, "object name"):
		return "a colon is missing before " + next, `write "key": value`
	case strings.ContainsRune("}]:", r):
		return fmt.Sprintf("this %c is out of place", r), "close every { with } and every [ with ]"
	case strings.HasSuffix(s.before, `"`) && r != ';':
		return "a string ends before " + next, `write \" for a quote inside a string, and a comma between values`
	}
	return "a comma is missing before " + next, "add it after the previous value"
}

// explainWord deals with text that stands outside any quotes.
func (s syntaxError) explainWord() (cause, fix string) {
	word, end := s.rest, byte('\n')
	if i := strings.IndexAny(s.rest, ":=,}]"); i >= 0 {
		word, end = s.rest[:i], s.rest[i]
	}
	word = Excerpt(strings.TrimSpace(word))
	isValue := strings.HasSuffix(strings.TrimSpace(s.before), ":")
	switch lower := strings.ToLower(word); {
	case word == "" || strings.ContainsAny(word[:1], `{["`):
		return Excerpt(s.rest) + " is out of place", `write "key": value, with a comma between pairs`
	case (end == ':' || end == '=') && !isValue:
		return "the key " + word + " has no quotes", fmt.Sprintf("write %q: inside the file's braces", word)
	case lower == "true" || lower == "false":
		return word + " is not JSON", "write " + lower
	}
	return word + " has no quotes", "put text in double quotes, and write a number in plain digits"
}

// explainString is given the line from just inside a bad string.
func explainString(rest string) (cause, fix string) {
	for i := 0; i < len(rest); i++ {
		switch {
		case rest[i] < ' ':
			return "a string holds a tab or another control character", `use a space, or write \t`
		case rest[i] != '\\':
		case validEscape(rest[i:]):
			i++
		default:
			return fmt.Sprintf("%.2s is not a JSON escape", rest[i:]), `write / in paths, and \\ for a backslash`
		}
	}
	if strings.ContainsAny(rest, curlyQuotes) {
		return "a string ends with a curly quote, as word processors type", curlyQuoteFix
	}
	return "a string is not closed on this line", `end it with ", and write \\ for a backslash`
}

func validEscape(text string) bool {
	size := len(`\n`)
	if strings.HasPrefix(text, `\u`) {
		size = len(`\u0000`)
	}
	return len(text) >= size && hujson.Literal(`"`+text[:size]+`"`).IsValid()
}
