package python

import (
	"path/filepath"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

var (
	pytestValued   = match.Regexp(`^(?:-[kmc]|--(?:deselect|ignore|ignore-glob|maxfail|lfnf|last-failed-no-failures))$`)
	pytestSwitches = match.Regexp(`^(?:-[km].+|-[qvs]*x[qvs]*|-[fhV]|--(?:exitfirst|lf|last-failed|sw|stepwise|sw-skip|stepwise-skip|co|collect-only|collectonly|` +
		`setup-only|setup-plan|fixtures|markers|help|version|looponfail|pdb|trace|testmon|picked|snapshot-update)|[^-].*(?:\.py|::.*))$`)
)

func prepare(l *ecosystem.Launch) results.Env {
	return hooked(withScripts(l), l.Folders).
		With("PYTEST_ADDOPTS", results.WithoutOptions(l.Env.Get("PYTEST_ADDOPTS"), pytestValued, pytestSwitches)).
		With("RUFF_NO_CACHE", "true").
		With("MYPY_CACHE_DIR", mypyCache(l)).
		With("PYTHONDONTWRITEBYTECODE", ""). // With the prefix, each process would compile the standard library.
		With("PYTHONPYCACHEPREFIX", bytecodeFolder(l))
}

// withScripts lets tests find the programs of an environment that the command uses without activating it.
func withScripts(l *ecosystem.Launch) results.Env {
	env := l.Env
	for _, s := range l.Trace.Steps {
		scripts := filepath.Dir(results.Abs(filepath.FromSlash(s.Dir), s.Args[0]))
		if results.Exists(filepath.Join(filepath.Dir(scripts), "pyvenv.cfg")) {
			env = env.WithList("PATH", append(env.List("PATH"), scripts))
		}
	}
	return env
}

// hooked makes Python load the hooks. Doing it twice changes nothing.
func hooked(env results.Env, f results.Folders) results.Env {
	own := filepath.Join(f.Home, "python")
	return env.Drop("PYTHONPATH", results.InProbe).Prepend("PYTHONPATH", filepath.Join(own, "startup"), filepath.Join(own, "plugin"))
}

// wantedShims leaves Python alone unless the command is seen to set the variable that carries the hooks.
func wantedShims(l *ecosystem.Launch) []string {
	if !l.Mentions(setsPythonPath) {
		return nil
	}
	names := []string{"python", "python3", "pytest", "uv", "poetry", "tox"}
	for _, s := range l.Trace.Steps {
		if shimFor(s.Args[0]) != nil {
			names = append(names, s.Args[0])
		}
	}
	return names
}

func shimFor(program string) results.ShimFunc {
	if strings.TrimRight(program, "0123456789.") == "python" || match.Words("pytest py.test coverage uv poetry tox").Has(program) {
		return rehook
	}
	return nil
}

// rehook puts back the hooks that the command may have displaced.
func rehook(s *results.Shim) (int, error) {
	s.Env = hooked(s.Env, s.Folders)
	return s.HandOver()
}

func startsPytest(c shell.Command) bool {
	return match.Words("pytest py.test pytest-3").Has(toolName(c))
}

func startsUnittest(c shell.Command) bool { return toolName(c) == "unittest" || startsDjango(c) }

func reached(l *ecosystem.Launch, c shell.Call) bool {
	path, _ := l.Env.LookPath(c.Dir, c.Args[0])
	if isolated.Matches(strings.Join(c.Args, " ")) || isolatedScript(path) {
		return false
	}
	if l.Any(func(s ecosystem.Step) bool { return startsIsolatedTox(l, s.Call) }) {
		return false
	}
	replaced := setsPythonPath.Matches(extendsPythonPath.Compiled().ReplaceAllString(l.Trace.Text(), ""))
	return !replaced || len(c.Via) == 0 && l.MeetsShim(c)
}

var (
	isolated          = match.Regexp(`(?:python|pypy)[\d.]*(?: -\w+)* -[a-zA-Z]*[IES]`)
	setsPythonPath    = match.Regexp(`\bPYTHONPATH\b`)
	extendsPythonPath = match.Regexp(`PYTHONPATH=\S*\$\{?PYTHONPATH`)
)

// isolatedScript reports whether a program's first line has Python ignore the
// environment, as those that pipx installs do.
func isolatedScript(path string) bool {
	const longestLine = 1024
	first, _, _ := strings.Cut(results.ReadStart(path, longestLine), "\n")
	return strings.HasPrefix(first, "#!") && isolated.Matches(first)
}
