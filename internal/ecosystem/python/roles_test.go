package python_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
)

func TestRolesInPython(t *testing.T) {
	ecotest.WantRoles(t, ecotest.Files{
		"pyproject.toml":       "[tool.pytest.ini_options]\naddopts = \"-p plug\"\n",
		"src/calc/__init__.py": "from .test_mode import on\n", "src/calc/test_mode.py": "on = True\n", "src/calc/ops.py": "def add(): pass\n",
		"tests/test_ops.py": "from calc.ops import add\nfrom checking import assert_sum\n" + pyTest,
		"checking.py":       "def assert_sum(a):\n    assert a\n", "plug.py": "",
	}, "", map[string]proof.Role{
		"src/calc/ops.py": proof.RoleSource, "src/calc/test_mode.py": proof.RoleSource, "pyproject.toml": proof.RoleSource, "tests/test_ops.py": proof.RoleTest,
		"checking.py": proof.RoleSupport, "plug.py": proof.RoleSupport, "conftest.py": proof.RoleSupport, "tests/data.json": proof.RoleSupport,
		"pytest.py": proof.RoleConfig, "pytest.ini": proof.RoleConfig, "sitecustomize.py": proof.RoleConfig,
	})
}

func TestMixedFiles(t *testing.T) {

	for name, c := range map[string]struct {
		others         ecotest.Files
		path, text     string
		product, check [2]string
	}{
		"pyproject": {
			nil, "pyproject.toml", "[project]\nversion = \"1\" # kept\n\n[tool.pytest.ini_options]\naddopts = \"-q\"\n", [2]string{`"1"`, `"2"`}, [2]string{"-q", "-k none"},
		},
		"setup.cfg": {nil, "setup.cfg", "[metadata]\nversion = 1\n[mypy]\nstrict = True\n", [2]string{"= 1", "= 2"}, [2]string{"True", "False"}},
		"python doctest": {
			ecotest.Files{"pytest.ini": "[pytest]\naddopts = --doctest-modules\n"}, "a.py", "def f():\n    \"\"\"\n    >>> f()\n    1\n    \"\"\"\n    return 0\n",
			[2]string{"return 0", "return 2"}, [2]string{"    1\n", "    2\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			ecotest.WantSplit(t, c.others.With(ecotest.Files{c.path: c.text}), c.path, c.product, c.check)
		})
	}
}
