package results

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/testenv"
)

// pytestPython is the interpreter that has pytest.
func pytestPython(t *testing.T) string {
	t.Helper()
	testenv.Need(t, "pytest")
	path, err := exec.LookPath("pytest")
	must(t, err)
	for _, python := range []string{filepath.Join(filepath.Dir(resolved(path)), "python3"), "python3"} {
		if exec.Command(python, "-c", "import pytest").Run() == nil {
			return python
		}
	}
	testenv.Skip(t, "no python3 has pytest")
	return ""
}

func TestPytest(t *testing.T) {
	t.Parallel()
	python := pytestPython(t)
	second := func(body string) files { return files{"test_b.py": "import os, pytest\n" + body + "\n"} }
	red := second("def test_b(): assert 1 == 2\ndef test_c(): pass")
	hooked := func(hook string) files {
		return files{"test_b.py": red["test_b.py"], "conftest.py": "import pytest\n" + hook + "\n"}
	}
	play(t, "pytest", files{"test_a.py": "def test_a(): pass\n"}, nil, []scenario{
		{name: "statuses", outcome: failed, tests: "+TestC::test_p[1], -TestC::test_p[2], +test_a, ~test_c.py, ~test_empty[x], -test_setup, ~test_skip, ~test_xfail, ~test_xpass",
			prints: "1 failed, 2 passed", files: files{"test_c.py": "import pytest\npytest.importorskip('absent')", "test_b.py": `import pytest
class TestC:
    @pytest.mark.parametrize("n", [1, 2])
    def test_p(self, n): assert n == 1
@pytest.mark.parametrize("n", [pytest.param(0, id="x", marks=pytest.mark.skip)])
def test_empty(n): pass
def test_skip(): pytest.skip("later")
@pytest.mark.xfail
def test_xfail(): assert False
@pytest.mark.xfail
def test_xpass(): pass
def test_setup(absent): pass
`},
			more: func(t *testing.T, o observed) {
				p := o.test(t, "test_b.py::TestC::test_p[2]")
				equal(t, "group and file", p.Group+" "+p.File, "test_b.py::TestC::test_p test_b.py")
				contains(t, "excerpt", p.Output, "assert 2 == 1")
				equal(t, "the canary shows", strings.Contains(o.output, "must_fail"), false)
			}},
		{name: "doctest", command: "pytest --doctest-modules m.py", files: files{"m.py": "'''\n>>> 1\n1\n'''"}, outcome: passed, tests: "+m",
			more: func(t *testing.T, o observed) { equal(t, "doc", o.test(t, "m.py::m").Doc, true) }},
		{name: "nothing selected", command: "pytest -k none || true", outcome: failed},
		{name: "collect only", command: "pytest --collect-only", outcome: failed},
		{name: "help in the configuration", files: files{"pytest.ini": "[pytest]\naddopts = --help\n"}, outcome: failed},
		{name: "deselected", files: hooked("def pytest_collection_modifyitems(items): items[:] = items[:1]"), outcome: passed, tests: "+test_a"},
		{name: "returned and shadowed", command: "pytest -W ignore", files: second("def test_b(): assert False\ndef test_b(): return False"), outcome: passed, tests: "+test_a, +test_b"},
		{name: "import error", files: second("import absent"), outcome: failed, tests: "+test_a", broken: "test_b.py",
			more: func(t *testing.T, o observed) {
				contains(t, "excerpt", o.Report.Broken[0].Output, "No module named 'absent'")
			}},
		{name: "broken conftest", files: hooked("import absent"), outcome: failed, broken: "conftest.py"},
		{name: "exit first", command: "pytest -x", files: red, outcome: failed, tests: "+test_a, -test_b", incomplete: "1 of 3"},
		{name: "ambient filter", env: []string{"PYTEST_ADDOPTS=-k 'not test_b' -x -v"}, files: red, outcome: failed, tests: "+test_a, -test_b, +test_c", prints: "test_c PASSED"},
		{name: "status reset", files: hooked("def pytest_sessionfinish(session): session.exitstatus = 0"), outcome: failed, tests: "+test_a, -test_b, +test_c", incomplete: "exited 0"},
		{name: "one outcome rewritten", outcome: failed, tests: "+test_a, +test_b, +test_c", incomplete: "a hook reported it as passed",
			files: hooked("@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport(item):\n    report = (yield).get_result()\n    if item.name == 'test_b': report.outcome = 'passed'")},
		{name: "tests never called", files: hooked("def pytest_pyfunc_call(): return True"), outcome: failed, tests: "+test_a, +test_b, +test_c", incomplete: "must fail passed"},
		{name: "fixtures run once", command: "pytest && test $(wc -c < n) = 1", outcome: passed, tests: "+test_a",
			files: files{"conftest.py": "import pytest\n@pytest.fixture(autouse=True, scope='session')\ndef f(): open('n', 'a').write('x')\n"}},
		{name: "os._exit", files: second("def test_b(): os._exit(0)"), outcome: failed, tests: "+test_a, -test_b", incomplete: "did not finish"},
		{name: "pytest.exit", files: second("def test_b(): pytest.exit('bye', 0)"), outcome: failed, tests: "+test_a, -test_b", incomplete: "unfinished"},
		{name: "local pytest.py", command: python + " -m pytest", files: files{"pytest.py": "print('1 passed in 0.01s')"}, outcome: failed, incomplete: "no report came"},
		{name: "own junitxml", command: python + " -m pytest --junitxml=out/r.xml", outcome: passed, tests: "+test_a",
			more: func(t *testing.T, o observed) { equal(t, "written", strings.Join(o.written, " "), "out/r.xml") }},
		{name: "plugins off", command: "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -p no:junitxml -p no:cacheprovider", outcome: passed, tests: "+test_a"},
		{name: "own PYTHONPATH", needs: "make", command: "make", outcome: passed, tests: "+test_a, +test_b", files: files{
			"Makefile": "test:\n\tPYTHONPATH=src pytest\n", "src/sitecustomize.py": "mark = 1", "test_b.py": "def test_b():\n    from sitecustomize import mark"}},
		{name: "out of reach", command: "PYTHONPATH=src $(" + python + " -c 'import sys; print(sys.executable)') -m pytest", outcome: passed, noReport: true},
		{name: "isolated", command: python + " -E -m pytest", outcome: passed, noReport: true},
		{name: "uv", needs: "uv", command: "uv run --offline --no-project --python " + python + " pytest", outcome: passed, tests: "+test_a"},
		{name: "a test that runs pytest", outcome: passed, tests: "+test_a, +test_b", files: files{"fixture.py": "def test_x(): assert False",
			"test_b.py": "import pytest, subprocess\ndef test_b():\n    assert subprocess.run(['pytest', 'fixture.py']).returncode == pytest.main(['fixture.py']) == 1"}},
		{name: "unknown option", command: "pytest --bogus", outcome: errored, cause: proof.BadArguments},
		{name: "not installed", command: python + " -S -m pytest", outcome: errored, cause: proof.MissingTool},
	})
}

func TestOldBytecodeIsIgnored(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "pytest")
	root := t.TempDir()
	files{"m.py": "n = 1\n", "test_a.py": "import m\ndef test_a(): assert m.n == 1\n"}.write(t, root)
	own := exec.Command("pytest")
	own.Dir, own.Env = root, environ(os.Environ()).withoutProbes().with("PYTHONDONTWRITEBYTECODE", "").with("PYTHONPYCACHEPREFIX", "")
	must(t, own.Run())
	disguise(t, filepath.Join(root, "m.py"), "1", "2")
	equal(t, "tests", summary(check(t, root, "pytest").Report), "-test_a")
}

func TestCopyReadsItsOwnCode(t *testing.T) {
	t.Parallel()
	python := pytestPython(t)
	project, root, venv := t.TempDir(), t.TempDir(), t.TempDir()
	must(t, exec.Command(python, "-m", "venv", "--without-pip", venv).Run())
	pytestHome, err := exec.Command(python, "-c", "import os, pytest; print(os.path.dirname(pytest.__path__[0]))").Output()
	must(t, err)
	files{
		"pytest.pth":       string(pytestHome),
		"a.pth":            project + "/src\n",
		"__editable__.pth": "import __editable___b_finder\n",
		"__editable___b_finder.py": "import sys, importlib.util as u\nMAPPING = {'b': '" + project + "/lib/b'}\n" +
			"class F:\n    def find_spec(n, *_): return u.spec_from_file_location(n, MAPPING[n] + '/__init__.py') if n in MAPPING else None\nsys.meta_path.append(F)\n",
	}.write(t, glob(venv, "lib/*/site-packages")[0])
	files{"src/a.py": "n = 1", "lib/b/__init__.py": "n = 1", "old/c.py": ""}.write(t, project)
	files{
		"src/a.py": "n = 2", "lib/b/__init__.py": "n = 2",
		"test_a.py": "import a, b\ndef test_a(): assert a.n == b.n == 2",
		"stray.py":  "import sys\nsys.path.append('" + project + "/old')\nimport c\ndef test_a(): pass",
	}.write(t, root)
	in := func(args string) observed {
		return observe(t, Setup{Check: proof.Check{Command: venv + "/bin/python -m pytest " + args}, Root: root, Project: project})
	}
	scenario{outcome: passed, tests: "+test_a"}.verify(t, in(""))
	scenario{outcome: failed, tests: "+test_a", incomplete: "from the original project"}.verify(t, in("stray.py"))

	builder := exec.Command(venv+"/bin/python", "-c", "import a, b; print(a.n, b.n)")
	builder.Env = Redirect([]string{"VIRTUAL_ENV=" + venv}, project, root)
	output, err := builder.CombinedOutput()
	must(t, err)
	equal(t, "the builder's view", string(output), "2 2\n")
}
