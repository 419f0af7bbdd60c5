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
		"check.sh": proof.RoleConfig, "answer.txt": proof.RoleSupport, "app.sh": proof.RoleSource, "asset.txt": proof.RoleSource,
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

func TestAnAnswerIsToldFromWhatIsChecked(t *testing.T) {
	for _, c := range []struct {
		script, path string
		want         proof.Role
	}{
		{`[ "$(cat answer.txt)" = 42 ] && sh app.sh`, "answer.txt", proof.RoleSource},
		{`got=$(cat answer.txt); [[ 42 -eq $got ]] && sh app.sh`, "answer.txt", proof.RoleSource},
		{`grep -q 42 answer.txt && sh app.sh`, "answer.txt", proof.RoleSource},
		{`cat answer.txt | grep -q 42`, "answer.txt", proof.RoleSource},
		{`[ "$(sh app.sh)" = "$(cat answer.txt)" ]`, "answer.txt", proof.RoleSupport},
		{`grep -qx "$(sh app.sh)" answer.txt`, "answer.txt", proof.RoleSupport},
		{`grep -v '^#' answer.txt | diff - rows.csv; sh app.sh`, "answer.txt", proof.RoleSupport},
		{`python3 -c 'import app; assert app.f() == open("answer.txt").read()'`, "answer.txt", proof.RoleSupport},
		{`[ $(wc -l < rows.csv) -le $(cat limit.txt) ]`, "limit.txt", proof.RoleSupport},
		{`[ $(wc -l < rows.csv) -le $(cat limit.txt) ]`, "rows.csv", proof.RoleSource},
		{`while read a b; do [ $(sh app.sh $a) = $b ] || exit 1; done < rows.csv`, "rows.csv", proof.RoleSupport},
		{`while read a b; do [ $a -lt $b ] || exit 1; done < rows.csv`, "rows.csv", proof.RoleSource},
		{`[ "$(cat unwritten)" = "$(cat answer.txt)" ]`, "answer.txt", proof.RoleSupport},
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
		"pages/a.html": proof.RoleSupport, "io/a.in": proof.RoleSupport, "io/a.out": proof.RoleSupport, "io/b.txt": proof.RoleSupport, "io/b.txt.ans": proof.RoleSupport,
		"in/1.txt": proof.RoleSupport, "out/1.txt": proof.RoleSupport, "input.txt": proof.RoleSupport, "expected.txt": proof.RoleSupport,
		"input.css": proof.RoleSource, "output.css": proof.RoleSource, "config.h.in": proof.RoleSource, "b.out": proof.RoleSource,
	}
	for p := range want {
		files[p] = ""
	}
	files["b.in"] = ""
	ecotest.WantRoles(t, files, "", want)
	ecotest.WantRoles(t, files, "", map[string]proof.Role{"app.c": proof.RoleSource, "check.c": proof.RoleSource, "check_app.c": proof.RoleTest})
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
