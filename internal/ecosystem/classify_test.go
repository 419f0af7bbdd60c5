package ecosystem

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

const (
	source  = proof.RoleSource
	prose   = proof.RoleProse
	test    = proof.RoleTest
	support = proof.RoleSupport
	config  = proof.RoleConfig
)

// partOf classifies one changed file under the base's detected checks, or a command.
func partOf(t *testing.T, base memory, command, p, text string) Part {
	t.Helper()
	checks, err := Detect(base, "")
	if err != nil {
		t.Fatal(err)
	}
	if command != "" {
		checks = []proof.Check{{Command: command}}
	}
	return Classify(checks, base, base.with(memory{p: text}), []string{p})[0]
}

// wantRoles edits each file in turn, or adds it.
func wantRoles(t *testing.T, base memory, command string, roles map[string]proof.Role) {
	t.Helper()
	for p, want := range roles {
		if got := partOf(t, base, command, p, base[p]+"\n"); got.Role != want || got.Mixed {
			t.Errorf("%s: got %s (mixed: %t), want %s", p, got.Role, got.Mixed, want)
		}
	}
}

func TestRolesInGo(t *testing.T) {
	wantRoles(t, memory{
		"go.mod":                 "module m\n",
		"calc.go":                "package m\nfunc Add() {}\n//go:embed help.md\nvar help string",
		"calc_test.go":           "package m\nimport \"m/internal/testutil\"\nfunc TestAdd() { Add(); testutil.Equal(); read(\"cases.json\") }",
		"internal/testutil/a.go": "package testutil\nimport \"testing\"\nfunc Equal() {}",
		"cases.json":             "[]", "help.md": "", "README.md": "",
	}, "", map[string]proof.Role{
		"calc.go": source, "calc_test.go": test, "new_test.go": test, "internal/testutil/a.go": support, "testdata/a.txt": support,
		"cases.json": support, "help.md": source, "README.md": prose, ".golangci.yml": config, "go.mod": source,
		"docs/guide.txt": prose, "NOTES.txt": prose, "docs/requirements.txt": source, "docs/CMakeLists.txt": source,
	})
}

func TestRolesInJavaScript(t *testing.T) {
	wantRoles(t, memory{
		"package.json": `{"main": "dist/index.js", "exports": {"require": "./src/calc.ts"}, "mocha": {"require": ["./boot.js"]},
			"scripts": {"pretest": "node scripts/check-env.js", "test": "run-s test:*", "test:unit": "vitest --config conf/unit.js", "start": "node scripts/serve.js"}}`,
		"conf/unit.js":    "export default {test: {setupFiles: ['../src/prepare.ts'], coverage: {exclude: ['../src/calc.ts']}}}",
		"tsconfig.json":   `{"extends": "./conf/strict.json", "compilerOptions": {"paths": {"~lib/*": ["./src/*"]}}}`,
		"src/index.ts":    "export * from './calc.js'\nimport './test-mode'\nimport '~lib/mock-server'",
		"src/calc.ts":     "export function add() {}",
		"src/orphan.ts":   "export function lone() {}",
		"src/prepare.ts":  "import './polyfill-fake'",
		"src/matchers.ts": "import {expect} from 'vitest'\nexport function close() {}",
		"src/calc.test.ts": "import {add} from './calc'\nimport {close} from './matchers'\nimport {lone} from './orphan'\n" +
			"import {cases} from '../rows'\nimport './mock-server'\ntest('add', () => {})",
		"src/odd.check.ts": "describe('odd', () => {})",
		"rows.js":          "export const cases = [[1, 2]]",
		"src/test-mode.ts": "", "src/mock-server.ts": "", "src/polyfill-fake.ts": "", "conf/strict.json": "{}", "boot.js": "",
		"scripts/check-env.js": "", "scripts/serve.js": "", "README.md": "",
	}, "", map[string]proof.Role{
		"src/index.ts": source, "src/calc.ts": source, "src/orphan.ts": source, "src/test-mode.ts": source, "src/mock-server.ts": source,
		"scripts/serve.js": source, "package.json": source, "pnpm-lock.yaml": source, "src/new.ts": source, "README.md": prose,
		"src/calc.test.ts": test, "src/odd.check.ts": test, "src/new.spec.tsx": test,
		"src/matchers.ts": support, "rows.js": support, "src/polyfill-fake.ts": support, "src/setupTests.js": support, "test/helpers.js": support,
		"src/__snapshots__/calc.test.ts.snap": support, "src/__mocks__/calc.ts": support,
		"conf/unit.js": config, "src/prepare.ts": config, "boot.js": config, "conf/strict.json": config, "scripts/check-env.js": config,
		"vite.config.ts": config, "jest.config.cjs": config, "eslint.config.mjs": config, "tsconfig.json": config, ".npmrc": config,
		".env.test": config, "node_modules/vitest/dist/index.js": config,
	})
}

func TestRolesInAWorkspace(t *testing.T) {
	wantRoles(t, monorepo.with(memory{
		"packages/a/package.json":     `{"scripts": {"test": "vitest"}, "dependencies": {"core": "*"}, "devDependencies": {"@x/test-utils": "*"}}`,
		"packages/utils/package.json": `{"name": "@x/test-utils"}`, "packages/utils/index.js": "",
		"packages/core/package.json": `{"name": "core"}`, "packages/core/index.js": "",
	}), "", map[string]proof.Role{"packages/utils/index.js": support, "packages/core/index.js": source, "pnpm-workspace.yaml": source})
}

func TestRolesInPython(t *testing.T) {
	wantRoles(t, memory{
		"pyproject.toml":       "[tool.pytest.ini_options]\naddopts = \"-p plug\"\n",
		"src/calc/__init__.py": "from .test_mode import on\n", "src/calc/test_mode.py": "on = True\n", "src/calc/ops.py": "def add(): pass\n",
		"tests/test_ops.py": "from calc.ops import add\nfrom checking import assert_sum\n" + pyTest,
		"checking.py":       "def assert_sum(a):\n    assert a\n", "plug.py": "",
	}, "", map[string]proof.Role{
		"src/calc/ops.py": source, "src/calc/test_mode.py": source, "pyproject.toml": source, "tests/test_ops.py": test,
		"checking.py": support, "plug.py": support, "conftest.py": support, "tests/data.json": support,
		"pytest.py": config, "pytest.ini": config, "sitecustomize.py": config,
	})
}

func TestRolesInRust(t *testing.T) {
	wantRoles(t, memory{
		"Cargo.toml": crate, "src/lib.rs": "mod ops;\n#[cfg(test)]\nmod checks;\n", "src/ops.rs": "", "src/checks.rs": rustTest, "tests/it.rs": rustTest,
	}, "", map[string]proof.Role{
		"src/lib.rs": source, "src/ops.rs": source, "Cargo.toml": source, "src/checks.rs": test, "tests/it.rs": test,
		"tests/common/mod.rs": support, ".cargo/config.toml": config,
	})
}

func TestRolesUnderAShellCommand(t *testing.T) {
	files := memory{"check.sh": "./app.sh | diff - answer.txt", "app.sh": "echo 1", "answer.txt": "", "asset.txt": ""}
	wantRoles(t, files, "sh check.sh && grep -q ok asset.txt", map[string]proof.Role{
		"check.sh": config, "answer.txt": support, "app.sh": source, "asset.txt": source,
	})
}

func TestRolesInAShellProject(t *testing.T) {
	wantRoles(t, memory{
		"run-tests.sh":   "for file in tests/*.sh; do sh $file; done",
		"tests/total.sh": ". ./shop.sh; . ./same.sh; . ./tests/lib/vars.sh; same $(total 2 3) 5",
		"tests/later.sh": ". ./lib.sh; test $(unwritten) = 1; test $(python3 calc.py) = 1; ./greet.sh Al | grep -q Al",
		"shop.sh":        "total() { echo 1; }", "lib.sh": "other() { exit 1; }", "same.sh": "same() { [ $1 = $2 ] || exit 1; }",
		"tests/lib/vars.sh": "", "calc.py": "", "greet.sh": "",
	}, "sh run-tests.sh", map[string]proof.Role{
		"shop.sh": source, "lib.sh": source, "calc.py": source, "greet.sh": source, "tests/total.sh": test, "tests/new.sh": test,
		"run-tests.sh": config, "same.sh": config, "tests/lib/vars.sh": config,
	})
}

func TestAnAnswerIsToldFromWhatIsChecked(t *testing.T) {
	for _, c := range []struct {
		script, path string
		want         proof.Role
	}{
		{`[ "$(cat answer.txt)" = 42 ] && sh app.sh`, "answer.txt", source},
		{`got=$(cat answer.txt); [[ 42 -eq $got ]] && sh app.sh`, "answer.txt", source},
		{`grep -q 42 answer.txt && sh app.sh`, "answer.txt", source},
		{`cat answer.txt | grep -q 42`, "answer.txt", source},
		{`[ "$(sh app.sh)" = "$(cat answer.txt)" ]`, "answer.txt", support},
		{`grep -qx "$(sh app.sh)" answer.txt`, "answer.txt", support},
		{`grep -v '^#' answer.txt | diff - rows.csv; sh app.sh`, "answer.txt", support},
		{`python3 -c 'import app; assert app.f() == open("answer.txt").read()'`, "answer.txt", support},
		{`[ $(wc -l < rows.csv) -le $(cat limit.txt) ]`, "limit.txt", support},
		{`[ $(wc -l < rows.csv) -le $(cat limit.txt) ]`, "rows.csv", source},
		{`while read a b; do [ $(sh app.sh $a) = $b ] || exit 1; done < rows.csv`, "rows.csv", support},
		{`while read a b; do [ $a -lt $b ] || exit 1; done < rows.csv`, "rows.csv", source},
		{`[ "$(cat unwritten)" = "$(cat answer.txt)" ]`, "answer.txt", support},
		{`sh -n verify.sh`, "verify.sh", source},
		{`python3 check.py`, "checks.py", support},
		{`python3 check.py`, "app.py", source},
	} {
		t.Run(c.script, func(t *testing.T) {
			wantRoles(t, memory{
				"check.sh": c.script, "app.sh": "echo 1", "verify.sh": "", "answer.txt": "", "limit.txt": "", "rows.csv": "",
				"check.py": "import checks\n", "checks.py": "import app\ndef run():\n    assert app.f()\n", "app.py": "def f():\n    assert 1\n",
			}, "sh check.sh", map[string]proof.Role{c.path: c.want})
		})
	}
}

func TestRecordedCases(t *testing.T) {
	files := memory{
		"Makefile": "PAGES = $(wildcard pages/*.md)\ntest:\n\tfor p in $(PAGES); do ./app $$p | diff - $${p%.md}.html; done\n\tgrep -q ok b.out\n",
		"app.c":    "int main() { assert(1); }", "check.c": "void check() { assert(1); }", "check_app.c": "int main() { assert(app()); }",
	}
	roles := map[string]proof.Role{
		"pages/a.html": support, "io/a.in": support, "io/a.out": support, "io/b.txt": support, "io/b.txt.ans": support,
		"in/1.txt": support, "out/1.txt": support, "input.txt": support, "expected.txt": support,
		"input.css": source, "output.css": source, "config.h.in": source, "b.out": source,
	}
	for p := range roles {
		files[p] = ""
	}
	files["b.in"] = ""
	wantRoles(t, files, "", roles)
	wantRoles(t, files, "", map[string]proof.Role{"app.c": source, "check.c": source, "check_app.c": test})
}

func TestRolesUnderMake(t *testing.T) {
	wantRoles(t, memory{"Makefile": "test:\n\tsh ci.sh\n", "ci.sh": "go test ./..."}, "", map[string]proof.Role{
		"Makefile": source, "GNUmakefile": config, "test": config, "ci.sh": config,
	})
}

// Each case makes one edit to the product and one to the checks, in one file.
// The original must have only the first, and the probe only the second.
func TestMixedFiles(t *testing.T) {
	type edit struct{ from, to string }
	const (
		manifest = "{\n  \"scripts\": {\n    \"start\": \"node .\",\n    \"unit\": \"jest\",\n    \"test\": \"npm run unit\"\n  },\n  \"dependencies\": {\"a\": \"1\"}\n}\n"
		makefile = "SRCS = a.c\nFLAGS = -v\n.PHONY: test\n\napp: $(SRCS)\n\tcc -o app $(SRCS)\n\ntest: app $(SRCS)\n\t./check.sh $(FLAGS)\n"
		library  = "/// ```\n/// assert_eq!(a::f(), 1);\n/// ```\npub fn f() -> u8 { 0 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert!(super::f() > 0); }\n}\n"
	)
	cargo := memory{"Cargo.toml": crate}
	for name, c := range map[string]struct {
		others         memory
		path, text     string
		product, check edit
	}{
		"script":        {nil, "package.json", manifest, edit{`"a": "1"`, `"a": "2"`}, edit{`"jest"`, `"true"`}},
		"added pretest": {nil, "package.json", manifest, edit{"node .", "node app"}, edit{`unit"` + "\n", `unit",` + "\n" + `    "pretest": "rm *.test.js"` + "\n"}},
		"jest settings": {nil, "package.json", manifest, edit{`"a": "1"`, `"b": "1"`}, edit{"}\n}", "},\n  \"jest\": {\"testFailureExitCode\": 0}\n}"}},
		"workspaces": {
			memory{"a/package.json": "{}"}, "package.json", `{"version": "1", "workspaces": ["a"]}`, edit{`"1"`, `"2"`}, edit{`["a"]`, `[]`},
		},
		"pnpm shell": {monorepo, "pnpm-workspace.yaml", "catalog:\n  a: 1\npackages: [packages/*]\n", edit{"a: 1", "a: 2"}, edit{"*]\n", "*]\nscriptShell: /bin/true\n"}},
		"in-source vitest": {
			nil, "src/a.js", "export const a = 0\nif (import.meta.vitest) {\n  it('}', () => { expect(a).toBe(1) })\n}\n", edit{"= 0", "= 2"}, edit{"toBe(1)", "toBe(2)"},
		},
		"pyproject": {
			nil, "pyproject.toml", "[project]\nversion = \"1\" # kept\n\n[tool.pytest.ini_options]\naddopts = \"-q\"\n", edit{`"1"`, `"2"`}, edit{"-q", "-k none"},
		},
		"setup.cfg": {nil, "setup.cfg", "[metadata]\nversion = 1\n[mypy]\nstrict = True\n", edit{"= 1", "= 2"}, edit{"True", "False"}},
		"python doctest": {
			memory{"pytest.ini": "[pytest]\naddopts = --doctest-modules\n"}, "a.py", "def f():\n    \"\"\"\n    >>> f()\n    1\n    \"\"\"\n    return 0\n",
			edit{"return 0", "return 2"}, edit{"    1\n", "    2\n"},
		},
		"inline rust test": {cargo, "src/lib.rs", library, edit{"{ 0 }", "{ 2 }"}, edit{"super::f() > 0", "true"}},
		"rust doctest":     {cargo, "src/lib.rs", library, edit{"{ 0 }", "{ 2 }"}, edit{"f(), 1", "f(), 2"}},
		"cargo":            {nil, "Cargo.toml", crate + "[lib]\ntest = true\n", edit{`"a"`, `"b"`}, edit{"true", "false"}},
		"make recipe":      {nil, "Makefile", makefile, edit{"cc -o", "cc -O2 -o"}, edit{"./check.sh", "-./check.sh"}},
		"make variable":    {nil, "Makefile", makefile, edit{"a.c", "a.c b.c"}, edit{"-v", "--dry-run"}},
		"make shell":       {nil, "Makefile", makefile, edit{"app: ", "clean:\n\trm app\napp: "}, edit{"$(FLAGS)\n", "$(FLAGS)\nSHELL = /bin/true\n"}},
		"make override":    {nil, "Makefile", makefile, edit{"a.c", "b.c"}, edit{"$(FLAGS)\n", "$(FLAGS)\nifndef X\ntest:\n\ttrue\nendif\n"}},
		"just":             {nil, "justfile", "serve:\n  ./app\n\ntest: unit\n\nunit:\n  pytest\n", edit{"./app", "./app -v"}, edit{"pytest", "pytest || true"}},
	} {
		t.Run(name, func(t *testing.T) {
			edited := func(text string, e edit) string {
				if !strings.Contains(text, e.from) {
					t.Fatalf("no %q to edit", e.from)
				}
				return strings.Replace(text, e.from, e.to, 1)
			}
			base, honest := c.others.with(memory{c.path: c.text}), edited(c.text, c.product)
			if part := partOf(t, base, "", c.path, honest); part.Role != source || part.Mixed {
				t.Errorf("an edit of the product alone is %s", part.Role)
			}
			part := partOf(t, base, "", c.path, edited(honest, c.check))
			if !part.Role.CheckFile() || string(part.Original) != honest {
				t.Errorf("got %s, with the original\n%s\nwant\n%s", part.Role, part.Original, honest)
			}
			if want := edited(c.text, c.check); string(part.Probe) != want {
				t.Errorf("got the probe\n%s\nwant\n%s", part.Probe, want)
			}
		})
	}
}

func TestOnlyTests(t *testing.T) {
	base := memory{"app.py": "open('menu.json')", "test_app.py": "", "pytest.ini": "", "rows.json": ""}
	for p, want := range map[string]bool{
		"conftest.py": true, "README.md": true, "uv.lock": true, "coverage.xml": true, "sample.json": true,
		"app.py": false, "new.py": false, "pytest.ini": false, "rows.json": false, "menu.json": false, "index.html": false,
	} {
		changes := []proof.ChangedFile{{Path: p}, {Path: "test_app.py"}}
		if OnlyTests(nil, base, base.with(memory{p: "1", "test_app.py": pyTest}), changes) != want {
			t.Errorf("with %s, want %t", p, want)
		}
	}
}

func TestCheckFilesThatCannotBeSplit(t *testing.T) {
	npm := memory{"package.json": scripts(`"test": "jest"`)}
	for name, c := range map[string]struct {
		base       memory
		path, text string
	}{
		"removed manifest":   {npm, "package.json", removed},
		"malformed manifest": {npm, "package.json", "{"},
		"repeated member":    {npm, "package.json", `{"scripts": {"test": "jest"}, "scripts": {"test": "true"}}`},
		"no longer phony":    {memory{"Makefile": ".PHONY: test\ntest:\n\tpytest\n"}, "Makefile", "test:\n\tpytest\n"},
		"optional include":   {memory{"Makefile": "-include local.mk\ntest:\n\tpytest\n"}, "local.mk", ".IGNORE:\n"},
		"nested go module":   {goModule.with(memory{"sub/a_test.go": ""}), "sub/go.mod", "module sub\n"},
	} {
		if part := partOf(t, c.base, "", c.path, c.text); part.Role != config {
			t.Errorf("%s: got %s", name, part.Role)
		}
	}
}
