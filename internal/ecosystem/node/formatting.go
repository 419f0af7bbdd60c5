package node

import (
	"slices"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// respellFormatting drops the parentheses that only wrap an expression, and spells out the semicolon that a line break implies.
func respellFormatting(code []lex.Token, _ string) map[int]string {
	words := map[int]string{}
	for i, t := range code {
		if end, inside := lex.Parenthesised(code, i); inside != nil && onlyWraps(code, i, end, inside) {
			words[t.Start], words[code[end-1].Start] = "", ""
		} else if endsAtLineBreak(code, i) {
			words[t.Start] = t.Text + " ;"
		}
	}
	return words
}

// endsAtLineBreak reports whether the token at i is a keyword such as return, which takes nothing from the next line.
func endsAtLineBreak(code []lex.Token, i int) bool {
	if !match.Words("return throw yield break continue").Has(code[i].Text) {
		return false
	}
	next := i + 1
	if lex.At(code, next).Text == ";" {
		next++
	}
	return next < len(code) && code[next].Text != "}" && (next > i+1 || lex.StartsLine(code, next))
}

// onlyWraps reports whether the parentheses code[open:end] hold all of one expression, so that
// no operator outside them could take a part of it.
func onlyWraps(code []lex.Token, open, end int, inside []string) bool {
	before, after := lex.At(code, open-1).Text, lex.At(code, end)
	// A line that begins with a name begins a statement, unless that name is an operator.
	newStatement := lex.StartsLine(code, end) && after.Kind == lex.Name && !match.Words("in instanceof as satisfies").Has(after.Text)
	closed := end == len(code) || match.Words(", ; ) ] }").Has(after.Text) || newStatement
	isElement := inside[0] == "<" && code[end-2].Text == ">" && !match.Words(", || ?? ? && =>").Any(inside)
	if isElement && match.Words("&& ? :").Has(before) {
		return closed || after.Text == ":"
	}
	// After an arrow, a brace would open a body.
	return closed && match.Words("= += -= *= /= %= |= &= ||= &&= ??= return throw =>").Has(before) && inside[0] != "{" && !slices.Contains(inside, ",")
}
