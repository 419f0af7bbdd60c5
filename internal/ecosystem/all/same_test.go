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
		{"a.py", "def f():\n  g()\n", "def f():\n  \"\"\"Why.\n\n  More.\"\"\"\n  g()\n", true},
		{"a.py", "", "'''Why.'''\n", true},
		{"a.py", "class A:\n  \"\"\"A.\"\"\"\nf()\n", "class A:\n  \"\"\"B.\"\"\"\nf()\n", true},
		{"a.py", "class A:\n  \"\"\"A.\"\"\"\nf()\n", "class A:\nf()\n", false},
		{"a.py", "def f():\n  g()\n", "def f():\n    \"\"\"Why.\"\"\"\n  g()\n", false},
		{"a.py", "def f():\n  g()\n", "def f():\n  \"\"\">>> f()\"\"\"\n  g()\n", false},
		{"a.py", "def f():\n  g()\n", "def f():\n  f\"\"\"{h()}\"\"\"\n  g()\n", false},
		{"a.py", "\"\"\"A.\"\"\"\nf(__doc__)\n", "\"\"\"B.\"\"\"\nf(__doc__)\n", false},
		{"a.py", "x = {1:\n  \"\"\"A\"\"\"\n  }\n", "x = {1:\n  \"\"\"B\"\"\"\n  }\n", false},
		{"a.py", "def f():\n  return a if b else c\ng()\n", "def f():\n  return (\n    a if b else c\n  )\ng()\n", true},
		{"a.py", "if a and b:\n  assert a, 'x'\n", "if (\n  a\n  and b\n):\n  assert a, (\n    'x'\n  )\n", true},
		{"a.py", "from m import a, b\n", "from m import (\n  a,\n  b,\n)\n", true},
		{"a.py", "x = a + b * c\n", "x = (\n  a + b\n) * c\n", false},
		{"a.py", "f(x=a + b * c)\n", "f(x=(a + b)\n  * c)\n", false},
		{"a.py", "x = a\n-b\n", "x = (\n  a\n  -b\n)\n", false},
		{"a.py", "x = (1)\n", "x = (\n  1,\n)\n", false},
		{"a.py", "assert a, b\n", "assert (\n  a, b\n)\n", false},
		{"a.js", "function f() { return a && b; }", "function f() {\n  return (\n    a &&\n    b\n  );\n}", true},
		{"a.jsx", "const A = () => <p>{a && <b c=\"d\" />}</p>\nf()", "const A = () => (\n  <p>{a && (\n<b c=\"d\" />\n)}</p>\n)\nf()", true},
		{"a.js", "if (a) return;\nf()", "if (a) return\nf()", true},
		{"a.js", "function f() { return (\n a\n) }", "function f() { return\n a }", false},
		{"a.js", "f = () => ({ a })", "f = () => { a }", false},
		{"a.js", "x = (a, b)", "x = a, b", false},
		{"a.js", "x = (a + b)\n  * c", "x = a + b\n  * c", false},
		{"a.js", "x = a && (b || c)", "x = a && b || c", false},
		{"a.sh", "a=b\n", "a=(b)\n", false},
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
	files := ecotest.Files{"a.js": "read('prices.yaml')", "deploy": "#!/bin/sh", "answer.txt": "42", "b.js": "readAll('rules')", "lib/c.js": ""}
	for p, want := range map[string]bool{
		"Dockerfile": true, ".github/workflows/ci.yml": true, "prices.yaml": false, "a.js": false, "a.css": false,
		"package.json": false, "locales/fr.json": false, "deploy": false, "answer.txt": false,
		"k8s/base/app.yaml": true, "k8s/prices.yaml": false, "k8s/main.unknown": false, "rules/a.yaml": false, "lib/data/a.yaml": false,
		"schemas/a.json": false, "config/default.json": false,
	} {
		if got := all.Ecosystems.Incidental(p, files, proof.Check{Command: "grep -q 42 answer.txt && validate schemas"}); got != want {
			t.Errorf("%s: got %t", p, got)
		}
	}
}
