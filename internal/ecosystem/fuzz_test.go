package ecosystem

import (
	"reflect"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

var fuzzedFiles = []struct{ path, seed string }{
	{"Makefile", "A ?= $(B)\nifeq (1,1)\ntest: a ; b \\\n c\n\t$(A)\nendif\ndefine B\nx\nendef\n%.o: %.c\ninclude *.mk\n"},
	{"justfile", "alias t := test\nexport a := 'b'\n[x]\ntest a='b': (c 1)\n  #!/bin/sh\n  {{a}}\n"},
	{"package.json", `{"workspaces": ["*"], "jest": {"setupFiles": ["./a.js"]}, "scripts": {"test": "pnpm -r --filter a exec jest && run-s 'a:*'"}}`},
	{"pnpm-workspace.yaml", "packages:\n  - '*'\nscriptShell: sh\n"},
	{"check.sh", "cd \"$(dirname \"$0\")\"\nfor f in *.sh; do sh $f | diff - want; done\nnpm -w a run b -- c\n"},
	{"a.js", "import a from './a'\nconst r = /'/\nif (import.meta.vitest) { it(`}`, () => {}) }\n"},
	{"a.py", "@d\ndef f(a=':'):\n    '''\n    >>> f() # doctest\n    '''\nclass A: pass\n"},
	{"pyproject.toml", "tool.mypy.strict = true\n[tool.pytest.ini_options]\ntestpaths = ['a']\n"},
	{"setup.cfg", "[tool:pytest]\naddopts =\n  -q\n"},
	{"src/lib.rs", "//! ```\n//! a\n//! ```\nimpl<'a> A { fn f() { r#\"}\"#; '}' } }\n#[cfg(test)]\nmod tests { #[test] fn t() {} }\n"},
	{"go.mod", "module m\nignore a\nreplace gotest.tools => ../b\n"},
	{"go.work", "use ./a\n"},
	{"a_test.go", "package a\nimport b \"c\"\nfunc (d *e) f() { b.G(\"/app/a\") }\n"},
	{"a.go", "package a\nimport b \"c\"\nfunc (d *e) f() { b.G(\"/app/a\") }\n"},
	{"Cargo.toml", crate + "[[test]]\npath = \"a.rs\"\n"},
}

// Whatever a file holds, it gets a role, and where it is split, its check parts
// are no reason to blame an unchanged copy of it.
func FuzzReadingAProject(f *testing.F) {
	project := memory{}
	for i, file := range fuzzedFiles {
		project[file.path] = file.seed
		f.Add(uint8(i), file.seed, file.seed[:len(file.seed)/2])
	}
	checks := []proof.Check{{Command: "make test && just test && npm test && sh check.sh && pytest && cargo test"}}
	f.Fuzz(func(t *testing.T, which uint8, before, after string) {
		p := fuzzedFiles[int(which)%len(fuzzedFiles)].path
		base, candidate := project.with(memory{p: before}), project.with(memory{p: after})
		if _, err := Detect(base, ""); err != nil && !strings.HasPrefix(err.Error(), p+":") {
			t.Errorf("the error does not name the file: %v", err)
		}
		Installs(base, candidate, "")
		Outside(base)
		DetectPages(base, PageSearch{Insist: true})
		Anchors(checks, base, Site{Folders: []string{"/app"}})
		changes := []proof.ChangedFile{{Path: p, Role: proof.RoleSource}}
		TouchesUI(checks[0], base, candidate, changes)
		NewReach(base, candidate, changes)
		Classify(checks, base.with(memory{"a.go": removed}), candidate, []string{"a.go", "a_test.go"})
		Suppressions(base, candidate, []string{p})
		if Classify(checks, base, candidate, []string{p})[0].Role == "" {
			t.Error("no role")
		}
		if part := Classify(checks, base, base, []string{p})[0]; part.Mixed {
			t.Errorf("an unchanged file was rewritten as %q", part.Original)
		}
	})
}

func FuzzGraftJSON(f *testing.F) {
	f.Add(`{"a": {"b": 1, "c": 2}, "d": 3}`, `{"a": {"c": 4, "b": [5]}}`)
	f.Add(`{"a": 1, "a": {"b": 1, "b": 2},}`, `{/* */}`)
	f.Fuzz(func(t *testing.T, source, checks string) {
		text, ok := graftJSON(source, checks, [][]string{{"a", "b"}})
		if !ok {
			return
		}
		got, err := decodeJSON(text)
		have, _ := decodeJSON(source)
		want, _ := decodeJSON(checks)
		if err != nil || !reflect.DeepEqual(got.get("a.b"), want.get("a.b")) || !reflect.DeepEqual(got["d"], have["d"]) {
			t.Errorf("got %s, %v", text, err)
		}
	})
}

func FuzzLexRust(f *testing.F) {
	f.Add(`fn f<'a>() { br#"a"#; '\''; /* /* */ */ }`)
	f.Fuzz(func(t *testing.T, text string) {
		at := 0
		for _, token := range append(lexRust(text), rustToken{start: len(text)}) {
			if token.start < at || strings.ContainsFunc(text[at:token.start], func(r rune) bool { return r > ' ' }) {
				t.Fatalf("the tokens overlap or leave out text at %d", at)
			}
			at = token.end()
		}
	})
}

func FuzzGraftTOML(f *testing.F) {
	f.Add("d = 3\n[a]\nb = 1\nc = 2\n", "a.b = [5]\n")
	f.Add("a = {b = 1}\n", "[[a.b]]\nc = 1\n")
	f.Fuzz(func(t *testing.T, source, checks string) {
		text, ok := graftTOML(source, checks, []string{"a.b"})
		if !ok {
			return
		}
		got, err := decodeTOML(text)
		have, _ := decodeTOML(source)
		want, _ := decodeTOML(checks)
		same := func(a, b table, key string) bool {
			return sameTables(a.only(key), b.only(key)) || a.only(key).String() == b.only(key).String()
		}
		if err != nil || !same(got, want, "a.b") || !same(got, have, "d") {
			t.Errorf("got %s, %v", text, err)
		}
	})
}

// Whatever a command is, only one that starts something can be a lint or type check.
func FuzzCommands(f *testing.F) {
	f.Add(`cd "$HOME/a" && for f in *.sh; do x=$(cat ${f%.sh}); diff <(uv run -m) - < $f; done; npm -w; sh`)
	f.Add("read a < b; [[ $a ]]; $a; python3 -m; sh -n; make -C")
	files := memory{"a.sh": "", "package.json": "{}", "Makefile": "a:\n"}
	f.Fuzz(func(t *testing.T, command string) {
		Entered(command, []string{"HOME=/h"})
		Scripts(command, files)
		NamedScripts(command, files)
		SingleTest(proof.Check{Command: command}, files)
		Classify([]proof.Check{{Command: command}}, files, files, files.Paths())
		if s, _ := readShell(command, "", ""); KindOf(command).Static() && len(s.calls) == 0 || Redefined(command, files, files) {
			t.Errorf("%q is %s", command, KindOf(command))
		}
	})
}

func FuzzRelocating(f *testing.F) {
	f.Add("#!/app/bin/python3 -E\n/app2 /app/copy /app")
	f.Fuzz(func(t *testing.T, text string) {
		m := move{homes: []string{"/app"}, copy: "/a copy"}
		if got := m.startable(m.translate(text)); got != text && !containsAny(text, "/app", m.copy) {
			t.Errorf("got %q", got)
		}
	})
}
