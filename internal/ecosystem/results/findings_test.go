package results

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/testenv"
)

func places(found []proof.Finding) string {
	var all []string
	for _, f := range found {
		if f.File == "" {
			all = append(all, f.Key)
		} else {
			all = append(all, strings.TrimSpace(f.File+" "+f.Rule))
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func keys(found []proof.Finding) string {
	var all []string
	for _, f := range found {
		all = append(all, f.Key)
	}
	slices.Sort(all)
	return strings.Join(all, "\n")
}

// Each tool runs twice, in two folders, the second time with the code further
// down its file. The findings must be the same ones.
func TestFindingsOfRealTools(t *testing.T) {
	t.Parallel()
	vet := files{"go.mod": "module m\n\ngo 1.22\n", "a.go": "package m\n\nimport \"fmt\"\n\n//MOVE\nfunc F() { fmt.Printf(\"%d\", \"x\") }\n"}
	ugly := files{"a.go": "package m\n\n//MOVE\nfunc  F() {}\n"}
	ts := files{"tsconfig.json": `{"compilerOptions":{"types":[],"lib":["es5"]}}`, "a.ts": "//MOVE\nconst a: number = 'x';\n"}
	py := files{"a.py": "#MOVE\nimport os\nx: int = ''\n"}
	for _, c := range []struct {
		needs, command string
		files          files
		want           string
	}{
		{"go", "go vet ./...", vet, "a.go"},
		{"gofmt", "gofmt -l .", ugly, "a.go format"},
		{"gofmt", "gofmt -d .", ugly, "a.go format"},
		{"golangci-lint", "GOLANGCI_LINT_CACHE=$PWD/.cache golangci-lint run --allow-parallel-runners --default none -E ineffassign",
			files{"go.mod": vet["go.mod"], "a.go": "package m\n//MOVE\nfunc F() int {\n\ta := 1\n\ta = 2\n\treturn a\n}\n"}, "a.go ineffassign"},
		{"tsc", "tsc --noEmit", ts, "a.ts TS2322"},
		{"tsc", "tsc --noEmit --pretty --watch", ts, "a.ts TS2322"},
		{"tsc", "tsc --noEmit", files{"tsconfig.json": `{"files":[], "references":[{"path":"app"}],}`, "app/tsconfig.json": `{"compilerOptions":{"composite":true}}`, "app/a.ts": ts["a.ts"]}, "tsconfig.json no-input"},
		{"eslint", "npm run lint", files{"package.json": `{"scripts":{"lint":"eslint ."}}`, "a.js": "//MOVE\nvar a = b\n", "src/b.js": "c(); c()\n",
			"eslint.config.mjs": "export default [{rules: {'no-undef': 'error', 'no-var': 'warn'}}]"}, "a.js no-undef, src/b.js no-undef, src/b.js no-undef"},
		{"ruff", "ruff check --select F", py, "a.py F401"},
		{"ruff", "ruff check --select F --output-format concise", py, "a.py F401"},
		{"ruff", "ruff format --check", files{"a.py": "x  = 1\n"}, "a.py format"},
		{"mypy", "mypy a.py", py, "a.py assignment"},
		{"cargo", "cargo check", files{"Cargo.toml": manifest("c"), "src/lib.rs": "use std::fs;\n//MOVE\npub fn f() -> u8 { \"\" }\n"}, "src/lib.rs E0308"},
		{"cargo-clippy", "cargo clippy -- -D warnings", files{"Cargo.toml": manifest("c"), "src/lib.rs": "//MOVE\npub fn f() -> u8 { return 1; }\n"}, "src/lib.rs"},
		{"ruff pytest", "pytest -q; ruff check --select F", files{"a.py": py["a.py"], "test_a.py": "def test_a():\n    print('z.py:1:1: E1 printed')\n    assert False\n"}, "a.py F401"},
		{"ruff", "ruff check --select F; echo 'schema drift' | cat; false", py, "a.py F401, schema drift"},
		{"sh", "cat out; echo \"$PWD/x at $(mktemp -u /tmp/t.XXXXXX) took 0.$$s\"; exit 1", files{"out": "3 failed\n\n"}, "3 failed, x at <temp> took <time>"},
	} {
		t.Run(c.command[:min(len(c.command), 24)], func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, strings.Fields(c.needs)...)
			var seen []string
			for _, lines := range []int{1, 12} {
				root, moved := t.TempDir(), files{}
				for name, text := range c.files {
					moved[name] = strings.NewReplacer("//MOVE\n", strings.Repeat("// x\n", lines), "#MOVE\n", strings.Repeat("# x\n", lines)).Replace(text)
				}
				moved.write(t, root)
				got := check(t, root, c.command)
				equal(t, "outcome", got.Outcome(), failed)
				equal(t, "findings in\n"+got.output, places(got.Findings), c.want)
				seen = append(seen, keys(got.Findings))
			}
			equal(t, "keys", seen[1], seen[0])
		})
	}
}

// replay gives the result of a command that printed output, without running it.
func replay(tb testing.TB, command, output string, exit int) proof.Result {
	tb.Helper()
	probe, err := Prepare(Setup{Check: proof.Check{Command: command}, Root: tb.TempDir(), Temp: tb.TempDir()})
	must(tb, err)
	_, err = probe.Write([]byte(output))
	must(tb, err)
	result, _ := probe.Finish(exit, output[max(0, len(output)-maxLine):])
	return result
}

func TestFindingsInOtherForms(t *testing.T) {
	t.Parallel()
	for command, c := range map[string]struct{ output, want string }{
		"staticcheck":      {"a.go:3:6: func f is unused (U1000)\n", "a.go U1000"},
		"pyright":          {"a.py\n  a.py:2:10 - error: Type \"str\" is not assignable\n    more (reportAssignmentType)\n1 error, 0 warnings, 0 informations\n", "a.py"},
		"prettier --check": {"Checking formatting...\n[warn] a.js\n[warn] Code style issues found in the above file.\n", "a.js format"},
		"biome check":      {"a.js:1:1 lint/style/noVar  FIXABLE  ━━━━━━━\n\n  × Use let.\n\nFound 1 error.\n", "a.js lint/style/noVar"},
		"oxlint":           {"  x eslint(no-debugger): not allowed\n   ,-[a.js:1:1]\n 1 | debugger\nFound 0 warnings and 1 error.\n", "a.js eslint(no-debugger)"},
		"own":              {"\x1b[31mdocs/a.md:12: dead link\x1b[0m\r\n2 problems\n", "docs/a.md"},
		"silent":           {"", ""},
	} {
		equal(t, command, places(replay(t, command, c.output, 1).Findings), c.want)
	}
	equal(t, "after success", len(replay(t, "own", "a.go:1:1: remark\n", 0).Findings), 0)
}

func TestTooMuchOutputOverflows(t *testing.T) {
	t.Parallel()
	for name, output := range map[string]string{
		"many lines":      strings.Repeat("x\n", maxFindings+1),
		"one endless one": strings.Repeat("x", maxSpool+1),
	} {
		equal(t, name, replay(t, "own", output, 1).Overflow, true)
	}
}

func TestKeysIgnorePlaceAndTimeOnly(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 99999)
		line := func(count int) string {
			return steady(fmt.Sprintf("a.rb:%d:%d %d failed in %d.%ds", n.Draw(t, "line"), n.Draw(t, "column"), count, n.Draw(t, "s"), n.Draw(t, "ms")))
		}
		count := n.Draw(t, "count")
		if a, b, other := line(count), line(count), line(count+1); a != b || a == other {
			t.Fatalf("keys %q, %q and %q", a, b, other)
		}
	})
}

func TestMypyKeepsOnlyATruthfulCache(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "mypy")
	root := t.TempDir()
	files{"a.py": "x: int = 11\n"}.write(t, root)
	s := Setup{Check: proof.Check{Command: "mypy -v a.py"}, Root: root, Project: root, Cache: t.TempDir()}
	equal(t, "first", observe(t, s).Outcome(), passed)
	contains(t, "second", observe(t, s).output, "Metadata fresh for builtins")
	disguise(t, filepath.Join(root, "a.py"), "11", "''")
	equal(t, "disguised edit", observe(t, s).Outcome(), failed)
}

func BenchmarkTwoGigabytes(b *testing.B) {
	chunk := []byte(strings.Repeat("a line of output\n", 2048))
	b.ReportAllocs()
	for b.Loop() {
		probe, err := Prepare(Setup{Check: proof.Check{Command: "own"}, Root: b.TempDir(), Temp: b.TempDir(), Env: os.Environ()})
		must(b, err)
		for range (2 << 30) / len(chunk) {
			_, _ = probe.Write(chunk)
		}
		probe.Finish(1, "")
	}
}
