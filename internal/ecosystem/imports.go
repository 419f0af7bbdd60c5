package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

// A moduleSystem is what we must know of a language to tell its test helpers
// from the code under test.
type moduleSystem interface {
	language() language
	// imports lists the files of the tree that p imports.
	imports(t *tree, p string) []string
	// traits describes the module from its text and its package's manifest.
	traits(t *tree, p string) traits
}

type traits struct {
	// entry means that the package offers it to its users.
	entry bool
	// packaged means that it lies in the package's source, and stray that the
	// package has such a place and it lies elsewhere.
	packaged, stray bool
	// framework means that it imports a test framework.
	framework bool
	// asserts means that it defines something like an assertion.
	asserts bool
	// onlyData means that it defines no behaviour.
	onlyData bool
	// tests means that it defines tests.
	tests bool
}

// modules answers questions about one tree's imports.
type modules struct {
	moduleSystem
	ch   *change
	tree *tree
}

// importsOf lists the files of the tree that p imports, where we read its language.
func importsOf(t *tree, p string) []string {
	switch languageOf(p) {
	case langJS:
		return javascript{}.imports(t, p)
	case langPython:
		return python{}.imports(t, p)
	}
	return nil
}

// moduleName is the word by which others import p.
func moduleName(p string) string {
	if name := stem(p); name != "index" && name != "__init__" {
		return name
	}
	return path.Base(dirOf(p))
}

// importers lists the check files that import p, or reports that the product does.
func (m modules) importers(p string) (judges []string, product bool) {
	name := moduleName(p)
	for q := range m.tree.around(p, "", func(q string) bool { return languageOf(q) == m.language() }) {
		if !strings.Contains(m.tree.text(q), name) && dirOf(q) != dirOf(p) || !slices.Contains(m.imports(m.tree, q), p) {
			continue
		}
		if !m.ch.judging(m.tree, q) && !m.helper(q) {
			return nil, true
		}
		judges = append(judges, q)
	}
	return judges, false
}

func (m modules) inProduct(p string) bool {
	_, imported := m.importers(p)
	return imported || m.traits(m.tree, p).entry
}

// role decides a module that no configuration names.
func (m modules) role(p string) proof.Role {
	dir, amongTests := testFolder(m.tree, p)
	if !amongTests && !namedLikeTest(p) {
		if m.helper(p) {
			return proof.RoleSupport
		}
		return proof.RoleSource
	}
	is := m.traits(m.tree, p)
	// A product may have a module test_runner, or a package named test.
	if !is.tests && (!amongTests || is.packaged && !strings.HasPrefix(path.Base(dir), "_")) {
		if m.inProduct(p) {
			return proof.RoleSource
		}
	}
	if is.tests || namedLikeTest(p) && !namedLikeHelper(subjectName(p)) {
		return proof.RoleTest
	}
	return proof.RoleSupport
}

// helper reports whether a module outside the test folders exists only for the
// checks. That only they import it is not enough: so it is with most libraries.
func (m modules) helper(p string) bool {
	return memo(m.tree, "helper", p, func() bool {
		m.tree.memos[[2]string{"helper", p}] = false // ends import cycles
		return m.helpsTests(p) || m.judgesFor(p)
	})
}

func (m modules) helpsTests(p string) bool {
	is, name := m.traits(m.tree, p), moduleName(p)
	declared := is.framework || namedLikeHelper(name) || inFolder(p, helperWords) || namedLikeHelper(path.Base(dirOf(p))) && !is.entry
	hinted := is.asserts || !is.packaged && (is.onlyData || is.stray || weakHelperWords.Any(nameWords(name)))
	if is.entry || !declared && !hinted || name == "testing" && (is.packaged || !is.framework && !is.asserts) {
		return false
	}
	judges, product := m.importers(p)
	if product {
		return false
	}
	return slices.ContainsFunc(judges, func(q string) bool { return m.serves(p, q, declared) }) &&
		(is.framework || !slices.ContainsFunc(judges, func(q string) bool { return subjectName(q) == subjectName(name+".x") }))
}

// serves reports whether q, which imports p, is checking something other than p.
func (m modules) serves(p, q string, declared bool) bool {
	if subjectName(q) == subjectName(moduleName(p)+".x") && namedLikeTest(q) {
		return false
	}
	if !namedLikeTest(q) && m.ch.trace.roles[q] == "" {
		return declared || !testSide(m.tree, q) || path.Base(q) == "conftest.py"
	}
	others := filter(append(slices.Clone(m.imports(m.tree, q)), m.imports(m.tree, p)...), func(other string) bool {
		return other != p && !testSide(m.tree, other) && !within(p, strings.TrimSuffix(other, "/__init__.py"))
	})
	is := m.traits(m.tree, p)
	if declared {
		setsUp := !namedLikeTest(q) && !m.ch.trace.asserts(q)
		return len(others) > 0 || is.framework || namedLikeHelper(moduleName(p)) && (!is.packaged || setsUp)
	}
	if is.asserts || weakHelperWords.Any(nameWords(moduleName(p))) && !m.hasOwnTest(p, q) {
		return len(others) > 0
	}
	if deliverableWords.Any(nameWords(p)) || inFolder(p, toolFolders) || m.hasOwnTest(p, q) || slices.Contains(nameWords(stem(p)), "constants") {
		return false
	}
	return slices.ContainsFunc(others, func(other string) bool {
		return subjectName(moduleName(other)+".x") == subjectName(q) || is.stray && m.traits(m.tree, other).packaged
	})
}

var (
	toolFolders = match.Words("scripts script bin tools examples benchmarks")
	testTitle   = match.Regexp(`(?m)^\s*(?:async )?(?:def test|class Test)(\w+)|\b(?:describe|it|test)\(\s*["'\x60]([^"'\x60\n]+)`)
	definedName = match.Regexp(`(?m)^(?:export )?(?:default )?(?:async )?(?:def|class|function) +(\w+)|^export const (\w+) *= *(?:async *)?\(`)
)

// hasOwnTest reports whether a test in q is named after p or something that it defines.
func (m modules) hasOwnTest(p, q string) bool {
	squash := func(name string) string { return strings.Join(nameWords(name), "") }
	names := []string{squash(moduleName(p))}
	for _, d := range definedName.Compiled().FindAllStringSubmatch(m.tree.text(p), -1) {
		names = append(names, squash(d[1]+d[2]))
	}
	return slices.ContainsFunc(testTitle.Compiled().FindAllStringSubmatch(m.tree.text(q), -1), func(title []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && strings.HasPrefix(squash(title[1]+title[2]), name) })
	})
}
