package python

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

func isInterpreter(program string) bool {
	return interpreters.Has(strings.TrimRight(program, "0123456789."))
}

// moduleLauncher takes "python -m" for a launcher, of the module.
func moduleLauncher(c shell.Command) int {
	if !isInterpreter(c.Name()) {
		return 0
	}
	for i := 1; i < len(c) && (strings.HasPrefix(c[i], "-") || c[i-1] == "-W" || c[i-1] == "-X"); i++ {
		if c[i] == "-m" {
			return i + 1
		}
	}
	return 0
}

func launchedModule(c shell.Call) string {
	if len(c.Launcher) == 0 || c.Launcher[len(c.Launcher)-1] != "-m" {
		return ""
	}
	return strings.ReplaceAll(c.Args[0], ".", "/") + ".py"
}

// toolName is a command's program, or the module that it runs with -m.
func toolName(c shell.Command) string {
	if i := slices.Index(c, "-m"); i > 0 && i+1 < len(c) && (isInterpreter(c.Name()) || c.Name() == "coverage") {
		return c[i+1]
	}
	return c.Name()
}

func readable(c shell.Command) bool { return match.Words("ruff flake8 mypy pyright").Has(toolName(c)) }

func singleTest(tool string, c proof.Check) string {
	switch {
	case strings.ContainsAny(c.Command, "&|;"):
	case tool == "pytest" && match.Mentions(c.Command, "pytest"):
		return c.Command + " FILE::test_name"
	case tool == "manage.py:test" && strings.Contains(c.Command, manage):
		return c.Command + " -k test_name"
	}
	return ""
}

// follow traces what tox starts, and takes the manage.py that runs tests for a check file.
func follow(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	if c.Name() == manage && startsDjango(c.Args) {
		tr.Mark(c.Dir, c.Args[:1], proof.RoleConfig)
	}
	if toolName(c.Args) == "tox" {
		return followTox(tr, c)
	}
	return ecosystem.NotATask
}

func remedy(_ *ecosystem.Launch, name string) string {
	switch name {
	case "pytest", "ruff", "mypy", "pyright", "tox", "nox", "flake8", "black", "pylint", "coverage", "django":
		return fmt.Sprintf("Install %s in the project's environment with `python3 -m pip install %[1]s` or `uv add --dev %[1]s`, or activate the environment that has it.", name)
	case "python":
		return "Install Python, activate the project's environment, or write python3 in the command."
	case "python3":
		return "Install Python 3 from https://www.python.org/downloads."
	case "uv":
		return "Install uv with `pipx install uv`."
	case "poetry":
		return "Install Poetry with `pipx install poetry`."
	}
	return ""
}
