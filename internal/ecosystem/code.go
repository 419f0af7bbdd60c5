package ecosystem

import (
	"path"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// Tokens splits the text of the file p.
func (t *Tree) Tokens(p string) []lex.Token {
	return Memo(t, "tokens", p, func() []lex.Token { return t.Language(p).Syntax.Tokens(t.Text(p)) })
}

// PathStrings finds the pieces of p's code that may be paths.
func (t *Tree) PathStrings(p string) []lex.Token {
	return Memo(t, "strings", p, func() []lex.Token {
		language, text := t.Language(p), t.Text(p)
		found := match.Filter(language.Syntax.Tokens(text), func(s lex.Token) bool { return s.Kind == lex.String && len(s.Text) < 300 })
		if language.PathLines == nil {
			return found
		}
		for _, line := range language.PathLines.Compiled().FindAllStringIndex(text, -1) {
			for _, w := range BareWord.Compiled().FindAllStringIndex(text[line[0]:line[1]], -1) {
				found = append(found, lex.Token{Start: line[0] + w[0], Text: text[line[0]+w[0] : line[0]+w[1]]})
			}
		}
		return found
	})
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
