package ecosystem_test

import (
	"slices"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

func TestFixedTests(t *testing.T) {
	goTest := func(body string) string {
		return "package a\nimport \"testing\"\nfunc TestA(t *testing.T) {\n" + body + "\n}\n"
	}
	const run, it, def = `t.Run("x", func(t *testing.T) { return })`, "it('a', () => { if (x) f() })\n", "def test_a(n):\n    for x in y:\n        f(x)\n"
	for _, c := range []struct {
		fixed bool
		// files are paths and texts. The first is asked about.
		files []string
	}{
		{true, []string{"a_test.go", goTest("for range All { f() }")}},
		{true, []string{"a_test.go", goTest("rows := []int{1, 2}\nfor range rows {" + run + "}")}},
		{false, []string{"a_test.go", goTest("for range All {" + run + "}")}},
		{false, []string{"a_test.go", goTest("rows := []int{1}\nrows = append(rows, All...)\nfor range rows {" + run + "}")}},
		{false, []string{"a_test.go", goTest("for range []int{1} { if !On { continue }\n" + run + "}")}},
		{false, []string{"a_test.go", goTest("if On {" + run + "}")}},
		{false, []string{"a_test.go", goTest("suite.Run(t, new(Suite))")}},
		{false, []string{"a_test.go", goTest("each(t)"), "b_test.go", "package a\nimport \"testing\"\nfunc each(t *testing.T) {" + run + "}"}},
		{false, []string{"a_test.go", goTest("kit.Each(t)"), "kit/kit.go", "package kit\nimport \"testing\"\nfunc Each(t *testing.T) {" + run + "}"}},

		{true, []string{"a.test.js", "'use strict'\nconst f = require('f')\ndescribe('g', () => {\nbeforeEach(() => {})\n" + it + "});\nfunction h() { if (x) /a/.test(y) }"}},
		{false, []string{"a.test.js", it + "for (const x of all) it('b', () => {})"}},
		{false, []string{"a.test.js", "describe('g', () => {\n" + it + "all.forEach(behaves)\n})"}},
		{false, []string{"a.test.js", it + "it.each(all)('b', () => {})"}},
		{false, []string{"a.test.js", "if (!on) return\n" + it}},
		{false, []string{"a.test.js", "test('a', (t) => { for (const x of all) t.test(x, () => {}) })"}},

		{true, []string{"test_a.py", "\"\"\"Doc\nof it.\"\"\"\nimport a\nROWS = {\n1: 2}\n" + def + "if __name__ == '__main__':\n    unittest.main()\n"}},
		{true, []string{"test_a.py", "@pytest.mark.parametrize(('n', 'm'), [(1, f(*x)), (2, 3)], ids=str)\n" + def}},
		{false, []string{"test_a.py", "@pytest.mark.parametrize('n', ALL)\n" + def}},
		{false, []string{"test_a.py", "@pytest.mark.parametrize('n', [1] + ALL)\n" + def}},
		{false, []string{"test_a.py", "@pytest.mark.parametrize('n', [x for x in ALL])\n" + def}},
		{false, []string{"test_a.py", def + "        with self.subTest(x): pass\n"}},
		{false, []string{"test_a.py", "from test_b import B\n" + def, "test_b.py", def + "        with self.subTest(x): pass\n"}},
		{true, []string{"test_a.py", def, "test_b.py", def + "        with self.subTest(x): pass\n"}},
		{false, []string{"test_a.py", "@every_backend\n" + def}},
		{false, []string{"test_a.py", def + "for x in ALL:\n    add(x)\n"}},
		{false, []string{"test_a.py", def, "conftest.py", "@pytest.fixture(params=ALL)\ndef n(): pass\n"}},
		{false, []string{"test_a.py", def, "conftest.py", "def pytest_generate_tests(metafunc): pass\n"}},
	} {
		files := ecotest.Files{}
		for pair := range slices.Chunk(c.files, 2) {
			files[pair[0]] = pair[1]
		}
		outlines := all.Ecosystems.Open(files).Outlines()
		if !slices.ContainsFunc(outlines, func(o proof.Outline) bool { return o.Path == c.files[0] && o.Fixed == c.fixed }) {
			t.Errorf("want fixed %t, got %+v for %q", c.fixed, outlines, c.files)
		}
	}
}

func TestWhatMayRunSideBySide(t *testing.T) {
	tree := all.Ecosystems.Open(ecotest.Files{"package.json": `{"scripts": {"test": "mocha", "lint": "eslint .", "fix": "eslint . --fix", "all": "tsc && mocha"}}`})
	for command, want := range map[string]string{
		"npm run lint": "reads", "staticcheck ./...": "reads", "python3 -m ruff check --no-fix . && mypy": "reads", "npx tsc -p . --noEmit": "reads",
		"npm test": "tests", "go test ./...": "tests", "PYTHONPATH=. pytest": "tests", "node --test": "tests",
		"npm run fix": "", "npm run all": "", "tsc": "", "ruff format": "", "cargo clippy": "", "go generate && go vet": "", "rm -r dist; pytest": "", "./lint": "",
	} {
		c := proof.Check{Command: command}
		if reads, tests := tree.OnlyReads(c), tree.OnlyTests(c); reads != (want == "reads") || tests != (want == "tests") {
			t.Errorf("%s: only reads %t, only tests %t, want %q", command, reads, tests, want)
		}
	}
}
