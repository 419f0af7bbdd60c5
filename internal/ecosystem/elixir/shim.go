package elixir

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const exUnit = "ExUnit"

//go:embed formatter.erl
var formatter string

func startsExUnit(c shell.Command) bool { return task(c) == "test" || task(c) == "coveralls" }

// prepare keeps copies from building into one folder with the project.
func prepare(l *ecosystem.Launch) results.Env {
	if !l.Folders.Copy {
		return l.Env
	}
	return l.Env.With("MIX_BUILD_PATH", "").With("MIX_BUILD_ROOT", "")
}

func wantedShims(l *ecosystem.Launch) []string {
	if !l.Check.Kind.RunsTests() {
		return nil
	}
	return []string{"mix"}
}

func shimFor(program string) results.ShimFunc {
	if program != "mix" {
		return nil
	}
	return mix
}

// runsNoTests matches the tasks that are left alone. Any other may be an alias for tests.
var runsNoTests = match.Regexp(`^(?:$|-|(?:deps|local|hex|archive|ecto|phx|format|help|clean|credo|dialyzer|docs|release|run)\b)`)

func mix(s *results.Shim) (int, error) {
	call := append(shell.Command{"mix"}, s.Args...)
	if err := forgetStaleBuilds(s); err != nil {
		return 1, err
	}
	if runsNoTests.Matches(task(call)) {
		return s.HandOver()
	}
	return s.Record(exUnit, s.Dir, func(r *results.Run) error {
		folder, err := addFormatter(s)
		if err != nil {
			return err
		}
		args := s.Args
		if task(call) == "test" {
			args = slices.Concat(args, formatterOptions(s.Dir, call), onlyOptions(s.Folders.Only()))
		}
		var output compilerOutput
		r.Exit, err = results.Relay(s.Command(args...), output.take)
		gather(r, results.ReadRecords(folder), output.broken(s.Dir), startsExUnit(call))
		return err
	})
}

// loadFormatter compiles the formatter as Erlang starts, for whichever version that is. If
// it cannot, the tests run without it, and the lack of a report fails the check.
const loadFormatter = ` -eval catch(begin{ok,M,B}=compile:file(os:getenv(\"EXUNIT_PROBE_FILE\"),[binary]),code:load_binary(M,[],B),M:install()end)`

// addFormatter gives the folder in which the formatter will leave its records.
func addFormatter(s *results.Shim) (string, error) {
	folder, err := os.MkdirTemp(s.Folders.Home, "mix-")
	if err != nil {
		return "", err
	}
	file, suites := filepath.Join(folder, "formatter.erl"), filepath.Join(folder, "suites")
	s.Env = s.Env.With("EXUNIT_PROBE_FILE", file).With("ERL_AFLAGS", s.Env.Get("ERL_AFLAGS")+loadFormatter)
	return suites, errors.Join(os.Mkdir(suites, 0o700), os.WriteFile(file, []byte(formatter), 0o600))
}

var (
	chosenFormatters = match.Regexp(`(?m)^[^#\n]*\bformatters[:,]\s*(\[[^\]]*\])?`)
	moduleAlias      = match.Regexp(`\b[A-Z][\w.]*`)
)

// formatterOptions add ours where the project chooses its own, which replace the default list.
func formatterOptions(dir string, call shell.Command) (options []string) {
	const ours = "Loopproof.Formatter"
	if len(call.Values("--formatter")) > 0 {
		return []string{"--formatter", ours}
	}
	var names []string
	for _, file := range results.Glob(dir, "{test/test_helper,apps/*/test/test_helper,config/config,config/test}.exs") {
		if m := chosenFormatters.Groups(results.ReadText(file)); m != nil {
			names = append(append(names, "ExUnit.CLIFormatter", ours), moduleAlias.Compiled().FindAllString(m[1], -1)...)
		}
	}
	for _, name := range results.Distinct(names) {
		options = append(options, "--formatter", name)
	}
	return options
}

// onlyOptions avoid --only, which fails in each application of an umbrella that has none of the tests.
func onlyOptions(names []string) (options []string) {
	for _, name := range names {
		// A report leaves out the word "test", but not "doctest" or "property".
		name = results.Unnumbered(name)
		options = append(options, "--include", "test:test "+name, "--include", "test:"+name)
	}
	if options == nil {
		return nil
	}
	return append(options, "--exclude", "test")
}

// gather adds what each suite showed. An umbrella runs one for each application.
func gather(r *results.Run, suites []*results.Run, broken []proof.Broken, expected bool) {
	if r.Exit != 0 && broken != nil {
		r.Broken = broken
		return // Which tests ran before the compiler stopped is a matter of chance.
	}
	for _, suite := range suites {
		r.Tests, r.Broken, r.Doubts = append(r.Tests, suite.Tests...), append(r.Broken, suite.Broken...), append(r.Doubts, suite.Doubts...)
		if !suite.Ended {
			r.Doubt("ExUnit started and did not finish its report")
		}
	}
	if r.Aside = len(suites) == 0 && !expected; len(suites) == 0 && expected && r.Exit == 0 {
		r.Doubt("mix ended without a report from ExUnit: no test ran, or loopproof cannot read this version")
	}
}

// compilerOutput keeps the first complaint that ended a compilation.
type compilerOutput struct {
	file string
	// text begins with the errors that newer versions print before they name the file.
	text results.Excerpt
}

var (
	compilationError = match.Regexp(`^== Compilation error in file (.+) ==`)
	earlierError     = match.Regexp(`^\s*error: `)
)

func (o *compilerOutput) take(line string) {
	if m := compilationError.Groups(line); m != nil && o.file == "" {
		o.file = m[1]
	}
	if o.file != "" || earlierError.Matches(line) {
		o.text.Add(line + "\n")
	}
}

func (o *compilerOutput) broken(dir string) []proof.Broken {
	if o.file == "" {
		return nil
	}
	b := proof.Broken{Suite: o.file, Output: o.text.String()}
	// In an umbrella, the path starts at the application.
	for _, app := range append([]string{dir}, results.Glob(dir, "apps/*")...) {
		if file := results.Abs(app, o.file); results.Exists(file) {
			b.Suite, b.Path = file, file
			break
		}
	}
	return []proof.Broken{b}
}
