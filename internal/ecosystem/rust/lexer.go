package rust

import (
	"strings"
	"unicode/utf8"

	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
)

type rustKind int

const (
	rustPunct rustKind = iota
	rustWord
	rustLiteral
	rustComment
	rustDoc
)

type rustToken struct {
	kind  rustKind
	start int
	text  string
}

func (t rustToken) end() int { return t.start + len(t.text) }

// lexRust splits any text into tokens. Together they hold all but its white space.
func lexRust(text string) []rustToken {
	var tokens []rustToken
	for i := 0; i < len(text); {
		if text[i] <= ' ' {
			i++
			continue
		}
		kind, end := nextRustToken(text, i)
		tokens, i = append(tokens, rustToken{kind, i, text[i:end]}), end
	}
	return tokens
}

func nextRustToken(text string, i int) (rustKind, int) {
	switch rest := text[i:]; {
	case match.HasAnyPrefix(rest, "///", "//!") && !strings.HasPrefix(rest, "////"):
		return rustDoc, formats.LineEnd(text, i)
	case strings.HasPrefix(rest, "//"):
		return rustComment, formats.LineEnd(text, i)
	case match.HasAnyPrefix(rest, "/**", "/*!") && !match.HasAnyPrefix(rest, "/***", "/**/"):
		return rustDoc, blockCommentEnd(text, i)
	case strings.HasPrefix(rest, "/*"):
		return rustComment, blockCommentEnd(text, i)
	case rest[0] == '"':
		return rustLiteral, formats.Closing(text, i+1, `"`, true)
	case rest[0] == '\'':
		// A lifetime has no closing quote after its first character.
		if _, size := utf8.DecodeRuneInString(rest[1:]); match.HasAnyPrefix(rest, `'\`) || strings.HasPrefix(rest[1+size:], "'") {
			return rustLiteral, formats.Closing(text, i+1, "'", false)
		}
	case match.IsWordByte(rest[0]):
		end := i
		for end < len(text) && match.IsWordByte(text[end]) {
			end++
		}
		quoted := strings.TrimLeft(text[end:], "#")
		if word := text[i:end]; (word == "r" || word == "br" || word == "cr") && strings.HasPrefix(quoted, `"`) {
			open := len(text) - len(quoted)
			return rustLiteral, formats.After(text, open+1, `"`+text[end:open])
		}
		return rustWord, end
	}
	return rustPunct, i + 1
}

func blockCommentEnd(text string, i int) int {
	for depth := 0; i < len(text); {
		switch {
		case strings.HasPrefix(text[i:], "/*"):
			depth, i = depth+1, i+2
		case strings.HasPrefix(text[i:], "*/"):
			if depth, i = depth-1, i+2; depth == 0 {
				return i
			}
		default:
			i++
		}
	}
	return len(text)
}

func rustSpans(text string) []formats.Span {
	var spans []formats.Span
	for _, t := range lexRust(text) {
		if t.kind >= rustLiteral {
			spans = append(spans, formats.Span{Start: t.start + max(strings.IndexAny(t.text, `"'/`), 0), End: t.end(), Comment: t.kind != rustLiteral})
		}
	}
	return spans
}
