package results

import (
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

var pythonName = match.Regexp(`^(?:python|pypy)[\d.]*$|^coverage$`)

// runner names the runner that the call starts, if we can read it.
func (c call) runner() string {
	args := c.args[1:]
	switch name := c.program(); {
	case name == "go":
		if _, isTest := parseGoCall(args, ""); isTest {
			return goTest
		}
	case name == "cargo" && parseCargoCall(args).isTest():
		return cargoTest
	case name == "node" || name == "tsx":
		if i := slices.Index(args, "--test"); i >= 0 && !slices.ContainsFunc(args[:i], isOperand) {
			return nodeTest
		}
	case name == "vitest" || name == "jest":
		return name
	case name == "pytest" || name == "py.test" || name == "pytest-3":
		return pytest
	case pythonName.Matches(name):
		if i := slices.Index(args, "-m"); i >= 0 && i+1 < len(args) && args[i+1] == "pytest" {
			return pytest
		}
	}
	return ""
}

func isOperand(arg string) bool { return !strings.HasPrefix(arg, "-") }

// names reports whether the command may start the runner.
func (p *plan) names(runner string) bool {
	return slices.ContainsFunc(p.calls, func(c call) bool { return c.runner() == runner })
}

// expected lists the runners that a successful command must have started, and
// that nothing in it keeps us from reaching.
func (p *Probe) expected() []string {
	var runners []string
	for _, c := range p.plan.calls {
		if runner := c.runner(); runner != "" && c.certain && !slices.ContainsFunc(c.args, asksOnly.Matches) && p.reaches(c) {
			runners = append(runners, runner)
		}
	}
	return runners
}

// mayMiss reports whether the command may start the runner out of our reach.
func (p *Probe) mayMiss(runner string) bool {
	return slices.ContainsFunc(p.plan.calls, func(c call) bool { return c.runner() == runner && !p.reaches(c) })
}

var (
	asksOnly          = match.Regexp(`^(?:--version|--help|-h|-V|--clearCache|--showConfig|bench)$`)
	clearsEnv         = match.Regexp(`\benv\s+(?:-i|-\s|--ignore-environment)`)
	isolated          = match.Regexp(`(?:python|pypy)[\d.]*(?: -\w+)* -[a-zA-Z]*[IES]`)
	bunRuntime        = match.Regexp(`\s--bun\b`)
	extendsPythonPath = match.Regexp(`PYTHONPATH=\S*\$\{?PYTHONPATH`)
	setsPath          = match.Regexp(`\bPATH\s*[:+?]?=`)
	definesOwn        = match.Regexp(`(?m)^\s*(?:function\s+)?(?:go|cargo|node|pytest|jest|vitest)\s*\(\)`)
)

func (p *Probe) reaches(c call) bool {
	if p.plan.mentions(clearsEnv) || p.plan.mentions(definesOwn) {
		return false
	}
	switch c.runner() {
	case goTest, cargoTest:
		return p.meetsShim(c)
	case pytest:
		path, _ := p.env.lookPath(c.dir, c.args[0])
		if isolated.Matches(strings.Join(c.args, " ")) || isolatedScript(path) {
			return false
		}
		replaced := setsPythonPath.Matches(extendsPythonPath.Compiled().ReplaceAllString(p.plan.text.String(), ""))
		return !replaced || len(c.via) == 0 && p.meetsShim(c)
	}
	return !p.plan.mentions(setsNodeOptions) && !p.plan.mentions(bunRuntime) && !strings.Contains(readText(filepath.Join(c.dir, "bunfig.toml")), "bun = true")
}

// isolatedScript reports whether a program's first line has Python ignore the
// environment, as those that pipx installs do.
func isolatedScript(path string) bool {
	first, _, _ := strings.Cut(readText(path), "\n")
	return strings.HasPrefix(first, "#!") && isolated.Matches(first)
}

// meetsShim reports whether the call is sure to go through a shim.
func (p *Probe) meetsShim(c call) bool {
	unreadSource := func(c call) bool { return (c.args[0] == "." || c.args[0] == "source") && !c.followed }
	if p.plan.mentions(setsPath) || slices.ContainsFunc(p.plan.calls, unreadSource) {
		return false
	}
	path, found := p.env.lookPath(c.dir, c.args[0])
	return found && inProbe(path)
}
