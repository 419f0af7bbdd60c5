package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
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
	was, errWas := r.Open(before).Load(p)
	is, errIs := r.Open(after).Load(p)
	return errWas == nil && errIs == nil && !slices.Equal(was, is) && slices.Equal(r.meaning(p, string(was)), r.meaning(p, string(is)))
}

// meaning lists a text's tokens, without the differences that a formatter makes.
func (r *Registry) meaning(p, text string) (words []string) {
	language := r.Language(p)
	tokens := match.Filter(language.Syntax.Tokens(text), func(t lex.Token) bool {
		return t.Kind != lex.Comment || directive.Matches(t.Text) || r.joined().suppression.Matches(t.Text)
	})
	// Where there are no braces, as in a shell, lines and their indentation give the structure.
	byLines := !slices.Contains(language.Syntax.Comments.List(), "//")
	var respelled map[int]string
	if language.Respell != nil {
		respelled = language.Respell(language.Syntax.Code(text), text)
	}
	var indents []int
	depth := 0
	for i, t := range tokens {
		word, isRespelled := respelled[t.Start]
		if isRespelled && word == "" && t.Kind == lex.String {
			continue
		}
		if line := text[strings.LastIndexByte(text[:t.Start], '\n')+1 : t.Start]; byLines && depth == 0 && strings.TrimSpace(line) == "" {
			indents = append(slices.DeleteFunc(indents, func(n int) bool { return n >= len(line) }), len(line))
			words = append(words, strings.Repeat("\t", len(indents)))
		} else if language.Shell && i > 0 && tokens[i-1].End() < t.Start {
			words = append(words, " ")
		}
		last := i+1 == len(tokens) || tokens[i+1].Line > t.Line
		closes := i+1 < len(tokens) && match.Words(") ] }").Has(tokens[i+1].Text)
		switch {
		case isRespelled:
			words = append(words, strings.Fields(word)...)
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
	trace := t.Follow(checks...)
	if top, _, nested := strings.Cut(p, "/"); nested && !strings.HasPrefix(top, ".") && (!isDeclaration(p) || t.mayReadFolder(top, trace)) {
		return false
	}
	return !trace.Names(p) && !slices.ContainsFunc(files.Paths(), func(other string) bool {
		return r.isCodeOrPage(other) && !r.Vendored(other) && strings.Contains(t.Text(other), path.Base(p))
	})
}

func (r *Registry) isCodeOrPage(p string) bool { return r.IsCode(p) || PageExtensions.Has(path.Ext(p)) }

// isDeclaration tells settings from what may be source, in a language that we do not know.
func isDeclaration(p string) bool {
	return match.Words(".yaml .yml .json .jsonc .toml .ini .cfg .conf .service").Has(path.Ext(p)) || strings.Contains(path.Base(p), "Dockerfile")
}

// Frameworks read these, like the pageFolders, although nothing names them.
const dataFolders = match.Words("config conf resources data _data db migrations i18n lang translations")

// mayReadFolder reports whether a folder at the root may be read as a whole: it holds code,
// a framework knows its name, or code, a tool's settings or a check spells it.
func (t *Tree) mayReadFolder(top string, trace *Trace) bool {
	if (pageFolders + " " + dataFolders).Has(top) || slices.ContainsFunc(trace.Sources, func(s Source) bool { return match.Mentions(s.Text, top) }) {
		return true
	}
	return slices.ContainsFunc(t.Paths, func(p string) bool {
		reads := t.isCodeOrPage(p) || t.IsManifest(p) || t.NamedLikeConfig(p)
		return reads && !t.Vendored(p) && (slash.Within(p, top) || match.Mentions(t.Text(p), top))
	})
}
