package ecosystem

import (
	"path"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// AddedTests lists the changed files that declare tests which the base lacks.
// A test that has only moved is not added.
func AddedTests(base, candidate *Tree, changes []proof.ChangedFile) (files []proof.TestFile) {
	left := match.Set{}
	for _, c := range changes {
		now := candidate.DeclaredTests(c.Path)
		for _, test := range base.DeclaredTests(c.Path) {
			if !declares(now, test.Name) {
				left[test.Name] = true
			}
		}
	}
	for _, c := range changes {
		p := c.Path
		if c.Role != proof.RoleTest && c.Role != proof.RoleSupport && !candidate.TestsInline(p) || !candidate.holdsOwnTests(p) {
			continue
		}
		old := base.DeclaredTests(p)
		f := proof.TestFile{Path: p, Inline: candidate.TestsInline(p)}
		f.Added = match.Filter(candidate.DeclaredTests(p), func(test proof.DeclaredTest) bool { return !left[test.Name] && !declares(old, test.Name) })
		unlisted := candidate.cannotListTests(p) && c.Edit == proof.Added && c.Role == proof.RoleTest
		if (len(f.Added) > 0 || unlisted) && !candidate.sharedWithTests(p) {
			f.Peers = base.peers(p, candidate.heading(p))
			files = append(files, f)
		}
	}
	return files
}

// Outlines reads the test files of the ecosystems that can tell whether their tests are fixed.
// It gives none for a project that has too many to read in a moment.
func (t *Tree) Outlines() (outlines []proof.Outline) {
	const most = 2000
	files := match.Filter(t.Under(""), func(p string) bool { return t.Of(p).Roles.FixedTests != nil && t.TestSide(p) && !t.Vendored(p) })
	if len(files) > most {
		return nil
	}
	for _, p := range files {
		if d, tests := t.Of(p), t.DeclaredTests(p); len(tests) > 0 || t.NamedLikeTest(p) {
			outlines = append(outlines, proof.Outline{Path: p, Ecosystem: d.Name, Tests: tests, Fixed: d.Roles.FixedTests(t, p), WithFolder: d.Roles.TestsByFolder})
		}
	}
	return outlines
}

func declares(tests []proof.DeclaredTest, name string) bool {
	return slices.ContainsFunc(tests, func(test proof.DeclaredTest) bool { return test.Name == name })
}

// DeclaredTests lists the tests that p declares, where we read its language.
func (t *Tree) DeclaredTests(p string) []proof.DeclaredTest {
	list := t.Of(p).Roles.Tests
	if list == nil || !t.Has(p) {
		return nil
	}
	return Memo(t, "declared tests", p, func() []proof.DeclaredTest { return list(t, p) })
}

// holdsOwnTests reports whether p has tests of this project, and not of a fixture or an example.
func (t *Tree) holdsOwnTests(p string) bool {
	layout := t.Layout()
	if !t.Has(p) || t.Vendored(p) || t.InSupportFolder(p) || layout.TestSetup.Has(path.Base(p)) {
		return false
	}
	for dir := range slash.Upwards(slash.Dir(t.withoutPackages(p))) {
		if name := path.Base(dir); layout.SampleFolders.Has(name) && !layout.TestFolders.Has(name) {
			return false
		}
	}
	if t.cannotListTests(p) {
		return t.NamedLikeTest(p) && !namesHelper(slash.Stem(p))
	}
	return len(t.DeclaredTests(p)) > 0
}

func (t *Tree) cannotListTests(p string) bool {
	roles := t.Of(p).Roles
	return roles.Tests == nil || roles.HasOtherTests != nil && t.DeclaredTests(p) == nil && roles.HasOtherTests(t, p)
}

// namesHelper reports whether a name has a word such as "helper" or "utils".
func namesHelper(name string) bool {
	return (HelperWords + " " + WeakHelperWords + " util utils lib common base setup run").Any(match.NameWords(name))
}

// sharedWithTests reports whether other code imports p, and so runs its tests as its own.
func (t *Tree) sharedWithTests(p string) bool {
	if t.Of(p).Roles.Modules == nil {
		return false
	}
	name := t.ModuleName(p)
	for q := range t.Around(p, "", func(q string) bool { return t.Of(q) == t.Of(p) && t.TestSide(q) }) {
		if match.Mentions(t.Text(q), name) && slices.Contains(t.Imports(q), p) {
			return true
		}
	}
	return false
}

// peers gives p if it has tests, and otherwise the files beside it that do. If some
// of those have p's heading, which may be a build constraint, it gives only them.
func (t *Tree) peers(p, heading string) []string {
	unconditional := func(q string) bool {
		tests := t.DeclaredTests(q)
		return t.holdsOwnTests(q) && (tests == nil || slices.ContainsFunc(tests, func(test proof.DeclaredTest) bool { return !test.Conditional }))
	}
	switch {
	case unconditional(p):
		return []string{p}
	case t.TestsInline(p):
		return nil
	}
	beside := match.Filter(t.In(slash.Dir(p)), func(q string) bool { return t.Of(q) == t.Of(p) && t.TestSide(q) && unconditional(q) })
	if alike := match.Filter(beside, func(q string) bool { return t.heading(q) == heading }); len(alike) > 0 {
		return alike
	}
	return beside
}

// heading is the comments with which a file begins.
func (t *Tree) heading(p string) string {
	tokens := t.Tokens(p)
	code := slices.IndexFunc(tokens, func(token lex.Token) bool { return token.Kind != lex.Comment })
	return lex.Join(tokens[:max(code, 0)], "\n")
}

// RunsUnreported reports whether a check starts, beside any runner whose results we
// read, another runner, a script or a program that we do not know.
func (t *Tree) RunsUnreported(c proof.Check) bool {
	return slices.ContainsFunc(t.Follow(c).Steps, func(s Step) bool {
		if t.RunnerOf(s.Args) != nil {
			return false
		}
		tool, _ := t.ToolOf(s.Call)
		return tool.Kind == proof.KindTest || s.Kind == UnknownStep || s.Kind == FileStep
	})
}

// ReadsNoRunner reports whether a check runs tests, and shows no way for us to learn of each.
// It may still write a JUnit file in one of the usual places.
func (t *Tree) ReadsNoRunner(c proof.Check) bool {
	return c.Kind.RunsTests() && !c.BuiltIn() && c.JUnit == "" &&
		!slices.ContainsFunc(t.TraceOf(c).Steps, func(s Step) bool { return t.RunnerOf(s.Args) != nil })
}
