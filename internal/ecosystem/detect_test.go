package ecosystem

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

func scripts(members string) string { return `{"scripts": {` + members + `}}` }

const (
	jsTest   = "import {test} from 'vitest'\ntest('a', () => {})\n"
	nodeTest = "const test = require('node:test')\ntest('a', () => {})\n"
	pyTest   = "def test_a():\n    assert True\n"
	crate    = "[package]\nname = \"a\"\n"
	rustTest = "#[test]\nfn a() {}\n"
)

var (
	goModule = memory{"go.mod": "module m\n", "a_test.go": "package m"}
	monorepo = memory{
		"pnpm-workspace.yaml":     "packages:\n  - packages/*\n",
		"packages/a/package.json": `{"name": "@x/a", "scripts": {"test": "vitest", "build": "node build.js"}}`, "packages/a/a.test.js": jsTest,
		"packages/b/package.json": `{"name": "@x/b", "scripts": {"test": "node --test"}}`, "packages/b/b.test.js": nodeTest,
	}
)

func TestDetect(t *testing.T) {
	const members = "test@packages/a: pnpm test; test@packages/b: pnpm test"
	vitest := memory{"package.json": scripts(`"test": "vitest"`)}
	typescript := memory{"package.json": `{"devDependencies": {"typescript": "5"}}`, "tsconfig.json": "{}", "src/a.ts": ""}
	for name, c := range map[string]struct {
		files memory
		want  string
	}{
		"nothing":           {memory{"README.md": ""}, ""},
		"go":                {goModule, "test: go test ./...; lint: go vet ./..."},
		"go without tests":  {memory{"go.mod": "module m\n", "a.go": ""}, "typecheck: go build -o /dev/null ./...; lint: go vet ./..."},
		"go fixture module": {goModule.with(memory{"testdata/x/go.mod": "broken"}), "test: go test ./...; lint: go vet ./..."},
		"go nested module": {
			goModule.with(memory{"sub/go.mod": "module s\n", "sub/a_test.go": ""}),
			"test: go test ./...; test@sub: go test ./...; lint: go vet ./...; lint@sub: go vet ./...",
		},

		"npm": {
			memory{"package.json": scripts(`"test": "jest", "type-check": "tsc", "lint": "eslint ."`)},
			"test: npm test; typecheck: npm run type-check; lint: npm run lint",
		},
		"pnpm":               {vitest.with(memory{"pnpm-lock.yaml": ""}), "test: pnpm test"},
		"yarn":               {vitest.with(memory{"yarn.lock": ""}), "test: yarn test"},
		"bun":                {vitest.with(memory{"bun.lockb": ""}), "test: bun run test"},
		"packageManager":     {memory{"package.json": `{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}`, "package-lock.json": ""}, "test: yarn test"},
		"as Notepad saves":   {memory{"package.json": byteOrderMark + "{\r\n\"scripts\": {\"test\": \"jest\"}\r\n}"}, "test: npm test"},
		"placeholder":        {memory{"package.json": scripts(`"test": "echo \"Error: no test specified\" && exit 1"`)}, ""},
		"empty script":       {memory{"package.json": scripts(`"test": "", "lint": "true"`)}, ""},
		"tests, no script":   {memory{"package.json": scripts(`"test": "exit 1"`), "a.test.js": nodeTest}, "test: node --test"},
		"tests, no manifest": {memory{"test/a.js": nodeTest}, "test: node --test"},
		"vitest, no script":  {memory{"package.json": `{"devDependencies": {"vitest": "4"}}`, "a.test.js": jsTest}, "test: npx --no-install vitest run"},
		"watching script":    {memory{"package.json": scripts(`"test": "mocha --watch", "test:ci": "mocha"`)}, "test: npm run test:ci"},
		"only watching":      {memory{"package.json": scripts(`"test": "jest --watchAll"`)}, "test: npm test"},
		"fixing linter":      {memory{"package.json": scripts(`"lint": "eslint --fix .", "lint:check": "eslint ."`)}, "lint: npm run lint:check"},
		"check of types":     {memory{"package.json": scripts(`"check": "svelte-kit sync && svelte-check"`)}, "typecheck: npm run check"},
		"check of all":       {memory{"package.json": scripts(`"check": "tsc && npm run e2e"`)}, ""},
		"tsconfig":           {typescript, "typecheck: npx --no-install tsc --noEmit"},
		"tsconfig with vue":  {typescript.with(memory{"src/A.vue": ""}), ""},
		"tsconfig of references": {
			typescript.with(memory{"tsconfig.json": `{"files": [], /* app */ "references": [{"path": "./tsconfig.app.json"},]}`}),
			"typecheck: npx --no-install tsc --noEmit -p ./tsconfig.app.json",
		},
		"nested package": {memory{"web/package.json": scripts(`"test": "jest"`), "web/yarn.lock": "", "web/a.test.js": ""}, "test@web: yarn test"},
		"js fixture":     {vitest.with(memory{"test/fixtures/x/package.json": "{"}), "test: npm test"},

		"workspace":             {monorepo, members},
		"recursive root":        {monorepo.with(memory{"package.json": scripts(`"test": "pnpm -r test"`)}), members},
		"filtering root":        {monorepo.with(memory{"package.json": scripts(`"test": "pnpm --filter './packages/*' run test"`)}), members},
		"turbo root":            {monorepo.with(memory{"package.json": scripts(`"test": "turbo run test"`)}), members},
		"root that builds":      {monorepo.with(memory{"package.json": scripts(`"test": "pnpm -r build && pnpm -r test"`)}), "test: pnpm test"},
		"root with its own":     {monorepo.with(vitest), "test: pnpm test; " + members},
		"member awaiting tests": {monorepo.with(memory{"packages/a/a.test.js": removed}), "test@packages/b: pnpm test"},
		"npm workspaces": {
			monorepo.with(memory{"pnpm-workspace.yaml": removed, "package.json": `{"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces --if-present"}}`}),
			"test@packages/a: npm test; test@packages/b: npm test",
		},

		"pytest":     {memory{"test_a.py": pyTest}, "test: PYTHONPATH=. pytest"},
		"src layout": {memory{"src/a/__init__.py": "", "tests/test_a.py": pyTest, "setup.py": ""}, "test: PYTHONPATH=src pytest"},
		"mypy and ruff": {
			memory{"pyproject.toml": "[tool.mypy]\nstrict = true\n[tool.ruff]\nline-length = 99\n", "a.py": ""},
			"typecheck: mypy .; lint: ruff check --no-fix .",
		},
		"pyright": {memory{"pyrightconfig.json": "{}"}, "typecheck: pyright"},
		"uv": {
			memory{"pyproject.toml": "[build-system]\nrequires = []\n", "uv.lock": `name = "pytest"`, "test_a.py": pyTest},
			"test: uv run --frozen pytest",
		},
		"poetry": {
			memory{"pyproject.toml": "[build-system]\nrequires = []\n", "poetry.lock": `name = "pytest"`, "test_a.py": pyTest},
			"test: PYTHONPATH=.:$PYTHONPATH poetry run pytest",
		},

		"cargo":               {memory{"Cargo.toml": crate, "src/lib.rs": rustTest}, "test: cargo test"},
		"cargo without tests": {memory{"Cargo.toml": crate, "src/lib.rs": "", "clippy.toml": ""}, "typecheck: cargo check; lint: cargo clippy"},
		"cargo workspace": {
			memory{"Cargo.toml": "[workspace]\nmembers = [\"crates/*\"]\n", "crates/a/Cargo.toml": crate, "crates/a/src/lib.rs": rustTest},
			"test: cargo test --workspace",
		},

		"make": {memory{"Makefile": "test: app\n\t./check.sh\nlint:\n\tshellcheck *.sh\n"}, "test: make test; lint: make lint"},
		"make over go": {
			goModule.with(memory{"Makefile": "GO ?= go\n.PHONY: test\ntest:\n\t@$(GO) test -tags db ./...\n"}),
			"test: make test; lint: go vet ./...",
		},
		"make beside go": {
			goModule.with(memory{"Makefile": "test:\n\t./e2e.sh\n"}),
			"test: make test; test-go: go test ./...; lint: go vet ./...",
		},
		"make over npm":          {vitest.with(memory{"Makefile": "test:\n\tnpm test\n"}), "test: make test"},
		"npm over make":          {memory{"package.json": scripts(`"test": "make test"`), "Makefile": "test:\n\tmocha\n"}, "test: npm test"},
		"make and a test folder": {memory{"Makefile": "test:\n\tsh test/run.sh\n", "test/run.sh": "cmp a b"}, "test: make -B test"},
		"make check that lints":  {memory{"Makefile": "check:\n\truff check .\n"}, "lint: make check"},
		"make that does nothing": {memory{"Makefile": ".PHONY: lint\ntest:\n\t@echo none yet\n"}, ""},
		"make by a pattern":      {memory{"Makefile": "test: $(CASES:.in=.ok)\n%.ok: %.in\n\t./app < $< | diff - $*.out\n"}, "test: make test"},
		"recursive make":         {memory{"Makefile": "test:\n\t$(MAKE) -C lib test\n", "lib/Makefile": "test:\n\t./t\n"}, "test: make test"},
		"included target":        {memory{"Makefile": "include mk/*.mk\n", "mk/a.mk": "test:\r\n\tpytest\r\n"}, "test: make test"},
		"just": {
			goModule.with(memory{"justfile": "go := \"go\"\n\n[group('ci')]\ntest *args='-v': build\n    {{go}} test ./... {{args}}\n"}),
			"test: just test; lint: go vet ./...",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := detected(t, c.files, ""); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func detected(t *testing.T, files memory, project string) string {
	t.Helper()
	checks, err := Detect(files, project)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, c := range checks {
		if c.Why == "" || c.Origin != proof.Detected || !strings.HasPrefix(c.Name, string(c.Kind)) {
			t.Errorf("incomplete check %+v", c)
		}
		lines = append(lines, fmt.Sprintf("%s: %s", c.Name, c.Command))
	}
	return strings.Join(lines, "; ")
}

// onDisk writes files into a new folder. Content after "-> " is a link's target.
func onDisk(t *testing.T, dir string, files memory) string {
	t.Helper()
	for p, text := range files {
		name := filepath.Join(dir, filepath.FromSlash(p))
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if target, link := strings.CutPrefix(text, "-> "); err == nil && link {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(text), 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDetectUsesTheVirtualEnvironment(t *testing.T) {
	project := onDisk(t, t.TempDir(), memory{".venv/pyvenv.cfg": "", ".venv/bin/pytest": ""})
	got := detected(t, memory{"api/pyproject.toml": "[tool.ruff]\nfix = true\n", "api/test_a.py": pyTest}, project)
	if want := "test@api: ../.venv/bin/python -m pytest; lint@api: ruff check --no-fix ."; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDetectNamesTheLineOfAMalformedManifest(t *testing.T) {
	for p, text := range map[string]string{
		"package.json": "{\n\"scripts\" {}}", "go.mod": "module m\nrequire (a)", "pyproject.toml": "[a]\nb = \n", "Cargo.toml": "[a]\n[a]\n",
	} {
		if _, err := Detect(memory{p: text}, ""); err == nil || !strings.HasPrefix(err.Error(), p+":2: ") {
			t.Errorf("%s: got %v", p, err)
		}
	}
}

func TestDetectNamesUTF16(t *testing.T) {
	if _, err := Detect(memory{"package.json": "\xff\xfe{\x00}\x00"}, ""); err == nil || !strings.Contains(err.Error(), "save it as UTF-8") {
		t.Errorf("got %v", err)
	}
}

func TestKindOf(t *testing.T) {
	for command, want := range map[string]proof.Kind{
		"go vet ./...": proof.KindLint, `test -z "$(gofmt -l .)"`: proof.KindLint, "pnpm lint": proof.KindLint,
		"pnpm tsc --noEmit": proof.KindTypecheck, "uv run mypy src": proof.KindTypecheck,
		"go vet ./... && go test ./...": proof.KindTest, "./lint.sh": proof.KindTest, "make lint test": proof.KindTest, "((": proof.KindTest,
	} {
		if got := KindOf(command); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestUncovered(t *testing.T) {
	files := monorepo.with(memory{
		"packages/a/a.js": "", "packages/c/c.js": "", "tool.py": "", "README.md": "",
		"svc/go.mod": "module s\n", "svc/a.go": "", "svc/_old/a.go": "",
	})
	checks, _ := Detect(files, "")
	if got, want := fmt.Sprint(Uncovered(checks, files, files.Paths())), "[packages/c/c.js svc/_old/a.go tool.py]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSuppressions(t *testing.T) {
	base := memory{"a.py": "x = 1  # noqa\n"}
	candidate := memory{
		"b.py": "x = 1  # noqa\ns = '# type: ignore'\n", "a.ts": "// @ts-ignore\nf()\n", "a.rs": "\n#[allow(dead_code)]\nfn f() {}\n",
	}
	got := fmt.Sprint(Suppressions(base, candidate, []string{"a.py", "a.rs", "a.ts", "b.py"}))
	if want := "[{a.rs 2 #[allow(dead_code)]} {a.ts 1 @ts-ignore}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnEnvironmentMayInheritPytest(t *testing.T) {
	project, system := t.TempDir(), t.TempDir()
	for _, dir := range []string{filepath.Join(project, ".venv"), filepath.Join(system, "lib/python3/dist-packages/pytest")} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for inherits, want := range map[string]string{"true": ".venv/bin/python -m pytest", "false": "PYTHONPATH=. pytest"} {
		settings := "home = " + filepath.Join(system, "bin") + "\ninclude-system-site-packages = " + inherits + "\n"
		if err := os.WriteFile(filepath.Join(project, ".venv/pyvenv.cfg"), []byte(settings), 0o644); err != nil {
			t.Fatal(err)
		}
		if checks, err := Detect(memory{"test_a.py": pyTest}, project); err != nil || checks[0].Command != want {
			t.Errorf("got %+v, %v; want %s", checks, err, want)
		}
	}
}
