package php

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A definition is a function or a method with a body.
type definition struct {
	ecosystem.Function
	bare string
	// lead is the offset from which comments and attributes are its own.
	lead  int
	class class
}

type class struct {
	name             string
	lead, start, end int
	// runnable means that it extends another and is not abstract, as a class of tests is.
	runnable bool
}

func functions(t *ecosystem.Tree, p string) (found []ecosystem.Function) {
	for _, d := range definitions(t.Text(p)) {
		found = append(found, d.Function)
	}
	return found
}

func definitions(text string) (found []definition) {
	tokens := syntax.Code(text)
	var inside class
	statement := 0 // the index of the present statement's first token
	for i, token := range tokens {
		lead := lex.At(tokens, statement-1).End()
		switch word := strings.ToLower(token.Text); {
		case word == ";" || word == "{" || word == "}":
			statement = i + 1
		case match.Words("class trait enum").Has(word) && lex.At(tokens, i+1).Kind == lex.Name && !match.Words(":: -> new").Has(lex.At(tokens, i-1).Text):
			open := headEnd(tokens, i)
			head := match.Words(lex.Join(tokens[statement:open], " "))
			inside = class{tokens[i+1].Text, lead, token.Start, lex.At(tokens, lex.GroupEnd(tokens, open)-1).Start, head.Has("extends") && !head.Has("abstract")}
		case word == "function":
			d, ok := define(tokens, statement, i)
			if d.lead = lead; token.Start < inside.end {
				d.class, d.Name = inside, inside.name+"."+d.bare
			}
			if ok {
				found = append(found, d)
			}
		}
	}
	return found
}

// headEnd is the index of the next brace or semicolon outside brackets.
func headEnd(tokens []lex.Token, i int) int {
	for i < len(tokens) && tokens[i].Text != "{" && tokens[i].Text != ";" {
		i = lex.Next(tokens, i)
	}
	return i
}

func define(tokens []lex.Token, statement, keyword int) (d definition, ok bool) {
	name := keyword + 1
	if lex.At(tokens, name).Text == "&" {
		name++
	}
	if lex.At(tokens, name).Kind != lex.Name || lex.At(tokens, name+1).Text != "(" {
		return d, false
	}
	open := headEnd(tokens, name)
	end := lex.GroupEnd(tokens, open) - 1
	if lex.At(tokens, open).Text != "{" || end <= open {
		return d, false
	}
	returned := strings.TrimPrefix(lex.Join(tokens[lex.GroupEnd(tokens, name+1):open], ""), ":")
	static := slices.ContainsFunc(tokens[statement:keyword], func(t lex.Token) bool { return t.Text == "static" })
	d.bare = tokens[name].Text
	d.Function = ecosystem.Function{Name: d.bare, Line: tokens[keyword].Line, Body: tokens[open].End(), End: tokens[end].Start}
	if value, found := emptyValue(strings.ToLower(returned), static); found {
		d.Blank = " return " + value + "; "
	} else {
		// A null would fail any test that only calls it.
		d.Unblankable = "the type that it returns has no empty value"
	}
	return d, true
}

// emptyValue is what a blanked function of that type returns.
func emptyValue(returned string, static bool) (value string, found bool) {
	for member := range strings.SplitSeq(strings.ReplaceAll(returned, "?", "null|"), "|") {
		switch member {
		case "", "void":
			return "", true
		case "mixed", "null":
			return "null", true
		case "int", "float":
			return "0", true
		case "string":
			return "''", true
		case "bool", "false":
			return "false", true
		case "array", "iterable":
			return "[]", true
		case "self", "static":
			return "$this", !static
		}
	}
	return "", false
}
