package ruby

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// autorun has ruby load minitest before any of the project's code.
const autorun = "-rminitest/autorun"

// selecting are the variables by which rake, Rails and RSpec choose tests. Their names are
// common enough to mean something else to a command that uses none.
const selecting = match.Words("SPEC SPEC_OPTS TEST TESTOPT TESTOPTS TEST_OPT TEST_OPTS DEFAULT_TEST DEFAULT_TEST_EXCLUDE N X A")

func prepare(l *ecosystem.Launch) results.Env {
	env := l.Env.Prepend("RUBYLIB", filepath.Join(l.Folders.Home, "ruby"))
	if !l.Uses("rake rspec rails") && !l.Any(func(s ecosystem.Step) bool { return railsAt(s.Args) >= 0 }) {
		return env
	}
	for _, name := range selecting.List() {
		env = env.With(name, "")
	}
	// Spring would run the tests in a server that was started earlier, without the hook.
	return env.With("DISABLE_SPRING", "1")
}

func startsRSpec(c shell.Command) bool { return c.Name() == "rspec" }

// startsMinitest also knows the name by which followRake stands for a test task.
func startsMinitest(c shell.Command) bool {
	return c.Name() == "minitest" || c.Name() == "ruby" && c.Has(autorun) || railsAt(c) >= 0
}

var (
	displacesHook = match.Regexp(`\bRUBYLIB\b|--disable[-=](?:gems|all)\b`)
	otherEngine   = match.Regexp(`jruby|truffleruby`)
)

// hookLoads reports whether Ruby will find the hook, which only the standard interpreter looks for.
func hookLoads(l *ecosystem.Launch, c shell.Call) bool {
	t := l.Trace.Tree
	interpreter, _ := l.Env.LookPath(c.Dir, "ruby")
	pinned := t.Text(t.Nearest(c.Dir, ".ruby-version", ".tool-versions"))
	return !l.Mentions(displacesHook) && !otherEngine.Matches(results.Resolved(interpreter)+pinned)
}

var requiresAutorun = match.Regexp(`(?m)^require\b.*["']minitest/autorun["']`)

// minitestReached looks at the tests, since rake's test task also serves other frameworks.
func minitestReached(l *ecosystem.Launch, c shell.Call) bool {
	t := l.Trace.Tree
	if !hookLoads(l, c) {
		return false
	}
	const enough = 20
	files, _ := doublestar.Glob(os.DirFS(c.Dir), "{test,spec}/{*helper*,*}.rb") // The pattern is well formed.
	return c.Name() == "ruby" || railsAt(c.Args) >= 0 || slices.ContainsFunc(files[:min(len(files), enough)], func(file string) bool {
		return requiresAutorun.Matches(t.Text(slash.Join(c.Dir, file)))
	})
}
