package lex

import (
	"strings"
	"unicode/utf8"

	"loopproof/internal/sys/match"
)

// A literal is a string that is being read.
type literal struct {
	// closing ends it. If opening is set, each one of those needs its own closing.
	opening, closing string
	long, raw        bool
	embeds           bool
	// depth counts the brackets that are open in its embedded code.
	depth int
}

// opening reports whether a string starts here, and where its text begins. The
// name that ends at nameEnd may be its prefix.
func (s *scanner) opening(nameEnd int) (l literal, from int, opens bool) {
	prefix, rest := s.text[s.at:nameEnd], s.text[nameEnd:]
	if m := s.match(s.Percent, '%'); m != nil && s.expectsValue() {
		return delimitedBy(m[0][len(m[0])-1:]), s.at + len(m[0]), true
	}
	if m := s.match(s.Sigil, '~'); m != nil {
		l = delimitedBy(m[0][len(m[0])-1:])
		return literal{closing: l.closing, long: true}, s.at + len(m[0]), true
	}
	if strings.HasPrefix(rest, `"`) && s.Bracketed.Has(prefix) {
		const longestFence = 16
		if fence, _, found := strings.Cut(rest[1:min(len(rest), longestFence+2)], "("); found {
			return literal{closing: ")" + fence + `"`, long: true, raw: true}, nameEnd + len(fence) + 2, true
		}
	}
	if s.Fenced.Has(prefix) {
		if quoted := strings.TrimLeft(rest, "#"); strings.HasPrefix(quoted, `"`) {
			fence := rest[:len(rest)-len(quoted)]
			return literal{closing: `"` + fence, long: true, raw: true}, nameEnd + len(fence) + 1, true
		}
	}
	for _, quote := range s.quotes {
		if !strings.HasPrefix(rest, quote) {
			continue
		}
		prefix = strings.ToLower(prefix)
		if prefix != "" && !s.Prefixes.Has(prefix) || s.Lifetimes && isLifetime(rest) {
			break
		}
		l = literal{closing: quote, long: !s.Quotes.Has(quote), raw: s.RawQuotes.Has(quote), embeds: s.EmbedIn.Has(quote) || s.EmbedIn.Has(prefix)}
		return l, nameEnd + len(quote), true
	}
	return l, 0, false
}

func delimitedBy(mark string) literal {
	if i := strings.Index("([{<", mark); i >= 0 {
		return literal{opening: mark, closing: ")]}>"[i : i+1], long: true}
	}
	return literal{closing: mark, long: true}
}

// isLifetime reports whether text starts with a single quote that has no other after one character.
func isLifetime(text string) bool {
	_, size := utf8.DecodeRuneInString(text[1:])
	return text[0] == '\'' && !strings.HasPrefix(text[1:], `\`) && !strings.HasPrefix(text[1+size:], "'")
}

// stringEnd reads on from i to the end of the string, or to the code that it embeds.
func (s *scanner) stringEnd(l literal, i int) int {
	for nested := 0; i < len(s.text); i++ {
		switch rest := s.text[i:]; {
		case !l.raw && strings.HasPrefix(rest, "\\\r\n"):
			i += 2
		case !l.raw && rest[0] == '\\':
			i++
		case l.opening != "" && strings.HasPrefix(rest, l.opening):
			nested++
		case strings.HasPrefix(rest, l.closing):
			if nested--; nested < 0 {
				return i + len(l.closing)
			}
		case rest[0] == '\n' && !l.long:
			return i
		case l.embeds && s.Embed == "{" && strings.HasPrefix(rest, "{{"):
			i++
		case l.embeds && strings.HasPrefix(rest, s.Embed):
			s.open = append(s.open, l)
			return i + len(s.Embed)
		}
	}
	return len(s.text)
}

// leaveCode follows the brackets of embedded code, and gives the string that goes on here, if one does.
func (s *scanner) leaveCode() (l literal, resumes bool) {
	if len(s.open) == 0 {
		return l, false
	}
	inner := &s.open[len(s.open)-1]
	switch c := s.text[s.at]; {
	// Where a bare brace opens the code, a colon starts its format, which is text again.
	case inner.depth == 0 && (c == '}' || c == ':' && s.Embed == "{"):
		s.open = s.open[:len(s.open)-1]
		return *inner, true
	case among("([{", c):
		inner.depth++
	case among(")]}", c):
		inner.depth = max(inner.depth-1, 0)
	}
	return l, false
}

// regexpEnd is the end of the regular expression that starts here, if one does.
func (s *scanner) regexpEnd() int {
	const longest = 2000
	if !s.Regexps || s.text[s.at] != '/' || !s.expectsValue() {
		return s.at
	}
	inClass := false
	for i := s.at + 1; i < min(s.at+longest, len(s.text)) && s.text[i] != '\n'; i++ {
		switch c := s.text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			for i++; match.IsWordByte(s.byteAt(i)); {
				i++
			}
			return i
		}
	}
	return s.at
}

// readHeredoc takes the lines from here to the word that ends the first waiting heredoc.
func (s *scanner) readHeredoc() {
	if len(s.heredocs) == 0 {
		return
	}
	word, end := s.heredocs[0], s.at
	s.heredocs = s.heredocs[1:]
	for line := range strings.Lines(s.text[s.at:]) {
		end += len(line)
		after, begins := strings.CutPrefix(strings.TrimSpace(line), word)
		if begins && after == "" {
			break
		}
		if begins && s.CodeAfterHeredoc && !match.IsWordByte(after[0]) {
			end += strings.Index(line, word) + len(word) - len(line)
			break
		}
	}
	s.emit(String, end)
}
