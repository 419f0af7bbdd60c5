package python

import (
	"strings"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// respellFormatting drops docstrings, and the parentheses that only wrap an expression.
func respellFormatting(code []lex.Token, text string) map[int]string {
	words, depth := map[int]string{}, 0
	for i, t := range code {
		if end, inside := lex.Parenthesised(code, i); inside != nil && onlyWraps(code, i, end, inside, depth) {
			words[t.Start], words[code[end-1].Start] = "", ""
		} else if depth == 0 && isDocstring(code, i, text) {
			words[t.Start] = ""
			// One that is all of a body cannot be left out.
			own, _ := t.Indentation(text)
			if next, _ := lex.At(code, i+1).Indentation(text); next != own {
				words[t.Start] = "docstring"
			}
		}
		if t.Kind == lex.Punct {
			depth = max(0, depth+strings.Count("([{", t.Text)-strings.Count(")]}", t.Text))
		}
	}
	return words
}

var closedDocstring = match.Regexp(`(?s)^[rR]?(?:""".*"""|'''.*''')$`)

// isDocstring reports whether the token at i opens a file or a body, and is neither a doctest nor read by the file's code.
func isDocstring(code []lex.Token, i int, text string) bool {
	t := code[i]
	if t.Kind != lex.String || i > 0 && code[i-1].Text != ":" || !closedDocstring.Matches(t.Text) {
		return false
	}
	_, first := t.Indentation(text)
	alone := first && lex.StartsLine(code, i+1) && lex.At(code, i+1).Kind != lex.String
	return alone && !strings.Contains(t.Text, ">>>") && !match.ContainsAny(text, "__doc__", "getdoc")
}

// onlyWraps reports whether the parentheses code[open:end] hold all of one expression, so that
// no operator outside them could take a part of it. depth counts the brackets around them.
func onlyWraps(code []lex.Token, open, end int, inside []string, depth int) bool {
	before, after := lex.At(code, open-1).Text, lex.At(code, end).Text
	closed := end == len(code) || match.Words(", ; ) ] }").Has(after) || depth == 0 && lex.StartsLine(code, end)
	switch {
	case before == "import":
		return closed
	case match.Words(", for yield := = :").Any(inside) || inside[0] == "*":
		return false
	case match.Words("if elif while").Has(before):
		return depth == 0 && after == ":"
	}
	return closed && (match.Words("= += -= *= /= %= |= &= : return assert").Has(before) || before == "," && depth == 0)
}
