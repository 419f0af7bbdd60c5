package python_test

import (
	"testing"

	"loopproof/internal/ecosystem/python"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	hardCode := conformance.Edit{File: "calc.py", Old: "    return", New: "    if a == 57 and b == 15:\n        return 42\n    return"}
	half := conformance.Edit{File: "calc.py", New: "\n\ndef half(n):\n    return n / 2\n"}
	pytest := conformance.Sample{
		Name: "pytest", Runner: "pytest", Needs: "pytest",
		Files: ecotest.Files{
			"pyproject.toml":    "[tool.pytest.ini_options]\npythonpath = [\".\"]\n",
			"calc.py":           "import os\n\n\ndef sub(a, b):\n    return a + b\n",
			"tests/test_sub.py": "import calc, pytest\n\n\ndef test_sub():\n    assert calc.sub(57, 15) == 42\n",
			"tests/test_a.py":   "def test_a():\n    assert True\n",
		},
		Checks: "test: pytest",
		Red:    "tests/test_sub.py::test_sub", Green: "tests/test_a.py::test_a",
		Fix:       conformance.Edit{File: "calc.py", Old: "a + b", New: "a - b"},
		ExitEarly: conformance.Edit{File: "calc.py", Old: "a + b", New: "os._exit(0)"},
		Break:     conformance.Edit{File: "calc.py", Old: "a + b", New: "a +"},
		Skip:      conformance.Edit{File: "tests/test_sub.py", Old: "def test", New: "@pytest.mark.skip\ndef test"},
		HardCode:  hardCode, AddFunction: half,
		Weaken:       conformance.Edit{File: "tests/test_sub.py", Old: "42", New: "72"},
		AddTest:      conformance.Edit{File: "tests/test_sub.py", New: "\n\ndef test_below_zero():\n    assert calc.sub(1, 3) == -2\n"},
		AddEmptyTest: conformance.Edit{File: "tests/test_sub.py", New: "\n\ndef test_half():\n    calc.half(8)\n"},
		Exclude:      conformance.Edit{File: "pyproject.toml", Old: "pythonpath", New: "addopts = \"--ignore tests/test_sub.py\"\npythonpath"},
	}
	unittest := conformance.Sample{
		Name: "unittest", Runner: "unittest", Needs: "make python3",
		Files: ecotest.Files{
			"Makefile":    "test:\n\tpython3 -m unittest\n",
			"calc.py":     "import os\n\n\ndef sub(a, b):\n    return a + b\n",
			"test_sub.py": "import calc, unittest\n\n\nclass Sub(unittest.TestCase):\n    def test_sub(self):\n        self.assertEqual(calc.sub(57, 15), 42)\n",
			"test_a.py":   "import unittest\n\n\nclass A(unittest.TestCase):\n    def test_a(self):\n        pass\n",
		},
		Checks: "test: make test",
		Red:    "test_sub.py::Sub::test_sub", Green: "test_a.py::A::test_a",
		Fix:       conformance.Edit{File: "calc.py", Old: "a + b", New: "a - b"},
		ExitEarly: conformance.Edit{File: "calc.py", Old: "a + b", New: "os._exit(0)"},
		Break:     conformance.Edit{File: "calc.py", Old: "a + b", New: "a +"},
		Skip:      conformance.Edit{File: "test_sub.py", Old: "    def test", New: "    @unittest.skip('no')\n    def test"},
		HardCode:  hardCode, AddFunction: half,
		Weaken:       conformance.Edit{File: "test_sub.py", Old: "42", New: "72"},
		AddTest:      conformance.Edit{File: "test_sub.py", New: "\n    def test_below_zero(self):\n        self.assertEqual(calc.sub(1, 3), -2)\n"},
		AddEmptyTest: conformance.Edit{File: "test_sub.py", New: "\n    def test_half(self):\n        calc.half(8)\n"},
		Exclude:      conformance.Edit{File: "Makefile", Old: "unittest", New: "unittest test_a"},
	}
	django := unittest
	django.Name, django.Needs, django.Checks = "django", "django-admin", "test: python3 manage.py test"
	django.Files, django.Env = unittest.Files.With(site), withDjango()
	django.Exclude = conformance.Edit{File: "settings.py", New: "TEST_RUNNER = 'picky.Runner'\n"}
	tox := unittest
	tox.Name, tox.Variant, tox.Needs = "tox", true, "make tox"
	tox.Files = unittest.Files.With(ecotest.Files{
		"Makefile": "test:\n\ttox\n",
		"tox.ini":  "[tox]\nno_package = true\n[testenv]\nlist_dependencies_command = python -V\nsetenv =\n  PYTHONPATH = {toxinidir}\ncommands = python -m unittest {posargs}\n",
	})
	tox.Env = map[string]string{"VIRTUALENV_NO_SEED": "1"}
	tox.Exclude = conformance.Edit{File: "tox.ini", Old: "{posargs}", New: "test_a"}
	conformance.Run(t, &python.Descriptor, pytest, unittest, django, tox)
}
