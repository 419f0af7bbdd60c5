package lex

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

type scanner struct {
	*Syntax
	text     string
	at, line int
	tokens   []Token
	comments []string
	// quotes has the longest first.
	quotes []string
	// open are the strings whose embedded code is being read, the innermost last.
	open []literal
	// heredocs are the words that end the strings which begin on the next line.
	heredocs []string
}

func newScanner(x *Syntax, text string) *scanner {
	s := &scanner{Syntax: x, text: text, line: 1, comments: x.Comments.List()}
	s.quotes = slices.Concat(x.Quotes.List(), x.LongQuotes.List(), x.RawQuotes.List())
	slices.SortFunc(s.quotes, func(a, b string) int { return len(b) - len(a) })
	s.at = len(text) - len(strings.TrimPrefix(text, "\ufeff"))
	return s
}

func (s *scanner) run() []Token {
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case c == '\n':
			s.at, s.line = s.at+1, s.line+1
			s.readHeredoc()
		case c <= ' ':
			s.at++
		default:
			s.emit(s.next())
		}
	}
	return s.tokens
}

// emit takes the text up to end as a token, but for the line break that may end it.
func (s *scanner) emit(kind Kind, end int) {
	text := strings.TrimRight(s.text[s.at:end], "\r\n")
	if text != "" {
		s.tokens = append(s.tokens, Token{kind, s.at, s.line, text})
		s.at, s.line = s.at+len(text), s.line+strings.Count(text, "\n")
	}
}

// next gives the kind and the end of the token that starts here.
func (s *scanner) next() (Kind, int) {
	if l, resumes := s.leaveCode(); resumes {
		return String, s.stringEnd(l, s.at+1)
	}
	if end := s.commentEnd(); end > s.at {
		return Comment, end
	}
	c, name := s.text[s.at], s.nameEnd()
	if isDigit(c) {
		return Number, s.numberEnd()
	}
	if l, from, opens := s.opening(name); opens {
		return String, s.stringEnd(l, from)
	}
	if name > s.at {
		return Name, name
	}
	if end := s.regexpEnd(); end > s.at {
		return Regexp, end
	}
	if m := s.match(s.Heredoc, '<'); m != nil {
		s.heredocs = append(s.heredocs, m[1])
		return Punct, s.at + len(m[0])
	}
	return Punct, s.punctEnd()
}

// match tries a pattern here, if the byte here is its first. The pattern begins with ^.
func (s *scanner) match(p *match.Pattern, first byte) []string {
	const longest = 100
	if s.text[s.at] != first {
		return nil
	}
	return p.Groups(s.text[s.at:min(s.at+longest, len(s.text))])
}

func (s *scanner) commentEnd() int {
	rest := s.text[s.at:]
	if s.Block[0] != "" && strings.HasPrefix(rest, s.Block[0]) {
		return s.blockEnd()
	}
	inWord := s.AfterSpace && s.at > 0 && s.text[s.at-1] > ' '
	if !inWord && match.HasAnyPrefix(rest, s.comments...) && !match.HasAnyPrefix(rest, s.NotComments.List()...) {
		return s.lineEnd(s.at)
	}
	return s.at
}

func (s *scanner) blockEnd() int {
	opening, closing := s.Block[0], s.Block[1]
	for i, depth := s.at+len(opening), 1; i < len(s.text); {
		switch {
		case strings.HasPrefix(s.text[i:], closing):
			if depth, i = depth-1, i+len(closing); depth == 0 {
				return i
			}
		case s.Nested && strings.HasPrefix(s.text[i:], opening):
			depth, i = depth+1, i+len(opening)
		default:
			i++
		}
	}
	return len(s.text)
}

func (s *scanner) lineEnd(i int) int {
	if n := strings.IndexByte(s.text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(s.text)
}

// byteAt is 0 past the end of the text.
func (s *scanner) byteAt(i int) byte {
	if i < len(s.text) {
		return s.text[i]
	}
	return 0
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func among(set string, c byte) bool { return strings.IndexByte(set, c) >= 0 }

func (s *scanner) nameEnd() int {
	end := s.at
	for match.IsWordByte(s.byteAt(end)) || among(s.NameBytes, s.byteAt(end)) {
		end++
	}
	if end > s.at && among(s.NameEnds, s.byteAt(end)) && s.byteAt(end+1) != '=' {
		end++
	}
	return end
}

// numberEnd takes in a fraction, an exponent and a suffix, but not a range's dots.
func (s *scanner) numberEnd() int {
	hexadecimal := match.HasAnyPrefix(s.text[s.at:], "0x", "0X")
	for end := s.at + 1; ; end++ {
		c := s.byteAt(end)
		signed := among("+-", c) && among("eE", s.text[end-1]) && !hexadecimal
		joins := (c == '.' || signed) && isDigit(s.byteAt(end+1))
		if !match.IsWordByte(c) && !joins {
			return end
		}
	}
}

// Any other punctuation is one byte long. An escaped quote opens no string.
const operators = match.Words(`=== !== ... ..= <=> **= <<= >>= &&= ||= ??=
	== != <= >= && || ++ -- += -= *= /= %= &= |= ^= => -> <- :: := << >> ** ?? ?. &. .. =~ !~ \" \'`)

func (s *scanner) punctEnd() int {
	if next := s.byteAt(s.at + 1); next <= ' ' || match.IsWordByte(next) {
		return s.at + 1
	}
	for end := min(s.at+3, len(s.text)); end > s.at+1; end-- {
		if mark := s.text[s.at:end]; operators.Has(mark) || s.Marks.Has(mark) {
			return end
		}
	}
	return s.at + 1
}

// beforeValues are the keywords after which an operator cannot stand.
const beforeValues = match.Words("return typeof case in of yield await else if elsif unless when while until and or not")

// expectsValue reports whether the "/" or "%" here starts a value, and is no operator.
func (s *scanner) expectsValue() bool {
	i := len(s.tokens) - 1
	for i >= 0 && s.tokens[i].Kind == Comment {
		i--
	}
	// Where calls need no brackets, a line break ends a statement.
	bare := s.Percent != nil
	if i < 0 || bare && strings.Contains(s.text[s.tokens[i].End():s.at], "\n") {
		return true
	}
	switch last := s.tokens[i]; last.Kind {
	case Punct:
		// "</" closes a tag.
		return !match.Words(") ] } < ++ --").Has(last.Text) && !s.Marks.Has(last.Text)
	case Name:
		// There, "f /x/" has an argument and "f / x" has none.
		argument := bare && last.End() < s.at && !among(" =", s.byteAt(s.at+1))
		return argument || beforeValues.Has(last.Text)
	default:
		return last.Kind == String && s.Embed != "" && strings.HasSuffix(last.Text, s.Embed)
	}
}
