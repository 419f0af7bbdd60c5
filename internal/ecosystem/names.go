package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// These names mean the same in every ecosystem. Layout says what each list is.
const (
	vendorFolders     = match.Words("vendor third_party")
	testFolders       = match.Words("test tests Tests Test e2e unittests unit_tests unit-tests integration_tests integration-tests testsuite")
	supportFolders    = match.Words("testdata test-data test_data test-fixtures test_fixtures testfixtures")
	supportExtensions = match.Words(".snap .golden .expected .snapshot")
	sampleFolders     = match.Words("testdata test-data test_data fixtures fixture test-fixtures templates template examples example samples")
	// These hold tests only where something in them is named like one.
	maybeTestFolders = match.Words("spec specs t features")
)

const (
	// DocFolders hold documents.
	DocFolders = match.Words("docs doc documentation")
	// HelperWords in a name say that it serves tests.
	HelperWords = match.Words(`testutil testutils testhelper testhelpers testlib testkit testsupport testenv testdata testcases
		fixture fixtures mock mocks fake fakes stubs golden goldens expected expectations asserts assertions matchers`)
	// WeakHelperWords only hint at it.
	WeakHelperWords = match.Words("helper helpers support harness factories cases samples vectors oracle want")
)

var testName = match.Regexp(`^(tests?[_-].+|.+[_.-](tests?|unittest)|.+[_.]spec|tests?|.*[a-z0-9](Tests?|IT)|Test[A-Z].*)$`)

// UsualTestName is a Language's IsTest where it has no convention of its own.
func UsualTestName(p string) bool { return testName.Matches(slash.Stem(p)) }

// NamedLikeTest applies the language's convention to the file's own name.
func (r *Registry) NamedLikeTest(p string) bool {
	isTest := r.Language(p).IsTest
	return isTest != nil && isTest(p)
}

// NamedLikeConfig reports whether a runner or linter loads p by its name.
func (r *Registry) NamedLikeConfig(p string) bool {
	layout := r.Layout()
	return layout.SettingsInFolders.Has(path.Base(slash.Dir(p))+"/"+slash.Stem(p)) || layout.Settings.Matches(path.Base(p))
}

// IsManifest reports whether p makes its folder a package.
func (r *Registry) IsManifest(p string) bool { return r.Layout().Manifests.Has(path.Base(p)) }

// ToolsLeave reports whether a project's tools make a file like p, unasked, the
// first time that they run.
func (r *Registry) ToolsLeave(p string) bool {
	return r.Layout().Lockfiles.Has(path.Base(p)) || r.Layout().Leftovers.Has(path.Ext(p))
}

// Vendored reports whether p lies in a folder of other people's code.
func (r *Registry) Vendored(p string) bool {
	return slash.InFolder(p, r.Layout().Vendored) && slash.InFolder(r.withoutPackages(p), r.Layout().Vendored)
}

// withoutPackages is a path without the folders that only spell out its package's name.
func (r *Registry) withoutPackages(p string) string {
	if at := r.Layout().SourceRoots.Compiled().FindStringIndex(p); at != nil {
		return p[:at[1]] + path.Base(p)
	}
	return p
}

// IsTestLibrary reports whether a Vendored file takes part in judging.
func (r *Registry) IsTestLibrary(p string) bool {
	return slash.InFolder(p, r.Layout().TestLibraries) || r.Layout().TestLibraryPaths.Matches(p)
}

// InSupportFolder reports whether p lies where there is nothing but tests' material.
func (r *Registry) InSupportFolder(p string) bool {
	return slash.InFolder(p, r.Layout().SupportFolders)
}

// IsSample reports whether a manifest belongs to a fixture, an example, a
// dependency or a hidden folder, and not to the project itself.
func (r *Registry) IsSample(p string) bool {
	return r.inSampleFolder(p) && r.inSampleFolder(r.withoutPackages(p))
}

func (r *Registry) inSampleFolder(p string) bool {
	parent := slash.Dir(p)
	hidden := match.ContainsAny("/"+parent, "/.", "/_")
	return hidden || slash.InFolder(p, r.Layout().SampleFolders) || slash.InFolder(parent, r.Layout().TestFolders)
}

// TestFolder returns the outermost folder above p that is meant for tests.
func (t *Tree) TestFolder(p string) (string, bool) {
	for _, dir := range slices.Backward(slices.Collect(slash.Upwards(slash.Dir(p)))) {
		name := path.Base(dir)
		if t.Layout().TestFolders.Has(name) || strings.HasSuffix(name, ".Tests") || maybeTestFolders.Has(name) && t.holdsTests(dir) {
			return dir, true
		}
	}
	return "", false
}

// holdsTests reports whether dir is mostly tests and their material, unlike a
// package of the same name whose tests lie beside its source.
func (t *Tree) holdsTests(dir string) bool {
	return Memo(t, "holds tests", dir, func() bool {
		tests, code := 0, 0
		for _, p := range t.Under(dir) {
			switch {
			case t.Language(p).TestsBesideSource:
				return false
			case t.NamedLikeTest(p) || path.Ext(p) == ".feature" || t.IsCode(p) && strings.HasSuffix(slash.Stem(p), "Spec"):
				tests++
			case t.IsCode(p) && slash.Dir(p) == dir && !WeakHelperWords.Any(match.NameWords(slash.Stem(p))):
				code++
			}
		}
		return tests > code
	})
}

// TestSide reports whether conventions alone put p among the tests.
func (t *Tree) TestSide(p string) bool {
	if t.NamedLikeTest(p) || t.Layout().TestSetup.Has(path.Base(p)) || t.InSupportFolder(p) {
		return true
	}
	_, ok := t.TestFolder(p)
	return ok
}

// NamedLikeHelper reports whether a file's or folder's name says that it serves tests.
func NamedLikeHelper(name string) bool {
	w := match.NameWords(name)
	return HelperWords.Any(w) || len(w) > 1 && (slices.Contains(w, "test") || slices.Contains(w, "tests"))
}
