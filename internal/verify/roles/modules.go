package roles

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// modules answers questions about one tree's imports.
type modules struct {
	*ecosystem.Modules
	ch   *change
	tree *ecosystem.Tree
}

func (ch *change) modulesOf(p string) modules {
	return modules{known.Of(p).Roles.Modules, ch, ch.Deciding(p)}
}

// bringsAlong reports whether other is the index of a folder that holds p, and so is imported with p.
func (m modules) bringsAlong(p, other string) bool {
	return m.IndexComesAlong && slash.Stem(other) == m.Index && slash.Dir(other) != "" && slash.Within(p, slash.Dir(other))
}

// importers lists the check files that import p, or reports that the product does.
func (m modules) importers(p string) (judges []string, product bool) {
	name := known.ModuleName(p)
	for q := range m.tree.Around(p, "", func(q string) bool { return known.Of(q).Roles.Modules == m.Modules }) {
		if !strings.Contains(m.tree.Text(q), name) && slash.Dir(q) != slash.Dir(p) || !slices.Contains(m.tree.Imports(q), p) {
			continue
		}
		if !m.ch.Judges(m.tree, q) && !m.helper(q) {
			return nil, true
		}
		judges = append(judges, q)
	}
	return judges, false
}

func (m modules) inProduct(p string) bool {
	_, imported := m.importers(p)
	return imported || m.Traits(m.tree, p).Entry
}

// role decides a module that no configuration names.
func (m modules) role(p string) proof.Role {
	dir, amongTests := m.tree.TestFolder(p)
	if !amongTests && !known.NamedLikeTest(p) {
		if m.helper(p) {
			return proof.RoleSupport
		}
		return m.loneRole(p)
	}
	is := m.Traits(m.tree, p)
	// A product may have a module test_runner, or a package named test.
	if !is.Tests && (!amongTests || is.Packaged && !strings.HasPrefix(path.Base(dir), "_")) {
		if m.inProduct(p) {
			return proof.RoleSource
		}
	}
	if is.Tests || known.NamedLikeTest(p) && !ecosystem.NamedLikeHelper(subjectName(p)) {
		return proof.RoleTest
	}
	return proof.RoleSupport
}

// helper reports whether a module outside the test folders exists only for the
// checks. That only they import it is not enough: so it is with most libraries.
func (m modules) helper(p string) bool {
	return ecosystem.MemoAcyclic(m.tree, "helper", p, func() bool {
		return m.helpsTests(p) || m.holdsTests(p)
	})
}

func (m modules) helpsTests(p string) bool {
	is, name := m.Traits(m.tree, p), known.ModuleName(p)
	declared := is.Framework || ecosystem.NamedLikeHelper(name) || slash.InFolder(p, ecosystem.HelperWords) || ecosystem.NamedLikeHelper(path.Base(slash.Dir(p))) && !is.Entry
	hinted := is.Asserts || !is.Packaged && !is.OnlyData && (is.Stray || ecosystem.WeakHelperWords.Any(match.NameWords(name)))
	if is.Entry || !declared && !hinted || name == "testing" && (is.Packaged || !is.Framework && !is.Asserts) {
		return false
	}
	judges, product := m.importers(p)
	if product {
		return false
	}
	return slices.ContainsFunc(judges, func(q string) bool { return m.serves(p, q, declared) }) &&
		(is.Framework || !slices.ContainsFunc(judges, func(q string) bool { return subjectName(q) == subjectName(name+".x") }))
}

// serves reports whether q, which imports p, is checking something other than p.
func (m modules) serves(p, q string, declared bool) bool {
	if subjectName(q) == subjectName(known.ModuleName(p)+".x") && known.NamedLikeTest(q) {
		return false
	}
	if !known.NamedLikeTest(q) && m.ch.Trace.Roles[q] == "" {
		return declared || !m.tree.TestSide(q) || known.Layout().TestSetup.Has(path.Base(q))
	}
	others := match.Filter(append(slices.Clone(m.tree.Imports(q)), m.tree.Imports(p)...), func(other string) bool {
		return other != p && !m.tree.TestSide(other) && !m.bringsAlong(p, other)
	})
	is := m.Traits(m.tree, p)
	if declared {
		setsUp := !known.NamedLikeTest(q) && !m.ch.Trace.Asserts(q)
		return len(others) > 0 || is.Framework || ecosystem.NamedLikeHelper(known.ModuleName(p)) && (!is.Packaged || setsUp)
	}
	if is.Asserts || ecosystem.WeakHelperWords.Any(match.NameWords(known.ModuleName(p))) && !m.hasOwnTest(p, q) {
		return len(others) > 0
	}
	if slash.InFolder(p, toolFolders) || m.hasOwnTest(p, q) {
		return false
	}
	return slices.ContainsFunc(others, func(other string) bool {
		return subjectName(known.ModuleName(other)+".x") == subjectName(q) || is.Stray && m.Traits(m.tree, other).Packaged
	})
}

var toolFolders = match.Words("scripts script bin tools examples benchmarks")

// hasOwnTest reports whether a test in q is named after p or something that it defines.
func (m modules) hasOwnTest(p, q string) bool {
	squash := func(name string) string { return strings.Join(match.NameWords(name), "") }
	names := []string{squash(known.ModuleName(p))}
	for _, name := range m.definitions(p) {
		names = append(names, squash(name))
	}
	return slices.ContainsFunc(m.TestTitle.Compiled().FindAllStringSubmatch(m.tree.Text(q), -1), func(title []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && strings.HasPrefix(squash(cmp.Or(title[1:]...)), name) })
	})
}

func (m modules) definitions(p string) (names []string) {
	for _, d := range m.Definition.Compiled().FindAllStringSubmatch(m.tree.Text(p), -1) {
		names = append(names, cmp.Or(d[1:]...))
	}
	return names
}

// holdsTests reports whether a module outside the test folders holds the tests of a check script.
func (m modules) holdsTests(p string) bool {
	is := m.Traits(m.tree, p)
	examples, checks := !is.Packaged && m.tree.AssertsExamples(p), m.tree.HoldsChecks(p)
	if is.Entry || !examples && !checks {
		return false
	}
	// A script may find its tests by a name that it computes, so none need import them.
	judges, product := m.importers(p)
	return !product && (examples || slices.ContainsFunc(judges, func(q string) bool {
		return m.ch.Trace.Roles[q] == proof.RoleConfig && !m.tree.HasAssertion(q)
	}))
}

// loneRole decides a module that is no known helper. It is source, unless only the
// checks import it, and they may take from it what is right.
func (m modules) loneRole(p string) proof.Role {
	is := m.Traits(m.tree, p)
	data := is.OnlyData && slash.Stem(p) != m.Index
	if is.Entry || !m.ch.Base.Has(p) || !data && (is.Packaged || len(m.ch.Trace.Roles) == 0) {
		return proof.RoleSource
	}
	switch judges, _ := m.importers(p); {
	case len(judges) > 0 && data:
		return m.ch.dataModuleRole(p)
	case slices.ContainsFunc(judges, func(q string) bool { return m.leavesJudgingTo(q, p) }):
		return proof.RoleUnknown
	}
	return proof.RoleSource
}

// assertedVerdict matches an assertion of what a function says of some value, as in "assert rules.hold(total)".
var assertedVerdict = match.Regexp(`(?m)\bassert(?:\.ok)?[ (]+(?:not |!)?(\w+)[\w.]*\([A-Za-z_][^=<>\n]*$`)

// leavesJudgingTo reports whether the check script q has p decide about other code:
// it asserts p's answer, or asserts no example itself while p runs that code.
func (m modules) leavesJudgingTo(q, p string) bool {
	own := func(name string) bool { return name == known.ModuleName(p) || slices.Contains(m.definitions(p), name) }
	text := m.tree.Text(q)
	if m.ch.Trace.Roles[q] != proof.RoleConfig || slices.ContainsFunc(ecosystem.Exemplified(text), own) {
		return false
	}
	if len(m.tree.Imports(p)) > 0 && !match.ContainsAny(text, "assert", "expect") && !literalArgument.Matches(text) {
		return true
	}
	return len(m.tree.Imports(q)) > 1 && slices.ContainsFunc(assertedVerdict.Compiled().FindAllStringSubmatch(text, -1), func(call []string) bool { return own(call[1]) })
}

// literalArgument matches a call that spells out two values, or a comparison with one.
var literalArgument = match.Regexp(`\([-\d.]+,|[=!]==? *[-\d"']`)
