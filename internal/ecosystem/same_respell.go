package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// respell gives, by their offsets, the tokens that mean less or more than their text, with the
// words that stand for each. It knows two kinds of syntax: the indented one with f"" strings,
// and the one with “ strings, whose semicolons are optional.
func respell(language *Language, text string) map[int]string {
	words := map[int]string{}
	indented := language.Syntax.EmbedIn.Has("f")
	templated := language.Syntax.EmbedIn.Has("`") && language.Syntax.Comments.Has("//")
	if language.EitherQuote == nil || !indented && !templated {
		return words
	}
	code, depth := language.Syntax.Code(text), 0
	for i, t := range code {
		switch {
		case t.Text == "(":
			if end := lex.GroupEnd(code, i); code[end-1].Text == ")" && onlyWraps(code, i, end, depth, indented) {
				words[t.Start], words[code[end-1].Start] = "", ""
			}
		case indented && depth == 0 && isDocstring(code, i, text):
			// One that is all of a body cannot be left out.
			own, _ := t.Indentation(text)
			if next, _ := lex.At(code, i+1).Indentation(text); next == own {
				words[t.Start] = ""
			} else {
				words[t.Start] = "docstring"
			}
		case !indented && endsAtLineBreak(code, i):
			words[t.Start] = t.Text + " ;"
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
	alone := first && startsLine(code, i+1) && lex.At(code, i+1).Kind != lex.String
	return alone && !strings.Contains(t.Text, ">>>") && !match.ContainsAny(text, "__doc__", "getdoc")
}

// startsLine reports whether a line, or the text, ends before the token at i.
func startsLine(code []lex.Token, i int) bool {
	return i == len(code) || code[i].Line > code[i-1].Line+strings.Count(code[i-1].Text, "\n")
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
	return next < len(code) && code[next].Text != "}" && (next > i+1 || startsLine(code, next))
}

const assigning = match.Words("= += -= *= /= %= |= &= ||= &&= ??=")

// onlyWraps reports whether the parentheses code[open:end] hold all of one expression, so that
// no operator outside them could take a part of it. depth counts the brackets around them.
func onlyWraps(code []lex.Token, open, end, depth int, indented bool) bool {
	var outermost []string
	for i := open + 1; i < end-1; i = lex.Next(code, i) {
		outermost = append(outermost, code[i].Text)
	}
	if outermost == nil {
		return false
	}
	before, after := lex.At(code, open-1).Text, lex.At(code, end)
	closed := end == len(code) || match.Words(", ; ) ] }").Has(after.Text)
	if !indented {
		// A line that begins with a name begins a statement, unless that name is an operator.
		closed = closed || startsLine(code, end) && after.Kind == lex.Name && !match.Words("in instanceof as satisfies").Has(after.Text)
		if isElement := outermost[0] == "<" && code[end-2].Text == ">" && !match.Words(", || ?? ? && =>").Any(outermost); isElement && match.Words("&& ? :").Has(before) {
			return closed || after.Text == ":"
		}
		// After an arrow, a brace would open a body.
		return closed && (assigning + " return throw =>").Has(before) && outermost[0] != "{" && !slices.Contains(outermost, ",")
	}
	closed = closed || depth == 0 && startsLine(code, end)
	switch {
	case before == "import":
		return closed
	case match.Words(", for yield := = :").Any(outermost) || outermost[0] == "*":
		return false
	case match.Words("if elif while").Has(before):
		return depth == 0 && after.Text == ":"
	}
	return closed && ((assigning + " : return assert").Has(before) || before == "," && depth == 0)
}
