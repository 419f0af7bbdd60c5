// Package lex splits code into tokens. It knows no language: a [Syntax] says how
// one writes its comments and strings. It does no I/O, and accepts any text.
//
// It is no parser. The text between JSX or HTML tags is read as if it were code.
package lex

import (
	"strings"

	"loopproof/internal/sys/match"
)

// A Syntax says how a language writes comments, strings and names.
type Syntax struct {
	// Comments are the marks that start a comment, which ends with its line. With
	// AfterSpace, they do so only at the start of a word.
	Comments   match.Words
	AfterSpace bool
	// NotComments start like a comment and are code, as #[ is.
	NotComments match.Words
	// Block holds the marks that open and close a comment. With Nested, one may hold another.
	Block  [2]string
	Nested bool

	// Quotes open and close a string that ends with its line at the latest, so that
	// a stray one spoils little. LongQuotes may span lines. So may RawQuotes, in
	// which a backslash escapes nothing.
	Quotes, LongQuotes, RawQuotes match.Words
	// Prefixes are the names that belong to a string which follows at once, as in b"x".
	// Those among Fenced start a raw string that may have fences, as in r#"x"#.
	// Those among Bracketed start one that has brackets within its quotes, as in R"(x)".
	Prefixes, Fenced, Bracketed match.Words
	// Embed opens code inside a string, and "}" closes it. It does so in the strings
	// whose quote or prefix is among EmbedIn.
	Embed   string
	EmbedIn match.Words
	// Heredoc matches the start of a string whose text begins on the next line. Its
	// group is the word that ends the text.
	Heredoc *match.Pattern
	// CodeAfterHeredoc means that code may follow that word on its line.
	CodeAfterHeredoc bool
	// Percent matches the start of a string that chooses its own delimiter, as %w[ does.
	// The match ends with that delimiter.
	Percent *match.Pattern
	// Sigil is like Percent, for one that starts with "~" and whose brackets do not nest.
	Sigil *match.Pattern
	// Marks are two bytes of punctuation whose second opens nothing, as in the variable $'.
	Marks match.Words
	// Regexps are written between slashes.
	Regexps bool
	// Lifetimes means that a single quote opens a string only around one character.
	Lifetimes bool

	// NameBytes may stand anywhere in a name, besides letters, digits and "_".
	// NameEnds may stand at its end.
	NameBytes, NameEnds string
}

// These serve the languages that need no Syntax of their own.
var (
	// Slashes has the comments of C.
	Slashes = Syntax{Comments: "//", Block: [2]string{"/*", "*/"}, Quotes: `" '`, LongQuotes: `""" '''`}
	// Hashes has the comments of most scripts and settings files.
	Hashes = Syntax{Comments: "#", Quotes: `" '`, LongQuotes: `""" '''`}
)

// Kind says what a token is.
type Kind uint8

// The kinds of token.
const (
	// Punct is an operator or a bracket.
	Punct Kind = iota
	// Name is an identifier or a keyword.
	Name
	Number
	// String includes its prefix and quotes. A string that embeds code comes in
	// pieces, with the code's tokens between them: "`a${", "b", "}c`".
	String
	Regexp
	Comment
)

// A Token is a piece of the text.
type Token struct {
	Kind Kind
	// Start is its offset in bytes, and Line the line on which it starts, from 1.
	Start, Line int
	Text        string
}

// End is the offset just past the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// IsLiteral reports whether the token is a number, a string or a regular expression.
func (t Token) IsLiteral() bool { return t.Kind == Number || t.Kind == String || t.Kind == Regexp }

// Value is a quoted string's text without its prefix and quotes. Escapes stay as
// they are written. For any other token it is the whole text.
func (t Token) Value() string {
	open := strings.IndexAny(t.Text, "\"'`")
	if t.Kind != String || open < 0 {
		return t.Text
	}
	prefix, quote := t.Text[:open], t.Text[open:open+1]
	if strings.Trim(prefix, "bcfrtuBFRTU#") != "" {
		return strings.TrimSuffix(t.Text, quote) // It follows embedded code.
	}
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(t.Text[open:], triple) {
		quote = triple
	}
	fence := strings.Repeat("#", strings.Count(prefix, "#"))
	return strings.TrimSuffix(t.Text[open+len(quote):], quote+fence)
}

// Tokens splits text. The tokens are in order, and together hold all of it but
// its white space and any byte-order mark.
func (x *Syntax) Tokens(text string) []Token { return newScanner(x, text).run() }

// Code is Tokens without the comments.
func (x *Syntax) Code(text string) []Token {
	return match.Filter(x.Tokens(text), func(t Token) bool { return t.Kind != Comment })
}

// Blanked is the text with x for each byte of its strings and regular expressions,
// and a space for each byte of its comments. Offsets stay as they are.
func (x *Syntax) Blanked(text string) string {
	out := []byte(text)
	for _, t := range x.Tokens(text) {
		switch t.Kind {
		case String, Regexp:
			copy(out[t.Start:], strings.Repeat("x", len(t.Text)))
		case Comment:
			copy(out[t.Start:], strings.Repeat(" ", len(t.Text)))
		}
	}
	return string(out)
}

// GroupEnd is the index past the bracket that closes the one at i, or len(tokens) if none does.
func GroupEnd(tokens []Token, i int) int {
	for depth := 0; i < len(tokens); i++ {
		switch tokens[i].Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			if depth--; depth <= 0 {
				return i + 1
			}
		}
	}
	return len(tokens)
}

// Join is the tokens' texts, with a separator between them.
func Join(tokens []Token, separator string) string {
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.Text
	}
	return strings.Join(texts, separator)
}

// Next is the index past the token at i, or past the whole group that it opens.
func Next(tokens []Token, i int) int {
	if text := At(tokens, i).Text; text == "(" || text == "[" || text == "{" {
		return GroupEnd(tokens, i)
	}
	return i + 1
}

// At is the token at i, or an empty one outside the list.
func At(tokens []Token, i int) Token {
	if i < 0 || i >= len(tokens) {
		return Token{}
	}
	return tokens[i]
}

// Indentation is the white space that begins the token's line in text. first reports
// whether the token follows it at once.
func (t Token) Indentation(text string) (space string, first bool) {
	before := text[strings.LastIndexByte(text[:t.Start], '\n')+1 : t.Start]
	rest := strings.TrimLeft(before, " \t")
	return before[:len(before)-len(rest)], rest == ""
}
