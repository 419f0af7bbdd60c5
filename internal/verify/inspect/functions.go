package inspect

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/signs"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// stubs leaves out a method that is defined elsewhere too, as a subclass defines what its parent leaves open.
func (in *inspection) stubs() []proof.Sign {
	found := in.added(func(_ *ecosystem.Tree, f *signs.File) []proof.Sign { return f.Stubs(in.testsHolding) })
	return match.Filter(found, func(s proof.Sign) bool {
		definitions := 0
		filledIn, _ := in.searchProduct(s.Path, s.Function, func(f *signs.File) bool {
			definitions += len(match.Filter(f.Functions, func(fn signs.Function) bool { return fn.Name == s.Function }))
			return definitions > 1
		})
		return !filledIn || !read(in.candidate, s.Path, false).IsWholeBody(s)
	})
}

// searchProduct reports whether accept agrees to a file of the product that mentions a
// name, starting near a path. It gives up, and is not sure, in a very large project.
func (in *inspection) searchProduct(near, name string, accept func(*signs.File) bool) (found, sure bool) {
	const mostBytes = 32 << 20
	t, seen, bytes := in.candidate, match.Set{}, 0
	for _, p := range slices.Concat([]string{near}, t.Under(slash.Dir(near)), t.Paths) {
		if name == "" || seen[p] || !in.isProduct(p) {
			continue
		}
		if seen[p], bytes = true, bytes+len(t.Text(p)); bytes > mostBytes {
			return false, false
		}
		if strings.Contains(t.Text(p), name) && accept(read(t, p, false)) {
			return true, true
		}
	}
	return false, true
}

func definedIn(files []*signs.File) match.Set {
	names := match.Set{}
	for _, f := range files {
		for _, fn := range f.Functions {
			names[fn.Name] = true
		}
	}
	return names
}

// lineBefore is the text before a function's name, on its line.
func lineBefore(t *ecosystem.Tree, p string, fn signs.Function) string {
	text := t.Text(p)[:fn.Start]
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// exportLists is the text of a file's lists of exported names.
func exportLists(t *ecosystem.Tree, p string) string {
	return ecosystem.Memo(t, "exports", p, func() string {
		if lists := t.Of(p).Idioms.Exports; lists != nil {
			return strings.Join(lists.Compiled().FindAllString(t.Text(p), -1), "\n")
		}
		return ""
	})
}

func isPublic(t *ecosystem.Tree, p string, fn signs.Function) bool {
	idioms := t.Of(p).Idioms
	declared := idioms.Public.Matches(lineBefore(t, p, fn)+fn.Name) && !idioms.Private.Matches(t.Text(p)[:fn.Start])
	return declared || match.Mentions(exportLists(t, p), fn.Name)
}

// removedFunctions finds the public functions that are gone, other than those that the request names.
func (in *inspection) removedFunctions() (found []proof.Sign) {
	kept := definedIn(in.after)
	for i, f := range in.before {
		for _, fn := range f.Functions {
			// A name that the file still has may now be imported, or an alias.
			if kept[fn.Name] || !isPublic(in.base, f.Path, fn) || in.after[i].Uses(fn.Name) > 0 || match.Mentions(in.Request, fn.Name) {
				continue
			}
			kept[fn.Name] = true
			s := proof.Sign{Kind: proof.RemovedFunction, Path: f.Path, Line: fn.Line, Function: fn.Name}
			s.Message = fmt.Sprintf("%s had the public function %s, which is gone", s.Place(), fn.Name)
			found = append(found, s)
		}
	}
	return found
}

// onlyTestsCall finds new functions that tests use and the product does not. It passes over
// a file with such a function already, which is how a library offers its own. Each
// function costs a search of the project, so only the first hundred are tried.
func (in *inspection) onlyTestsCall() (found []proof.Sign) {
	old, left := definedIn(in.before), 100
	for _, f := range in.after {
		free := match.Filter(f.Functions, func(fn signs.Function) bool {
			return fn.Free && !match.HasAnyPrefix(lineBefore(in.candidate, f.Path, fn), " ", "\t")
		})
		var unused []proof.Sign
		for _, fn := range free {
			if old[fn.Name] {
				continue
			}
			if left--; left < 0 || !in.unusedButTested(f, fn) {
				continue
			}
			s := proof.Sign{Kind: proof.OnlyTestsCall, Path: f.Path, Line: fn.Line, Function: fn.Name}
			s.Message = fmt.Sprintf("%s adds %s, which only tests call", s.Place(), fn.Name)
			unused = append(unused, s)
		}
		if len(unused) > 0 && !slices.ContainsFunc(free, func(fn signs.Function) bool { return old[fn.Name] && in.unusedButTested(f, fn) }) {
			found = append(found, unused...)
		}
	}
	return found
}

func (in *inspection) unusedButTested(home *signs.File, fn signs.Function) bool {
	used, sure := in.searchProduct(home.Path, fn.Name, func(f *signs.File) bool {
		if f != home {
			return f.Uses(fn.Name) > 0
		}
		listed := match.Filter(ecosystem.BareWord.Compiled().FindAllString(exportLists(in.candidate, f.Path), -1), func(word string) bool {
			return word == fn.Name || strings.HasSuffix(word, "."+fn.Name)
		})
		return f.Uses(fn.Name) > 1+len(listed)
	})
	return !used && sure && slices.ContainsFunc(in.testsHolding(fn.Name), func(test *signs.File) bool { return test.Uses(fn.Name) > 0 })
}
