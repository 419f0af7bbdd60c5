package ecosystem_test

import (
	"cmp"
	"maps"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

// added shows the tests that a change adds. "?" marks a conditional one, and "!" one that is off.
func added(base, change ecotest.Files) string {
	candidate := ecotest.Files{}
	maps.Copy(candidate, base)
	var changes []proof.ChangedFile
	for _, p := range change.Paths() {
		candidate[p] = change[p]
		c := proof.ChangedFile{Path: p, Edit: proof.Added, Role: proof.RoleTest}
		if _, had := base[p]; had {
			c.Edit = proof.Modified
		}
		changes = append(changes, c)
	}
	var shown []string
	for _, f := range ecosystem.AddedTests(all.Ecosystems.Open(base), all.Ecosystems.Open(candidate), changes) {
		shown = append(shown, f.Path+":")
		for _, test := range f.Added {
			shown = append(shown, cmp.Or(test.Name, "*")+map[bool]string{true: "?"}[test.Conditional]+map[bool]string{true: "!"}[test.Off])
		}
	}
	return strings.Join(shown, " ")
}

func TestAddedTests(t *testing.T) {
	t.Parallel()
	const goTest = "package a\nfunc TestA(t *testing.T) {}\n"
	for _, c := range []struct {
		name         string
		base, change ecotest.Files
		want         string
	}{
		{"go", ecotest.Files{"a_test.go": goTest}, ecotest.Files{"a_test.go": goTest +
			"func TestMain(m *testing.M) {}\nfunc Testable() {}\nfunc TestB(t *testing.T) { t.Parallel(); t.Skip() }\nfunc TestC(t *testing.T) { if x { t.Skip() } }\n"},
			"a_test.go: TestB! TestC"},
		{"go platforms and tags", nil, ecotest.Files{"a_windows_test.go": goTest, "b_test.go": "//go:build !linux && cgo\r\n" + goTest, "c_test.go": "//go:build linux && slow\n" + goTest},
			"a_windows_test.go: TestA? b_test.go: TestA? c_test.go: TestA"},
		{"go examples", nil, ecotest.Files{"a_test.go": "package a\nfunc Example() {}\nfunc ExampleB() {\n// Output: b\n}\n"}, "a_test.go: ExampleB?"},
		{"a move", ecotest.Files{"a_test.go": goTest}, ecotest.Files{"a_test.go": "package a\n", "b_test.go": goTest}, ""},
		{"fixtures and examples", nil, ecotest.Files{"testdata/a_test.go": goTest, "examples/x/a_test.go": goTest, "tests/conftest.py": "def test_a(): pass\n"}, ""},
		{"node", nil, ecotest.Files{"__tests__/a.js": "// it('comment', f)\ndescribe('g', () => {\n it('plain', () => { /x/.test('s', 1) })\n it.skip('off', f)\n it.todo('later')\n" +
			" if (win) { it('block', f) }\n if (win) it('guarded', f)\n it(`row ${n}`, f)\n})\ndescribe.skip('h', function () { test('inside', f) })\n"},
			"__tests__/a.js: plain off! block? guarded? * inside!"},
		{"node helpers and type tests", nil, ecotest.Files{"test/shared.js": "it('a', f)", "test/a.test.js": "require('./shared')", "a.test-d.ts": "test('t', f)"}, ""},
		{"python", nil, ecotest.Files{"tests/check.py": "\ufeff'''\ndef test_text(): pass\n'''\r\n@mark.parametrize(\r\n'a', [1])\r\nasync def test_a(a):\r\n  def test_inner(): pass\r\n" +
			"def testing(): pass\n@unittest.skip('x')\nclass T:\n  def testB(self): pass\n@mark.skipif(x)\ndef test_c(): pass\n"}, "tests/check.py: test_a testB! test_c"},
		{"rust", ecotest.Files{"Cargo.toml": "", "src/lib.rs": "#[cfg(windows)] mod win;"}, ecotest.Files{"src/win.rs": "#[test] fn w() {}",
			"src/a.rs": "#[cfg(test)] mod tests { #[test] fn a() {} #[test] #[ignore] fn b() {} #[cfg(unix)] #[tokio::test] async fn c() {} fn helper() {} }"},
			"src/a.rs: a b! c? src/win.rs: w?"},
		{"other languages", ecotest.Files{"test/old_test.rb": ""}, ecotest.Files{"test/old_test.rb": "x", "test/a_test.rb": "x", "test/test_helpers.sh": "x"}, "test/a_test.rb:"},
	} {
		ecotest.Equal(t, c.name, added(c.base, c.change), c.want)
	}
}

func FuzzAddedTests(f *testing.F) {
	f.Add("describe('a', {skip: x}, () => { it.skip('b', f) })\nclass A:\n def test_a(): pass\n#[test] fn a() {}")
	f.Add("describe({it(")
	f.Fuzz(func(_ *testing.T, text string) {
		added(nil, ecotest.Files{"a.test.js": text, "test_a.py": text, "a_test.go": text, "a.rs": text})
	})
}

func TestPeersShareABuildConstraint(t *testing.T) {
	t.Parallel()
	const tag, test = "//go:build slow\n", "package a\nfunc TestA(t *testing.T) {}\n"
	base, candidate := ecotest.Files{"a_test.go": test, "b_test.go": tag + test}, ecotest.Files{"c_test.go": tag + test}
	changes := []proof.ChangedFile{{Path: "c_test.go", Edit: proof.Added, Role: proof.RoleTest}}
	files := ecosystem.AddedTests(all.Ecosystems.Open(base), all.Ecosystems.Open(candidate), changes)
	ecotest.Equal(t, "peers", strings.Join(files[0].Peers, " "), "b_test.go")
}
