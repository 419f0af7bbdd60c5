package roles_test

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/verify/roles"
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
	{"Cargo.toml", "[package]\nname = \"a\"\n[[test]]\npath = \"a.rs\"\n"},
}

// Whatever a file holds, it gets a role, and where it is split, its check parts
// are no reason to blame an unchanged copy of it.
func FuzzReadingAProject(f *testing.F) {
	project := ecotest.Files{}
	for i, file := range fuzzedFiles {
		project[file.path] = file.seed
		f.Add(uint8(i), file.seed, file.seed[:len(file.seed)/2])
	}
	checks := []proof.Check{{Command: "make test && just test && npm test && sh check.sh && pytest && cargo test"}}
	f.Fuzz(func(t *testing.T, which uint8, before, after string) {
		p := fuzzedFiles[int(which)%len(fuzzedFiles)].path
		base, candidate := project.With(ecotest.Files{p: before}), project.With(ecotest.Files{p: after})
		if _, err := all.Ecosystems.Detect(base, ""); err != nil && !strings.HasPrefix(err.Error(), p+":") {
			t.Errorf("the error does not name the file: %v", err)
		}
		all.Ecosystems.Installs(base, candidate, "")
		all.Ecosystems.Outside(base)
		all.Ecosystems.DetectPages(base, ecosystem.PageSearch{Insist: true})
		all.Ecosystems.Anchors(checks, base, ecosystem.Location{Folders: []string{"/app"}})
		changes := []proof.ChangedFile{{Path: p, Role: proof.RoleSource}}
		all.Ecosystems.TouchesUI(checks[0], base, candidate, changes)
		all.Ecosystems.Reach(base, candidate, changes)
		roles.Classify(checks, base.With(ecotest.Files{"a.go": ecotest.Removed}), candidate, []string{"a.go", "a_test.go"})
		all.Ecosystems.Suppressions(base, candidate, []string{p})
		if roles.Classify(checks, base, candidate, []string{p})[0].Role == "" {
			t.Error("no role")
		}
		if part := roles.Classify(checks, base, base, []string{p})[0]; part.Mixed {
			t.Errorf("an unchanged file was rewritten as %q", part.Original)
		}
	})
}

// Whatever a command is, only one that starts something can be a lint or type check.
func FuzzCommands(f *testing.F) {
	f.Add(`cd "$HOME/a" && for f in *.sh; do x=$(cat ${f%.sh}); diff <(uv run -m) - < $f; done; npm -w; sh`)
	f.Add("read a < b; [[ $a ]]; $a; python3 -m; sh -n; make -C")
	files := ecotest.Files{"a.sh": "", "package.json": "{}", "Makefile": "a:\n"}
	f.Fuzz(func(t *testing.T, command string) {
		all.Ecosystems.Entered(command, []string{"HOME=/h"})
		all.Ecosystems.Scripts(command, files)
		all.Ecosystems.NamedScripts(command, files)
		all.Ecosystems.SingleTest(proof.Check{Command: command}, files)
		roles.Classify([]proof.Check{{Command: command}}, files, files, files.Paths())
		if s, _ := all.Ecosystems.ReadShell(command, "", ""); all.Ecosystems.KindOf(command).Static() && len(s.Calls) == 0 || all.Ecosystems.Redefined(command, files, files) {
			t.Errorf("%q is %s", command, all.Ecosystems.KindOf(command))
		}
	})
}
