package results

import (
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// steering matches the variables that select tests, replace a runner, rewrite
// expectations or hide a status. A command that wants one sets it itself.
var steering = match.Regexp(`^(?:NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST|VITEST_(?:WORKER_ID|POOL_ID|MODE)|UPDATE_SNAPSHOTS?|` +
	`PYTEST_(?:CURRENT_TEST|XDIST_WORKER|XDIST_WORKER_COUNT|XDIST_TESTRUNUID)|PYTHONOPTIMIZE|PYTHONINSPECT|` +
	`CARGO_TARGET_\w+_RUNNER|RUST_TEST_NOCAPTURE|INSTA_(?:UPDATE|FORCE_PASS)|UPDATE_EXPECT|` +
	`MAKEFLAGS|MFLAGS|GNUMAKEFLAGS|MAKELEVEL|JUST_DRY_RUN|(?i:npm_config_(?:script[_-]shell|if[_-]present)))=`)

// neutralise removes what the surrounding environment would silently change
// about a result, and turns off watch modes and caches of results.
func (p *Probe) neutralise() {
	env := slices.DeleteFunc(slices.Clone(p.env), steering.Matches)
	if jobs := makeJobs.Groups(p.env.get("MAKEFLAGS")); jobs != nil {
		env = env.with("MAKEFLAGS", jobs[1])
	}
	p.env = env.
		with("PYTEST_ADDOPTS", withoutOptions(env.get("PYTEST_ADDOPTS"), pytestValued, pytestSwitches)).
		with("NODE_OPTIONS", withoutOptions(env.get("NODE_OPTIONS"), nodeValued, nodeSwitches)).
		with("CI", "true").
		with("TURBO_FORCE", "true").
		with("NX_SKIP_NX_CACHE", "true").
		with("NX_DAEMON", "false").
		with("WIREIT_CACHE", "none").
		with("RUFF_NO_CACHE", "true").
		with("MYPY_CACHE_DIR", p.mypyCache()).
		with("PYTHONPYCACHEPREFIX", filepath.Join(p.site.Home, "bytecode"))
}

var (
	makeJobs = match.Regexp(`(?:^|\s)(-j\d+)`)

	pytestValued   = match.Regexp(`^(?:-[kmc]|--(?:deselect|ignore|ignore-glob|maxfail|lfnf|last-failed-no-failures))$`)
	pytestSwitches = match.Regexp(`^(?:-[km].+|-[qvs]*x[qvs]*|-[fhV]|--(?:exitfirst|lf|last-failed|sw|stepwise|sw-skip|stepwise-skip|co|collect-only|collectonly|` +
		`setup-only|setup-plan|fixtures|markers|help|version|looponfail|pdb|trace|testmon|picked|snapshot-update)|[^-].*(?:\.py|::.*))$`)
	nodeValued   = match.Regexp(`^--test-(?:name-pattern|skip-pattern|shard)$`)
	nodeSwitches = match.Regexp(`^--(?:test-only|test-update-snapshots|watch|inspect-brk)$`)
	goSwitches   = match.Regexp(`^--?(?:test\.)?(?:run|skip|short|count|list|exec|failfast|json|bench|fuzz|c|n)$`)

	quotedWord = match.Regexp(`(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\S)+`)
)

// withoutOptions removes options from a list, and keeps the quoting of the
// rest. Those that match valued take the next word unless they hold an "=".
func withoutOptions(options string, valued, switches *match.Pattern) string {
	var kept []string
	words := quotedWord.Compiled().FindAllString(options, -1)
	for i := 0; i < len(words); i++ {
		name, _, joined := strings.Cut(strings.Trim(words[i], `"'`), "=")
		switch {
		case valued != nil && valued.Matches(name):
			if !joined {
				i++
			}
		case !switches.Matches(name):
			kept = append(kept, words[i])
		}
	}
	return strings.Join(kept, " ")
}

// goFlags keeps the harmless part of the user's flags, and reaches the go
// commands that the shim does not.
func (p *Probe) goFlags() string {
	flags := p.env.get("GOFLAGS")
	if flags == "" {
		flags = savedGoFlags(p.env)
	}
	flags = withoutOptions(flags, nil, goSwitches) + " -count=1"
	if p.mayMiss(goTest) {
		flags += " -v"
	}
	return strings.TrimSpace(flags)
}

// savedGoFlags reads what `go env -w` saved, which an exported value hides.
func savedGoFlags(env environ) string {
	files := []string{env.get("GOENV")}
	if files[0] == "" {
		config := env.get("XDG_CONFIG_HOME")
		if config == "" {
			config = filepath.Join(env.get("HOME"), ".config")
		}
		files = []string{
			filepath.Join(env.get("HOME"), "Library", "Application Support", "go", "env"),
			filepath.Join(config, "go", "env"),
			filepath.Join(env.get("AppData"), "go", "env"),
		}
	}
	for _, file := range files {
		if filepath.IsAbs(file) && exists(file) {
			return environ(splitLines(readText(file))).get("GOFLAGS")
		}
	}
	return ""
}
