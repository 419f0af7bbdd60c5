package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// directive matches a comment that some tool obeys: a first line such as #!/bin/sh, a word
// with a colon close behind the mark, as in //go:build, or a pragma such as @jsx.
var directive = match.Regexp(`^#!|^(//|/\*)(/ *<|[#@!]|[a-z]+:\S|export |line )|^[#/*\s]*(@(jsx|flow|\w+-)|\+build|-\*-|(type|coding|encoding|frozen_string_literal|pragma|fmt):|#(include|cgo))`)

// SameCode reports whether two versions of a file of code differ only in formatting, and in
// comments that no tool obeys.
func (r *Registry) SameCode(p string, before, after Files) bool {
	if !r.IsCode(p) {
		return false
	}
	was, is := r.Open(before).Text(p), r.Open(after).Text(p)
	return was != "" && was != is && slices.Equal(r.meaning(p, was), r.meaning(p, is))
}

// meaning lists a text's tokens, without the differences that a formatter makes.
func (r *Registry) meaning(p, text string) (words []string) {
	language := r.Language(p)
	tokens := match.Filter(language.Syntax.Tokens(text), func(t lex.Token) bool {
		return t.Kind != lex.Comment || directive.Matches(t.Text) || r.joined().suppression.Matches(t.Text)
	})
	// Where there are no braces, as in a shell, lines and their indentation give the structure.
	byLines := !slices.Contains(language.Syntax.Comments.List(), "//")
	var indents []int
	depth := 0
	for i, t := range tokens {
		if line := text[strings.LastIndexByte(text[:t.Start], '\n')+1 : t.Start]; byLines && depth == 0 && strings.TrimSpace(line) == "" {
			indents = append(slices.DeleteFunc(indents, func(n int) bool { return n >= len(line) }), len(line))
			words = append(words, strings.Repeat("\t", len(indents)))
		} else if language.Shell && i > 0 && tokens[i-1].End() < t.Start {
			words = append(words, " ")
		}
		last := i+1 == len(tokens) || tokens[i+1].Line > t.Line
		closes := i+1 < len(tokens) && match.Words(") ] }").Has(tokens[i+1].Text)
		switch {
		case t.Kind == lex.String && strings.ContainsAny(t.Text[:1], `"'`) && language.EitherQuote != nil && language.EitherQuote.Matches(t.Value()):
			words = append(words, `"`+t.Value())
		case t.Text == "," && closes && (last || !byLines), t.Text == ";" && !byLines && (last || closes):
		default:
			words = append(words, t.Text)
		}
		if t.Kind == lex.Punct && !language.Shell {
			depth = max(0, depth+strings.Count("([{", t.Text)-strings.Count(")]}", t.Text))
		}
	}
	return words
}

// Incidental reports whether a file is no part of the product as far as can be seen: it is no
// code, page or manifest, and no code or check names it. A Dockerfile or a CI workflow is incidental.
func (r *Registry) Incidental(p string, files Files, checks ...proof.Check) bool {
	t := r.Open(files)
	if r.IsCode(p) || r.IsManifest(p) || r.ToolsLeave(p) || r.NamedLikeConfig(p) || PageExtensions.Has(path.Ext(p)) || strings.HasPrefix(t.Text(p), "#!") {
		return false
	}
	// What lies in a folder may be read along with all the rest of it, so only a dot folder or the root will do.
	if top, _, nested := strings.Cut(p, "/"); nested && !strings.HasPrefix(top, ".") {
		return false
	}
	return !t.Follow(checks...).Names(p) && !slices.ContainsFunc(files.Paths(), func(other string) bool {
		return (r.IsCode(other) || PageExtensions.Has(path.Ext(other))) && !r.Vendored(other) && strings.Contains(t.Text(other), path.Base(p))
	})
}
