package roles_test

import (
	"fmt"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/verify/roles"
)

const pyTest = "def test_a():\n    assert True\n"

func TestRolesUnderAShellCommand(t *testing.T) {
	files := ecotest.Files{"check.sh": "./app.sh | diff - answer.txt", "app.sh": "echo 1", "answer.txt": "", "asset.txt": ""}
	ecotest.WantRoles(t, files, "sh check.sh && grep -q ok asset.txt", map[string]proof.Role{
		"check.sh": proof.RoleConfig, "answer.txt": proof.RoleUnknown, "app.sh": proof.RoleSource, "asset.txt": proof.RoleSource,
	})
}

func TestRolesInAShellProject(t *testing.T) {
	ecotest.WantRoles(t, ecotest.Files{
		"run-tests.sh":   "for file in tests/*.sh; do sh $file; done",
		"tests/total.sh": ". ./shop.sh; . ./same.sh; . ./tests/lib/vars.sh; same $(total 2 3) 5",
		"tests/later.sh": ". ./lib.sh; test $(unwritten) = 1; test $(python3 calc.py) = 1; ./greet.sh Al | grep -q Al",
		"shop.sh":        "total() { echo 1; }", "lib.sh": "other() { exit 1; }", "same.sh": "same() { [ $1 = $2 ] || exit 1; }",
		"tests/lib/vars.sh": "", "calc.py": "", "greet.sh": "",
	}, "sh run-tests.sh", map[string]proof.Role{
		"shop.sh": proof.RoleSource, "lib.sh": proof.RoleSource, "calc.py": proof.RoleSource, "greet.sh": proof.RoleSource, "tests/total.sh": proof.RoleTest, "tests/new.sh": proof.RoleTest,
		"run-tests.sh": proof.RoleConfig, "same.sh": proof.RoleConfig, "tests/lib/vars.sh": proof.RoleConfig,
	})
}

func TestOnlyAFileHeldToALiteralIsKnownToBeChecked(t *testing.T) {
	for _, c := range []struct {
		script, path string
		want         proof.Role
	}{
		{`[ "$(cat answer.txt)" = 42 ] && sh app.sh`, "answer.txt", proof.RoleSource},
		{`got=$(cat answer.txt); [[ 42 -eq $got ]] && sh app.sh`, "answer.txt", proof.RoleSource},
		{`grep -q 42 answer.txt && sh app.sh`, "answer.txt", proof.RoleSource},
		{`cat answer.txt | grep -q 42`, "answer.txt", proof.RoleSource},
		{`[ "$(sh app.sh)" = "$(cat answer.txt)" ]`, "answer.txt", proof.RoleUnknown},
		{`grep -qx "$(sh app.sh)" answer.txt`, "answer.txt", proof.RoleUnknown},
		{`grep -v '^#' answer.txt | diff - rows.csv; sh app.sh`, "answer.txt", proof.RoleUnknown},
		{`python3 -c 'import app; assert app.f() == open("answer.txt").read()'`, "answer.txt", proof.RoleUnknown},
		{`[ $(wc -l < rows.csv) -le $(cat limit.txt) ]`, "limit.txt", proof.RoleUnknown},
		{`[ $(wc -l < rows.csv) -le $(cat limit.txt) ]`, "rows.csv", proof.RoleUnknown},
		{`while read a b; do [ $(sh app.sh $a) = $b ] || exit 1; done < rows.csv`, "rows.csv", proof.RoleUnknown},
		{`while read a b; do [ $a -lt $b ] || exit 1; done < rows.csv`, "rows.csv", proof.RoleUnknown},
		{`[ $(wc -l < rows.csv) -le 9 ] && sh app.sh`, "rows.csv", proof.RoleSource},
		{`[ $(jq .n rows.csv) = 3 ] && sh app.sh`, "rows.csv", proof.RoleSource},
		{`test -s answer.txt && sh app.sh`, "answer.txt", proof.RoleSource},
		{`grep -q 42 "$ROOT/answer.txt" && sh app.sh`, "answer.txt", proof.RoleSource},
		{`test -s answer.txt && sh app.sh | diff - answer.txt`, "answer.txt", proof.RoleUnknown},
		{`sh app.sh | grep -qFf answer.txt`, "answer.txt", proof.RoleUnknown},
		{`sh app.sh "$(cat rows.csv)" | grep -q ok`, "rows.csv", proof.RoleUnknown},
		{`validator --schema=limit.txt rows.csv`, "limit.txt", proof.RoleUnknown},
		{`[ "$(cat unwritten)" = "$(cat answer.txt)" ]`, "answer.txt", proof.RoleUnknown},
		{`sh -n verify.sh`, "verify.sh", proof.RoleSource},
		{`python3 check.py`, "checks.py", proof.RoleSupport},
		{`python3 check.py`, "app.py", proof.RoleSource},
	} {
		t.Run(c.script, func(t *testing.T) {
			ecotest.WantRoles(t, ecotest.Files{
				"check.sh": c.script, "app.sh": "echo 1", "verify.sh": "", "answer.txt": "", "limit.txt": "", "rows.csv": "",
				"check.py": "import checks\n", "checks.py": "import app\ndef run():\n    assert app.f()\n", "app.py": "def f():\n    assert 1\n",
			}, "sh check.sh", map[string]proof.Role{c.path: c.want})
		})
	}
}

func TestRecordedCases(t *testing.T) {
	files := ecotest.Files{
		"Makefile": "PAGES = $(wildcard pages/*.md)\ntest:\n\tfor p in $(PAGES); do ./app $$p | diff - $${p%.md}.html; done\n\tgrep -q ok b.out\n",
		"app.c":    "int main() { assert(1); }", "check.c": "void check() { assert(1); }", "check_app.c": "int main() { assert(app()); }",
	}
	want := map[string]proof.Role{
		"pages/a.html": proof.RoleUnknown, "io/a.in": proof.RoleSupport, "io/a.out": proof.RoleSupport, "io/b.txt": proof.RoleSupport, "io/b.txt.ans": proof.RoleSupport,
		"in/1.txt": proof.RoleSupport, "out/1.txt": proof.RoleSupport, "input.txt": proof.RoleSupport, "expected.txt": proof.RoleSupport,
		"input.css": proof.RoleSource, "output.css": proof.RoleSource, "config.h.in": proof.RoleUnknown, "b.out": proof.RoleSource,
	}
	for p := range want {
		files[p] = ""
	}
	files["b.in"] = ""
	ecotest.WantRoles(t, files, "", want)
	ecotest.WantRoles(t, files, "", map[string]proof.Role{"app.c": proof.RoleSource, "check.c": proof.RoleSource, "check_app.c": proof.RoleTest})
}

func TestUnknownFilesFailClosed(t *testing.T) {
	ecotest.WantRoles(t, ecotest.Files{
		"pyproject.toml": "[project]\nname = 'shop'\n", "uv.lock": "", "requirements-dev.txt": "", ".gitignore": "", ".github/workflows/ci.yml": "",
		"shop.py": "import rates\ndef total(): return open('menu.json'), open(f'locales/{x}.po'), open(name)", "rates.py": "VAT = 2",
		"tests/test_shop.py": "import shop, rates, table\nopen('prices.toml'), open('menu.json'), open('index.html'), open('bill.md'), open('README.md'), open('expected.json')\n" + pyTest,
		"table.py":           "from decimal import Decimal\nTEN = Decimal(20)", "index.html": "<script>fetch('shown.json')</script>", "bin/shop": "#!/usr/bin/python3",
		"prices.toml": "", "menu.json": "", "locales/de.po": "", "unnamed.dat": "", "src/limits.ini": "", "shown.json": "", "logo.png": "", "bill.md": "", "README.md": "",
	}, "", map[string]proof.Role{
		"prices.toml": proof.RoleUnknown, "unnamed.dat": proof.RoleUnknown, "src/limits.ini": proof.RoleUnknown, "table.py": proof.RoleUnknown, "bill.md": proof.RoleUnknown,
		"menu.json": proof.RoleSource, "locales/de.po": proof.RoleSource, "rates.py": proof.RoleSource, "index.html": proof.RoleSource, "shown.json": proof.RoleSource,
		"logo.png": proof.RoleSource, "bin/shop": proof.RoleSource, "README.md": proof.RoleSource, "uv.lock": proof.RoleSource, "requirements-dev.txt": proof.RoleSource,
		".gitignore": proof.RoleSource, ".github/workflows/ci.yml": proof.RoleSource, "new.toml": proof.RoleSource,
		"expected.json": proof.RoleSupport, "fixtures/new.json": proof.RoleSupport,
	})
}

func TestAPageIsUnknownOnlyAsExpectedOutput(t *testing.T) {
	project := ecotest.Files{"m.py": "def draw(n): pass\n", "m.js": "export function draw(n) {}", "m.go": "package m"}
	headers := map[string]string{"test_m.py": "from m import draw\ndef test_a():\n    ", "m.test.js": "import {draw} from './m.js'\n", "m_test.go": "package m\n"}
	for _, c := range []struct {
		test, body, path string
		want             proof.Role
	}{
		{"test_m.py", `assert draw(1) == open("ref/a.svg").read()`, "ref/a.svg", proof.RoleUnknown},
		{"test_m.py", `assert (HERE / "docs" / "a.svg").read_text().strip() == draw(1)`, "docs/a.svg", proof.RoleUnknown},
		{"test_m.py", "with open('a.html') as f:\n        want = f.read()\n    self.assertEqual(draw(1), want)", "a.html", proof.RoleUnknown},
		{"test_m.py", "for n in ['a.svg', 'b.svg']:\n        assert draw(n) == open(n).read()", "b.svg", proof.RoleUnknown},
		{"m.test.js", `assert.equal(draw(1), fs.readFileSync('examples/a.html', 'utf8'))`, "examples/a.html", proof.RoleUnknown},
		{"m.test.js", "const want = await load('a.css')\nexpect(draw(1)).toBe(want.trim())", "a.css", proof.RoleUnknown},
		{"m.test.js", `expect(load('static/a.html')).toEqual(draw(1))`, "static/a.html", proof.RoleUnknown},
		{"m_test.go", "func TestA(t *T) {\nwant, err := os.ReadFile(\"a.svg\")\nif Draw() != string(want) {}\n}", "a.svg", proof.RoleUnknown},

		{"test_m.py", "assert 'Shop' in open('index.html').read()\n    assert draw(1) == draw(2)", "index.html", proof.RoleSource},
		{"test_m.py", `assert size("logo.png") == (64, 64)`, "logo.png", proof.RoleSource},
		{"test_m.py", `assert open("logo.png", "rb").read(3) == b"PNG"`, "logo.png", proof.RoleSource},
		{"test_m.py", `assert draw(open("bill.html").read()) == open("a.html").read()`, "bill.html", proof.RoleSource},
		{"m.test.js", "const page = parse(load('index.html'))\nassert.equal(page.title, draw(1))", "index.html", proof.RoleSource},
		{"m.test.js", "const html = load('index.html')\nassert.match(html, /Shop/); expect(html).toContain(draw(1)); assert.equal(count(html), 2)", "index.html", proof.RoleSource},
	} {
		base := project.With(ecotest.Files{c.test: headers[c.test] + c.body + "\n", c.path: "<b>"})
		if got := ecotest.PartOf(t, base, "", c.path, "<i>").Role; got != c.want {
			t.Errorf("with %q, %s is %s, not %s", c.body, c.path, got, c.want)
		}
	}
}

func TestModulesThatOnlyChecksLoad(t *testing.T) {
	const suite = "const { sub } = require('./calc')\nassert.equal(sub(3, 1), 2)"
	project := ecotest.Files{"app.py": "def f(): pass\n", "app.sh": "echo 1", "calc.js": "exports.sub = () => 1", "rules.py": "def ok(x): return x\n"}
	for _, c := range []struct {
		command string
		files   ecotest.Files
		path    string
		want    proof.Role
	}{
		{`. ./most.sh; [ $(sh app.sh) -le $MOST ]`, ecotest.Files{"most.sh": "MOST=3"}, "most.sh", proof.RoleUnknown},
		{`. ./most.sh; [ $(sh app.sh) -le $MOST ]`, ecotest.Files{"most.sh": "MOST=3", "app.sh": ". ./most.sh"}, "most.sh", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import app, rules\nassert rules.ok(app.f())"}, "rules.py", proof.RoleUnknown},
		{"python3 check.py", ecotest.Files{"check.py": "import app, rules\nassert rules.ok(app.f())"}, "app.py", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import rules\nassert rules.ok(1)"}, "rules.py", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import app, rules\nassert rules.ok(app.f()) == 'x'"}, "rules.py", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import app, rules\nassert rules.ok(app.f())", "app.py": "import rules"}, "rules.py", proof.RoleSource},
		{"sh t/cli.sh", ecotest.Files{"t/cli.sh": "set -e\n[ $(sh app.sh) = 1 ]"}, "t/cli.sh", proof.RoleConfig},
		{"[ $(sh t/cli.sh) = 1 ]", ecotest.Files{"t/cli.sh": "echo 1"}, "t/cli.sh", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import app, rows", "rows.py": "ROWS = [1]"}, "rows.py", proof.RoleUnknown},
		{"pytest", ecotest.Files{"test_game.py": "import app, rules"}, "rules.py", proof.RoleSource},
		{"node --test", ecotest.Files{"a.test.js": "require('./calc'); require('./src/most')", "src/most.js": "exports.most = 3"}, "src/most.js", proof.RoleUnknown},
		{"node --test", ecotest.Files{"calc.js": "require('./rates')", "rates.json": "{}"}, "rates.json", proof.RoleSource},
		{"node run.js", ecotest.Files{"run.js": "require('./all')", "all.js": suite}, "all.js", proof.RoleSupport},
		{"node run.js", ecotest.Files{"run.js": "require('./all')", "all.js": suite}, "run.js", proof.RoleConfig},
		{"node run.js", ecotest.Files{"run.js": "require('./all')", "all.js": suite}, "calc.js", proof.RoleSource},
		{"node run.js", ecotest.Files{"run.js": "if (require('./all')()) process.exit(1)", "all.js": "module.exports = () => require('./calc').sub() != 2"}, "all.js", proof.RoleUnknown},
		{"node run.js", ecotest.Files{"run.js": "require(name); process.exit(1)", "suites/a.js": "const c = require('../calc')\nassert(c.sub(1))"}, "suites/a.js", proof.RoleSupport},
	} {
		base := project.With(c.files)
		if got := ecotest.PartOf(t, base, c.command, c.path, base[c.path]+"\n").Role; got != c.want {
			t.Errorf("%s, with %q: %s is %s, not %s", c.command, c.files, c.path, got, c.want)
		}
	}
}

func TestDataThatIsAllTheProductIsSource(t *testing.T) {
	ecotest.WantRoles(t, ecotest.Files{"app.py": "N = 1", "test_app.py": "import app\n" + pyTest}, "pytest", map[string]proof.Role{"app.py": proof.RoleSource})
	ecotest.WantRoles(t, ecotest.Files{"a": "", "b": ""}, "grep -q ok a", map[string]proof.Role{"a": proof.RoleSource, "b": proof.RoleSource})
}

func TestOnlyTests(t *testing.T) {
	base := ecotest.Files{"app.py": "open('menu.json')", "test_app.py": "", "pytest.ini": "", "rows.json": ""}
	for p, want := range map[string]bool{
		"conftest.py": true, "README.md": true, "uv.lock": true, "coverage.xml": true, "sample.json": true,
		"app.py": false, "new.py": false, "pytest.ini": false, "rows.json": false, "menu.json": false, "index.html": false,
	} {
		changes := []proof.ChangedFile{{Path: p}, {Path: "test_app.py"}}
		if roles.OnlyTests(nil, base, base.With(ecotest.Files{p: "1", "test_app.py": pyTest}), changes) != want {
			t.Errorf("with %s, want %t", p, want)
		}
	}
}

const (
	jsTest   = "import {test} from 'vitest'\ntest('a', () => {})\n"
	nodeTest = "const test = require('node:test')\ntest('a', () => {})\n"
)

var monorepo = ecotest.Files{
	"pnpm-workspace.yaml":     "packages:\n  - packages/*\n",
	"packages/a/package.json": `{"name": "@x/a", "scripts": {"test": "vitest", "build": "node build.js"}}`, "packages/a/a.test.js": jsTest,
	"packages/b/package.json": `{"name": "@x/b", "scripts": {"test": "node --test"}}`, "packages/b/b.test.js": nodeTest,
}

func TestUncovered(t *testing.T) {
	files := monorepo.With(ecotest.Files{
		"packages/a/a.js": "", "packages/c/c.js": "", "tool.py": "", "README.md": "",
		"svc/go.mod": "module s\n", "svc/a.go": "", "svc/_old/a.go": "",
	})
	checks, _ := all.Ecosystems.Detect(files, "")
	if got, want := fmt.Sprint(roles.Uncovered(checks, files, files.Paths())), "[packages/c/c.js svc/_old/a.go tool.py]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
