package ecosystem

import (
	"path"

	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// Spans finds the comments and strings in the text of a file named p.
func (r *Registry) Spans(p, text string) []formats.Span { return r.Language(p).Syntax.Spans(text) }

// PathStrings finds the pieces of code that may be paths.
func (r *Registry) PathStrings(p, text string) []formats.Span {
	spans := match.Filter(r.Spans(p, text), func(s formats.Span) bool { return !s.Comment && s.End-s.Start < 300 })
	var lines [][]int
	if bare := r.Language(p).PathLines; bare != nil {
		lines = bare.Compiled().FindAllStringIndex(text, -1)
	}
	for _, line := range lines {
		for _, w := range BareWord.Compiled().FindAllStringIndex(text[line[0]:line[1]], -1) {
			spans = append(spans, formats.Span{Start: line[0] + w[0], End: line[0] + w[1]})
		}
	}
	return spans
}

var (
	// Uncommented matches each line up to any #.
	Uncommented = match.Regexp(`(?m)^[^#\n]+`)
	// BareWord matches what may be a path or a glob, outside quotes.
	BareWord = match.Regexp(`[\w./*-]+`)
)

// Imports lists the files of the tree that p imports, where we read its language.
func (t *Tree) Imports(p string) []string {
	modules := t.Of(p).Roles.Modules
	if modules == nil {
		return nil
	}
	return Memo(t, "imports", p, func() []string { return modules.Imports(t, p) })
}

// ModuleName is the word by which others import p.
func (r *Registry) ModuleName(p string) string {
	if modules := r.Of(p).Roles.Modules; modules != nil && slash.Stem(p) == modules.Index {
		return path.Base(slash.Dir(p))
	}
	return slash.Stem(p)
}

// TestsInline reports whether a source file like p may hold its own tests.
func (r *Registry) TestsInline(p string) bool { return r.Of(p).Roles.InlineTest != nil }

// AsksIfTested quotes each place at which the code of a file named p asks whether a test runs it.
func (r *Registry) AsksIfTested(p, text string) []string {
	if !r.IsCode(p) {
		return nil
	}
	return r.joined().asksIfTested.Compiled().FindAllString(text, -1)
}
