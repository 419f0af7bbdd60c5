package elixir

import (
	"path"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// isKey reports whether the token at i is the key of a keyword list's entry.
func isKey(tokens []lex.Token, i int) bool {
	t, colon := lex.At(tokens, i), lex.At(tokens, i+1)
	return (t.Kind == lex.Name || t.Kind == lex.String) && colon.Text == ":" && colon.Start == t.End()
}

// keyword is the name at i, unless it is a key, an atom or a field.
func keyword(tokens []lex.Token, i int) string {
	t, before := lex.At(tokens, i), lex.At(tokens, i-1)
	if t.Kind != lex.Name || isKey(tokens, i) || (before.Text == ":" || before.Text == ".") && before.End() == t.Start {
		return ""
	}
	return t.Text
}

// skip is the index past the token at i, or past the brackets or the block that it opens.
func skip(tokens []lex.Token, i int) int {
	if word := keyword(tokens, i); word != "do" && word != "fn" {
		return lex.Next(tokens, i)
	}
	for depth := 0; i < len(tokens); i++ {
		switch keyword(tokens, i) {
		case "do", "fn":
			depth++
		case "end":
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(tokens)
}

// goesOn are the operators by which an expression continues over the end of a line.
const goesOn = match.Words(`, = | > < + ++ - -- * / && || == != <= >= <- -> => . and or in when`)

// expressionEnd is the index past the expression that starts at i.
func expressionEnd(tokens []lex.Token, i int) int {
	for i = skip(tokens, i); i < len(tokens); i = skip(tokens, i) {
		last, next := tokens[i-1], tokens[i]
		continues := next.Line == last.Line+strings.Count(last.Text, "\n") || last.Text == ":" || goesOn.Has(last.Text) || goesOn.Has(next.Text)
		if !continues || match.Words(") ] } ;").Has(next.Text) || keyword(tokens, i) == "end" {
			break
		}
	}
	return min(i, len(tokens))
}

// A clause is one def or defp with a body.
type clause struct {
	ecosystem.Function
	name string
	// start is the offset of its keyword.
	start int
}

func clauses(text string) (found []clause) {
	tokens := syntax.Code(text)
	var modules []ecosystem.Scope
	for i, t := range tokens {
		switch keyword(tokens, i) {
		case "defmodule":
			if open := bodyOf(tokens, i); open > 0 {
				modules = append(modules, ecosystem.Scope{Name: tokens[open-1].Text, End: tokens[skip(tokens, open)-1].Start})
			}
		case "def", "defp":
			if c, ok := clauseAt(tokens, i); ok {
				c.Name = ecosystem.Qualified(modules, t.Start, c.name)
				found = append(found, c)
			}
		}
	}
	return found
}

// bodyOf is the index of the `do` or `do:` that belongs to the definition at i, or -1.
func bodyOf(tokens []lex.Token, i int) int {
	for i++; i < len(tokens); i = lex.Next(tokens, i) {
		if tokens[i].Text == "do" {
			return i
		}
		if match.Words("def defp defmodule defmacro end").Has(tokens[i].Text) {
			break
		}
	}
	return -1
}

// skipsBody makes the body the right side of an operator that never reaches it. The
// compiler cannot tell that, and so has nothing to warn of.
const skipsBody = " Process.get(:loopproof_blanked) && ("

func clauseAt(tokens []lex.Token, def int) (c clause, ok bool) {
	name, open := lex.At(tokens, def+1), bodyOf(tokens, def)
	if name.Kind != lex.Name || name.Text == "unquote" || open < 0 || open+2 >= len(tokens) {
		return c, false
	}
	c = clause{name: name.Text, start: tokens[def].Start, Function: ecosystem.Function{Line: tokens[def].Line, Blank: skipsBody, AfterEnd: ") "}}
	if isKey(tokens, open) {
		c.Body, c.End = tokens[open+1].End(), tokens[expressionEnd(tokens, open+2)-1].End()
		return c, true
	}
	end := open + 1
	for end < len(tokens) && !match.Words("end rescue catch after else").Has(keyword(tokens, end)) {
		end = skip(tokens, end)
	}
	c.Body, c.End = tokens[open].End(), tokens[end-1].End()
	return c, end < len(tokens)
}

// functions lists each clause by itself, so that a new clause is tried though its function is old.
func functions(t *ecosystem.Tree, p string) (found []ecosystem.Function) {
	if path.Ext(p) != ".ex" {
		return nil
	}
	for _, c := range clauses(t.Text(p)) {
		found = append(found, c.Function)
	}
	return found
}
