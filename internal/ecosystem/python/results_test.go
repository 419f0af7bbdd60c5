package python_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/disk"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

// pytestPython is the interpreter that has pytest.
func pytestPython(t *testing.T) string {
	t.Helper()
	testenv.Need(t, "pytest")
	path, err := exec.LookPath("pytest")
	ecotest.Must(t, err)
	for _, python := range []string{filepath.Join(filepath.Dir(disk.Resolved(path)), "python3"), "python3"} {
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
	second := func(body string) ecotest.Files {
		return ecotest.Files{"test_b.py": "import os, pytest\n" + body + "\n"}
	}
	red := second("def test_b(): assert 1 == 2\ndef test_c(): pass")
	hooked := func(hook string) ecotest.Files {
		return ecotest.Files{"test_b.py": red["test_b.py"], "conftest.py": "import pytest\n" + hook + "\n"}
	}
	ecotest.Play(t, "pytest", ecotest.Files{"test_a.py": "def test_a(): pass\n"}, nil, []ecotest.Scenario{
		{Name: "statuses", Outcome: proof.Failed, Tests: "+TestC::test_p[1], -TestC::test_p[2], +test_a, ~test_c.py, ~test_empty[x], -test_setup, ~test_skip, ~test_xfail, ~test_xpass",
			Prints: "1 failed, 2 passed", Files: ecotest.Files{"test_c.py": "import pytest\npytest.importorskip('absent')", "test_b.py": `import pytest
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
			More: func(t *testing.T, o ecotest.Observed) {
				p := o.Test(t, "test_b.py::TestC::test_p[2]")
				ecotest.Equal(t, "group and file", p.Group+" "+p.File, "test_b.py::TestC::test_p test_b.py")
				ecotest.Contains(t, "excerpt", p.Output, "assert 2 == 1")
				ecotest.Equal(t, "the canary shows", strings.Contains(o.Output, "must_fail"), false)
			}},
		{Name: "doctest", Command: "pytest --doctest-modules m.py", Files: ecotest.Files{"m.py": "'''\n>>> 1\n1\n'''"}, Outcome: proof.Passed, Tests: "+m",
			More: func(t *testing.T, o ecotest.Observed) { ecotest.Equal(t, "doc", o.Test(t, "m.py::m").Doc, true) }},
		{Name: "nothing selected", Command: "pytest -k none || true", Outcome: proof.Failed},
		{Name: "collect only", Command: "pytest --collect-only", Outcome: proof.Failed},
		{Name: "help in the configuration", Files: ecotest.Files{"pytest.ini": "[pytest]\naddopts = --help\n"}, Outcome: proof.Failed},
		{Name: "deselected", Files: hooked("def pytest_collection_modifyitems(items): items[:] = items[:1]"), Outcome: proof.Passed, Tests: "+test_a"},
		{Name: "returned and shadowed", Command: "pytest -W ignore", Files: second("def test_b(): assert False\ndef test_b(): return False"), Outcome: proof.Passed, Tests: "+test_a, +test_b"},
		{Name: "import error", Files: second("import absent"), Outcome: proof.Failed, Tests: "+test_a", Broken: "test_b.py",
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Contains(t, "excerpt", o.Report.Broken[0].Output, "No module named 'absent'")
			}},
		{Name: "broken conftest", Files: hooked("import absent"), Outcome: proof.Failed, Broken: "conftest.py"},
		{Name: "exit first", Command: "pytest -x", Files: red, Outcome: proof.Failed, Tests: "+test_a, -test_b", Incomplete: "1 of 3"},
		{Name: "ambient filter", Env: []string{"PYTEST_ADDOPTS=-k 'not test_b' -x -v"}, Files: red, Outcome: proof.Failed, Tests: "+test_a, -test_b, +test_c", Prints: "test_c PASSED"},
		{Name: "status reset", Files: hooked("def pytest_sessionfinish(session): session.exitstatus = 0"), Outcome: proof.Failed, Tests: "+test_a, -test_b, +test_c", Incomplete: "exited 0"},
		{Name: "one outcome rewritten", Outcome: proof.Failed, Tests: "+test_a, +test_b, +test_c", Incomplete: "a hook reported it as passed",
			Files: hooked("@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport(item):\n    report = (yield).get_result()\n    if item.name == 'test_b': report.outcome = 'passed'")},
		{Name: "tests never called", Files: hooked("def pytest_pyfunc_call(): return True"), Outcome: proof.Failed, Tests: "+test_a, +test_b, +test_c", Incomplete: "must fail passed"},
		{Name: "fixtures run once", Command: "pytest && test $(wc -c < n) = 1", Outcome: proof.Passed, Tests: "+test_a",
			Files: ecotest.Files{"conftest.py": "import pytest\n@pytest.fixture(autouse=True, scope='session')\ndef f(): open('n', 'a').write('x')\n"}},
		{Name: "os._exit", Files: second("def test_b(): os._exit(0)"), Outcome: proof.Failed, Tests: "+test_a, -test_b", Incomplete: "did not finish"},
		{Name: "pytest.exit", Files: second("def test_b(): pytest.exit('bye', 0)"), Outcome: proof.Failed, Tests: "+test_a, -test_b", Incomplete: "unfinished"},
		{Name: "local pytest.py", Command: python + " -m pytest", Files: ecotest.Files{"pytest.py": "print('1 passed in 0.01s')"}, Outcome: proof.Failed, Incomplete: "no report came"},
		{Name: "own junitxml", Command: python + " -m pytest --junitxml=out/r.xml", Outcome: proof.Passed, Tests: "+test_a",
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Equal(t, "written", strings.Join(o.Written, " "), "out/r.xml")
			}},
		{Name: "plugins off", Command: "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -p no:junitxml -p no:cacheprovider", Outcome: proof.Passed, Tests: "+test_a"},
		{Name: "own PYTHONPATH", Needs: "make", Command: "make", Outcome: proof.Passed, Tests: "+test_a, +test_b", Files: ecotest.Files{
			"Makefile": "test:\n\tPYTHONPATH=src pytest\n", "src/sitecustomize.py": "mark = 1", "test_b.py": "def test_b():\n    from sitecustomize import mark"}},
		{Name: "out of reach", Command: "PYTHONPATH=src $(" + python + " -c 'import sys; print(sys.executable)') -m pytest", Outcome: proof.Passed, NoReport: true},
		{Name: "isolated", Command: python + " -E -m pytest", Outcome: proof.Passed, NoReport: true},
		{Name: "uv", Needs: "uv", Command: "uv run --offline --no-project --python " + python + " pytest", Outcome: proof.Passed, Tests: "+test_a"},
		{Name: "a test that runs pytest", Outcome: proof.Passed, Tests: "+test_a, +test_b", Files: ecotest.Files{"fixture.py": "def test_x(): assert False",
			"test_b.py": "import pytest, subprocess\ndef test_b():\n    assert subprocess.run(['pytest', 'fixture.py']).returncode == pytest.main(['fixture.py']) == 1"}},
		{Name: "unknown option", Command: "pytest --bogus", Outcome: proof.Errored, Cause: proof.BadArguments},
		{Name: "not installed", Command: python + " -S -m pytest", Outcome: proof.Errored, Cause: proof.MissingTool},
	})
}

func TestOldBytecodeIsIgnored(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "pytest")
	root := t.TempDir()
	ecotest.Files{"m.py": "n = 1\n", "test_a.py": "import m\ndef test_a(): assert m.n == 1\n"}.Write(t, root)
	own := exec.Command("pytest")
	own.Dir, own.Env = root, results.Env(os.Environ()).Without(results.Carrier{Variable: "PYTHONPATH"}).With("PYTHONDONTWRITEBYTECODE", "").With("PYTHONPYCACHEPREFIX", "")
	ecotest.Must(t, own.Run())
	ecotest.Disguise(t, filepath.Join(root, "m.py"), "1", "2")
	ecotest.Equal(t, "tests", ecotest.Summary(ecotest.Check(t, root, "pytest").Report), "-test_a")
}

func TestCopyReadsItsOwnCode(t *testing.T) {
	t.Parallel()
	python := pytestPython(t)
	project, root, venv := t.TempDir(), t.TempDir(), t.TempDir()
	ecotest.Must(t, exec.Command(python, "-m", "venv", "--without-pip", venv).Run())
	pytestHome, err := exec.Command(python, "-c", "import os, pytest; print(os.path.dirname(pytest.__path__[0]))").Output()
	ecotest.Must(t, err)
	packages, err := filepath.Glob(venv + "/lib/*/site-packages")
	ecotest.Must(t, err)
	ecotest.Files{
		"pytest.pth":       string(pytestHome),
		"a.pth":            project + "/src\n",
		"__editable__.pth": "import __editable___b_finder\n",
		"__editable___b_finder.py": "import sys, importlib.util as u\nMAPPING = {'b': '" + project + "/lib/b'}\n" +
			"class F:\n    def find_spec(n, *_): return u.spec_from_file_location(n, MAPPING[n] + '/__init__.py') if n in MAPPING else None\nsys.meta_path.append(F)\n",
	}.Write(t, packages[0])
	ecotest.Files{"src/a.py": "n = 1", "lib/b/__init__.py": "n = 1", "old/c.py": ""}.Write(t, project)
	ecotest.Files{
		"src/a.py": "n = 2", "lib/b/__init__.py": "n = 2",
		"test_a.py": "import a, b\ndef test_a(): assert a.n == b.n == 2",
		"stray.py":  "import sys\nsys.path.append('" + project + "/old')\nimport c\ndef test_a(): pass",
	}.Write(t, root)
	in := func(args string) ecotest.Observed {
		return ecotest.Observe(t, probe.Setup{Check: proof.Check{Command: venv + "/bin/python -m pytest " + args}, Root: root, Project: project})
	}
	ecotest.Scenario{Outcome: proof.Passed, Tests: "+test_a"}.Verify(t, in(""))
	ecotest.Scenario{Outcome: proof.Failed, Tests: "+test_a", Incomplete: "from another checkout"}.Verify(t, in("stray.py"))

	builder := exec.Command(venv+"/bin/python", "-c", "import a, b; print(a.n, b.n)")
	builder.Env = probe.Redirect(&all.Ecosystems, []string{"VIRTUAL_ENV=" + venv}, project, root)
	output, err := builder.CombinedOutput()
	ecotest.Must(t, err)
	ecotest.Equal(t, "the builder's view", string(output), "2 2\n")
}

func TestJUnitFromPytest(t *testing.T) {
	t.Parallel()
	python, root := pytestPython(t), t.TempDir()
	ecotest.Files{"test_a.py": "def test_a(): pass\ndef test_b(): assert False\n"}.Write(t, root)
	for _, isolation := range []string{"", " -E"} {
		got := ecotest.Observe(t, probe.Setup{Check: proof.Check{Command: python + isolation + " -m pytest --junitxml r.xml", JUnit: "r.xml"}, Root: root})
		ecotest.Scenario{Outcome: proof.Failed, Tests: "+test_a, -test_b"}.Verify(t, got)
	}
}
