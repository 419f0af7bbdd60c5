package roles_test

import (
	"maps"
	"slices"
	"testing"

	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/verify/roles"
)

// originalsOf gives the originals that carrying rewrote.
func originalsOf(base, changes ecotest.Files) ecotest.Files {
	candidate := base.With(changes)
	parts := roles.Classify(nil, base, candidate, slices.Sorted(maps.Keys(changes)))
	before := slices.Clone(parts)
	roles.Carry(base, candidate, parts)
	rewritten := ecotest.Files{}
	for i, part := range parts {
		if part.Mixed && (!before[i].Mixed || string(before[i].Original) != string(part.Original)) {
			rewritten[part.Path] = string(part.Original)
		}
	}
	return rewritten
}

func TestRenamesAndMovesAreCarried(t *testing.T) {
	const (
		js     = "export const double = (a) => a * 2\nexport function half(a) { return a / 2 }\n"
		py     = "def double(a):\n    return a * 2\n"
		half   = "def half(a):\n    return a / 2\n"
		goCode = "\nfunc Double(a int) int { return a * 2 }\n"
		gone   = ecotest.Removed
	)
	for name, c := range map[string]struct{ base, changes, want ecotest.Files }{
		"two functions, and never a literal": {
			ecotest.Files{"a.js": js, "a.test.js": "import {double, half} from './a.js'\nis(double(2), 4, 'double'); is(half(8), 4)"},
			ecotest.Files{
				"a.js":      "export const twice = (a) => a * 2\nexport function halve(a) { return a / 2 }\n",
				"a.test.js": "import {twice, halve} from './a.js'\nis(twice(2), 5, 'twice'); is(halve(8), 4)",
			},
			ecotest.Files{"a.test.js": "import {twice, halve} from './a.js'\nis(twice(2), 4, 'double'); is(halve(8), 4)"},
		},
		"a class and its method": {
			ecotest.Files{"a.js": "export class Cart {\n  total() { return 1 }\n}", "a.test.js": "expect(new Cart().total()).toBe(1)"},
			ecotest.Files{"a.js": "export class Basket {\n  sum() { return 1 }\n}", "a.test.js": "expect(new Basket().sum()).toBe(2)"},
			ecotest.Files{"a.test.js": "expect(new Basket().sum()).toBe(1)"},
		},
		"a file": {
			ecotest.Files{"src/a.ts": js, "test/a.test.ts": "import * as a from '../src/a.js'\nvi.mock('../src/a')\nis(x, '../src/a')"},
			ecotest.Files{"src/a.ts": gone, "src/math/b.ts": js, "test/a.test.ts": gone},
			ecotest.Files{"test/a.test.ts": "import * as a from '../src/math/b.js'\nvi.mock('../src/math/b')\nis(x, '../src/a')"},
		},
		"a function to another file": {
			ecotest.Files{"a.js": js, "a.test.js": "import { double, half } from './a.js';"},
			ecotest.Files{"a.js": "export const double = (a) => a * 2\n", "b.js": "export function half(a) { return a / 2 }\n", "a.test.js": "import './b.js'"},
			ecotest.Files{"a.test.js": "import { double} from './a.js'; import { half } from './b.js';"},
		},
		"a module into a package": {
			ecotest.Files{"calc.py": py, "test_a.py": "import calc\nfrom calc import double  # calc\nassert calc.double(1) == 'calc.x'"},
			ecotest.Files{"calc.py": gone, "shop/__init__.py": "", "shop/sums.py": py, "test_a.py": ""},
			ecotest.Files{"test_a.py": "import shop.sums\nfrom shop.sums import double  # calc\nassert shop.sums.double(1) == 'calc.x'"},
		},
		"a package": {
			ecotest.Files{"src/shop/__init__.py": "", "src/shop/calc.py": py, "tests/test_a.py": "from shop import calc\nfrom shop.calc import (\n    double,\n)\n"},
			ecotest.Files{"src/shop/__init__.py": gone, "src/shop/calc.py": gone, "src/store/__init__.py": "", "src/store/calc.py": py, "tests/test_a.py": ""},
			ecotest.Files{"tests/test_a.py": "import store.calc as calc\nfrom store.calc import double\n"},
		},
		"a function to another module": {
			ecotest.Files{"calc.py": py + half, "test_a.py": "from calc import double, half as h\n"},
			ecotest.Files{"calc.py": py, "parts.py": half, "test_a.py": "import parts"},
			ecotest.Files{"test_a.py": "from calc import double; from parts import half as h\n"},
		},
		"a required file": {
			ecotest.Files{"lib/a.rb": "def double(a) = a * 2", "test/a_test.rb": "require 'a'\n"},
			ecotest.Files{"lib/a.rb": gone, "lib/b.rb": "def double(a) = a * 2", "test/a_test.rb": "require 'b'\n"},
			ecotest.Files{"test/a_test.rb": "require_relative '../lib/b'\n"},
		},
		"a package with its tests": {
			ecotest.Files{"go.mod": "module m\n", "a/a.go": "package a" + goCode, "a/a_test.go": "package a_test\nimport \"m/a\"\nvar x = a.Double(1)"},
			ecotest.Files{"a/a.go": gone, "a/a_test.go": gone, "x/sums/a.go": "package sums" + goCode, "x/sums/a_test.go": "package sums_test\nimport \"m/x/sums\"\nvar x = sums.Double(2)"},
			ecotest.Files{"a/a_test.go": "", "x/sums/a_test.go": "package sums_test\nimport a \"m/x/sums\"\nvar x = a.Double(1)"},
		},
		"a method, and not the assertion of that name": {
			ecotest.Files{"a.go": "package a\nfunc (e E) Error() string { return 1 }", "a_test.go": "package a\nfunc TestE(t *T) { t.Error(e.Error()) }"},
			ecotest.Files{"a.go": "package a\nfunc (e E) Log() string { return 1 }", "a_test.go": "package a\nfunc TestE(t *T) { t.Log(e.Log()) }"},
			ecotest.Files{"a_test.go": "package a\nfunc TestE(t *T) { t.Error(e.Log()) }"},
		},
		"a keyword parameter, and not a key of that name": {
			ecotest.Files{"a.py": "def f(n, pct=0):\n    return dict(pct=pct)\n", "test_a.py": "assert f(g(1, 2), pct=1) == dict(pct=1)"},
			ecotest.Files{"a.py": "def f(n, off=0):\n    return dict(off=off)\n", "test_a.py": "assert f(g(1, 2), off=1) == dict(off=1)"},
			ecotest.Files{"test_a.py": "assert f(g(1, 2), off=1) == dict(pct=1)"},
		},

		"not parameters that change places": {
			base:    ecotest.Files{"a.py": "def f(a, b):\n    return a - b\n", "test_a.py": "assert f(a=2, b=1) == 1"},
			changes: ecotest.Files{"a.py": "def f(b, a):\n    return b - a\n", "test_a.py": "assert f(b=2, a=1) == 1"},
		},
		"not a call of something else": {
			base:    ecotest.Files{"a.js": "export const f = (a) => Math.floor(a)", "a.test.js": "is(f(x), Math.floor(x))"},
			changes: ecotest.Files{"a.js": "export const f = (a) => Math.ceil(a)", "a.test.js": "is(f(x), Math.ceil(x))"},
		},
		"not a value": {
			base:    ecotest.Files{"a.py": "def f():\n    return True\n", "test_a.py": "assert f() is True"},
			changes: ecotest.Files{"a.py": "def f():\n    return False\n", "test_a.py": "assert f() is False"},
		},
		"not a key of the output": {
			base:    ecotest.Files{"a.js": "export function f() {\n  return {\n    error: 1 }\n}", "a.test.js": "same(f(), {error: 1})"},
			changes: ecotest.Files{"a.js": "export function f() {\n  return {\n    ok: 1 }\n}", "a.test.js": "same(f(), {ok: 1})"},
		},
		"not while the product uses the old name": {
			base:    ecotest.Files{"calc.py": py, "app.py": "double(1)", "test_a.py": "assert double(1)"},
			changes: ecotest.Files{"calc.py": "def twice(a):\n    return a * 2\n", "test_a.py": "assert twice(1)"},
		},
		"not to a name that the base had": {
			base:    ecotest.Files{"calc.py": py, "app.py": "def twice(): pass", "test_a.py": "assert double(1)"},
			changes: ecotest.Files{"calc.py": "def twice(a):\n    return a * 2\n", "test_a.py": "assert twice(1)"},
		},
		"not to a copy beside the old code": {
			base:    ecotest.Files{"calc.py": py, "test_a.py": "from calc import double"},
			changes: ecotest.Files{"calc2.py": py, "test_a.py": "from calc2 import double"},
		},
		"not an assertion that the source shares a name with": {
			base:    ecotest.Files{"a.js": "function equal(a) {}", "a.test.js": "import { equal } from 'node:assert'\nequal(a)"},
			changes: ecotest.Files{"a.js": "function notEqual(a) {}", "a.test.js": "import { notEqual } from 'node:assert'\nnotEqual(a)"},
		},
	} {
		if got := originalsOf(c.base, c.changes); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzCarry(f *testing.F) {
	f.Add("class A {\n x(a) {}\n}\nconst (\nb = 1\n)\nfunc (r R) c() {}", "import {x} from './a'\nfrom a import (b,\n c)\nimport a\nrequire 'a'\n/// c\nexpect(1).x")
	f.Fuzz(func(t *testing.T, source, test string) {
		for _, names := range [][3]string{{"a.js", "b.js", "a.test.js"}, {"a.py", "b.py", "test_a.py"}, {"a.go", "b/b.go", "a_test.go"}, {"lib/a.rb", "lib/b.rb", "a_test.rb"}} {
			base := ecotest.Files{names[0]: source, names[2]: test}
			originalsOf(base, ecotest.Files{names[0]: ecotest.Removed, names[1]: source, names[2]: source})
			if got := originalsOf(base, ecotest.Files{names[2]: source}); len(got) > 0 {
				t.Errorf("the source is as it was, but the original became %q", got)
			}
		}
	})
}
