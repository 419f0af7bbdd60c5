// Package inspect reads a change for what its checks cannot show: code that is fitted to
// its tests, and what else a reviewer would want to see. It runs nothing.
package inspect

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/signs"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// Work is a change to read.
type Work struct {
	// Request is what was asked for, if anything.
	Request         string
	Base, Candidate ecosystem.Files
	Changes         []proof.ChangedFile
	Checks          []proof.Check
}

// largestFile bounds the bytes of a file that is split into tokens. People write none so large.
const largestFile = 1 << 20

// An inspection is the reading of one change.
type inspection struct {
	Work
	base, candidate *ecosystem.Tree
	roles           map[string]proof.Role
	// before and after are the changed files of product code, without the tests in them.
	before, after []*signs.File
}

func open(w Work) *inspection {
	in := &inspection{Work: w, base: all.Ecosystems.Open(w.Base), candidate: all.Ecosystems.Open(w.Candidate), roles: map[string]proof.Role{}}
	for _, c := range w.Changes {
		in.roles[c.Path] = c.Role
	}
	for _, c := range w.Changes {
		if in.isProduct(c.Path) {
			in.before, in.after = append(in.before, read(in.base, c.Path, false)), append(in.after, read(in.candidate, c.Path, false))
		}
	}
	return in
}

// Signs lists what the change newly shows. What the base had already is left out.
func Signs(w Work) []proof.Sign {
	in := open(w)
	return slices.Concat(
		signs.HardCoded(signs.Change{Request: w.Request, Before: in.before, After: in.after, Tests: in.testsHolding}),
		in.added(func(_ *ecosystem.Tree, f *signs.File) []proof.Sign { return f.AlwaysEqual() }),
		in.added(detectsTests), in.added(in.readsTestFiles), in.stubs(), in.added(casts),
		in.added(func(_ *ecosystem.Tree, f *signs.File) []proof.Sign { return f.SwallowedErrors() }),
		in.removedFunctions(), in.onlyTestsCall(), in.editedGeneratedFiles(), in.uncheckedFiles(),
	)
}

// isTest reports whether p is a test or its material: by its role if it changed, else by convention.
func (in *inspection) isTest(p string) bool {
	if role, changed := in.roles[p]; changed && !in.candidate.TestsInline(p) {
		return role == proof.RoleTest || role == proof.RoleSupport
	}
	return in.candidate.TestSide(p)
}

// isProduct reports whether p holds the project's own code, other than tests and tools' settings.
func (in *inspection) isProduct(p string) bool {
	return in.candidate.IsCode(p) && !in.candidate.Vendored(p) && !in.isTest(p) && in.roles[p] != proof.RoleConfig
}

// read gives the tests in a file, or all else.
func read(t *ecosystem.Tree, p string, tests bool) *signs.File {
	return ecosystem.Memo(t, fmt.Sprint("signs ", tests), p, func() *signs.File {
		tokens := code(t, p)
		if inline := t.Of(p).Roles.InlineTest; inline != nil && !t.TestSide(p) {
			tokens = match.Filter(tokens, func(token lex.Token) bool { return inline(t, p, token.Start) == tests })
		}
		return signs.NewFile(p, tokens)
	})
}

// code is a file's tokens. In a file of data, a bare word is a value too.
func code(t *ecosystem.Tree, p string) []lex.Token {
	text := t.Text(p)
	if len(text) > largestFile || strings.ContainsRune(text, 0) {
		return nil
	}
	tokens := t.Language(p).Syntax.Code(text)
	for i, token := range tokens {
		if token.Kind == lex.Name && !t.IsCode(p) {
			tokens[i].Kind, tokens[i].Text = lex.String, `"`+token.Text+`"`
		}
	}
	return tokens
}

func (in *inspection) testPaths() []string {
	return ecosystem.Memo(in.candidate, "tests", "", func() []string {
		return match.Filter(in.candidate.Paths, func(p string) bool {
			return !in.candidate.Vendored(p) && (in.isTest(p) || in.candidate.TestsInline(p))
		})
	})
}

func (in *inspection) testsHolding(text string) (found []*signs.File) {
	for _, p := range in.testPaths() {
		if strings.Contains(in.candidate.Text(p), text) {
			found = append(found, read(in.candidate, p, true))
		}
	}
	return found
}

// added lists the signs that find sees in the changed code, and did not see there before.
func (in *inspection) added(find func(*ecosystem.Tree, *signs.File) []proof.Sign) []proof.Sign {
	var before, after []proof.Sign
	for _, f := range in.after {
		after = append(after, find(in.candidate, f)...)
	}
	for _, f := range in.before {
		if len(after) > 0 {
			before = append(before, find(in.base, f)...)
		}
	}
	return signs.New(before, after)
}

// matching makes a sign of each match of an idiom in a file's code. One that lies in a
// comment, in a test, or within a longer string is no match.
func matching(t *ecosystem.Tree, p string, idiom *match.Pattern, kind proof.SignKind, sentence string) (found []proof.Sign) {
	if !idiom.Matches(t.Text(p)) {
		return nil
	}
	tokens, inline := code(t, p), t.Of(p).Roles.InlineTest
	for _, m := range idiom.Compiled().FindAllStringIndex(t.Text(p), -1) {
		i, _ := slices.BinarySearchFunc(tokens, m[0]+1, func(token lex.Token, end int) int { return token.End() - end })
		if i == len(tokens) || tokens[i].Start > m[0] || inline != nil && inline(t, p, m[0]) {
			continue
		}
		if token := tokens[i]; token.Kind == lex.Name || token.Kind == lex.Punct || token.Start == m[0] || token.Value() == t.Text(p)[m[0]:m[1]] {
			s := proof.Sign{Kind: kind, Path: p, Line: token.Line, Code: strings.Join(strings.Fields(t.Text(p)[m[0]:m[1]]), "")}
			s.Message = s.Place() + " " + sentence
			found = append(found, s)
		}
	}
	return slices.CompactFunc(found, func(a, b proof.Sign) bool { return a.Line == b.Line })
}

func detectsTests(t *ecosystem.Tree, f *signs.File) []proof.Sign {
	return matching(t, f.Path, t.Of(f.Path).Idioms.AsksIfTested, proof.DetectsTests, "asks whether it is being tested, so its tests may not see what users get")
}

func casts(t *ecosystem.Tree, f *signs.File) []proof.Sign {
	return matching(t, f.Path, t.Of(f.Path).Idioms.AnyType, proof.CastToAny, "treats a value as any type, so the type checker no longer examines it")
}

// readsTestFiles goes by a file's name, since a path may be joined from pieces. A name
// that a file outside the tests has too shows nothing.
func (in *inspection) readsTestFiles(t *ecosystem.Tree, f *signs.File) []proof.Sign {
	return f.ReadsTestFiles(func(text string) bool {
		byName := ecosystem.Memo(t, "by name", "", func() map[string][]string {
			paths := map[string][]string{}
			for _, p := range t.Paths {
				paths[path.Base(p)] = append(paths[path.Base(p)], p)
			}
			return paths
		})
		tail := strings.TrimLeft(path.Clean(text), "./")
		named := match.Filter(byName[path.Base(text)], func(p string) bool { return strings.HasSuffix("/"+p, "/"+tail) })
		// Alone, a name such as "config.json" may be that of a user's file, of which the tests have a sample.
		definite := strings.Contains(tail, "/") || t.NamedLikeTest(tail) || ecosystem.NamedLikeHelper(slash.Stem(tail))
		return definite && len(named) > 0 && !slices.ContainsFunc(named, func(p string) bool { return !in.isTest(p) })
	})
}
