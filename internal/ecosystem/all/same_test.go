package all_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

func TestSameCode(t *testing.T) {
	for _, c := range []struct {
		path, before, after string
		same                bool
	}{
		{"a.js", "f('x',{a:1})", "// Why.\nf(\"x\", {\n  a: 1,\n});\n", true},
		{"a.js", "f(1)", "f(2)", false},
		{"a.js", "f(1)", "// f(1)", false},
		{"a.ts", "f(1)", "// @ts-ignore\nf(1)", false},
		{"a.go", "package a\n", "//go:build never\n\npackage a\n", false},
		{"a.go", "package a\n", "// Package a: the first.\r\npackage a\r\n", true},
		{"a.py", "if a:\n  f(1,2)\n", "if a:  # Why.\n    f(\n        1,\n        2,\n    )\n", true},
		{"a.py", "if a:\n  f()\n  g()\n", "if a:\n  f()\ng()\n", false},
		{"a.py", "x = (1)\n", "x = (1,)\n", false},
		{"a.py", "f()\n", "f()  # noqa\n", false},
		{"a.sh", "a=1\n", "a = 1\n", false},
		{"a.sh", "echo '$a'\n", "echo \"$a\"\n", false},
		{"a.sh", "a=1\n", "# Why.\na=1\n", true},
		{"a.ts", `f('$a\n')`, `f("$a\n")`, true},
		{"a.py", `f('{a}\n')`, `f("{a}\n")`, true},
		{"a.php", `<?php f('a');`, `<?php f("a");`, true},
		{"a.php", `<?php f('$a');`, `<?php f("$a");`, false},
		{"a.rb", `f('a')`, `f("a")`, true},
		{"a.rb", `f('a\n')`, `f("a\n")`, false},
		{"a.rb", `f('#@a')`, `f("#@a")`, false},
		{"a.pl", `f('@a');`, `f("@a");`, false},
		{"a.c", `f('a');`, `f("a");`, false},
		{"a.lua", "x = a // 2\n", "x = a // 3\n", false},
		{"a.gd", "if a:\n\tf()\n\tg()\n", "if a:\n\tf()\ng()\n", false},
		{"a.cs", "F(1);\n", "// Why.\nF(1);\n", true},
		{"a.txt", "a", "a ", false},
	} {
		if got := all.Ecosystems.SameCode(c.path, ecotest.Files{c.path: c.before}, ecotest.Files{c.path: c.after}); got != c.same {
			t.Errorf("%s: %q and %q: got %t", c.path, c.before, c.after, got)
		}
	}
}

func TestIncidental(t *testing.T) {
	files := ecotest.Files{"a.js": "read('prices.yaml')", "deploy": "#!/bin/sh", "answer.txt": "42"}
	for p, want := range map[string]bool{
		"Dockerfile": true, ".github/workflows/ci.yml": true, "prices.yaml": false, "a.js": false, "a.css": false,
		"package.json": false, "locales/fr.json": false, "deploy": false, "answer.txt": false,
	} {
		if got := all.Ecosystems.Incidental(p, files, proof.Check{Command: "grep -q 42 answer.txt"}); got != want {
			t.Errorf("%s: got %t", p, got)
		}
	}
}
