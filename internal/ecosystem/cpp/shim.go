package cpp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const (
	cmake = "cmake"
	ctest = "ctest"
)

func startsCTest(c shell.Command) bool {
	return c.Name() == ctest && !slices.ContainsFunc(c[1:], runsNoTests.Matches)
}

// runsNoTests matches the options with which CTest only lists, or follows a script.
var runsNoTests = match.Regexp(`^(?:-N|-SP?|--(?:show-only.*|script.*|help.*|version|print-labels|list-presets|build-and-test))$`)

func wantedShims(l *ecosystem.Launch) []string {
	if !usesCMake(l) {
		return nil
	}
	return []string{cmake, ctest}
}

func shimFor(program string) results.ShimFunc {
	switch program {
	case cmake:
		return cmakeCommand
	case ctest:
		return ctestCommand
	}
	return nil
}

func cmakeCommand(s *results.Shim) (int, error) {
	call := append(shell.Command{cmake}, s.Args...)
	// CMake remembers the programs that it finds, and ours go with the check.
	s.Env = s.Env.Without(s.Folders.Carriers...)
	if !configures(call) && !call.Has("--build") {
		return s.HandOver()
	}
	var p plan
	if err := json.Unmarshal([]byte(results.ReadText(filepath.Join(s.Folders.Home, planFile))), &p); err != nil {
		return 1, fmt.Errorf("cannot read which build folders the check uses: %w", err)
	}
	if err := p.ready(s, call); err != nil {
		return 1, err
	}
	var complaints compilerOutput
	status, err := results.Relay(s.Command(s.Args...), complaints.take)
	if status == 0 || err != nil || !p.Tests || complaints.unworkable || complaints.text.String() == "" {
		return status, err
	}
	return s.Record(ctest, s.Folders.Roots[0], func(r *results.Run) error {
		r.Exit, r.Broken = status, []proof.Broken{{Suite: "(the build)", Output: complaints.text.String()}}
		return nil
	})
}

// ready clears the build folders of what would outlive the files that it came from.
func (p plan) ready(s *results.Shim, call shell.Command) (err error) {
	for _, b := range p.Folders {
		if s.Folders.Copy && s.Folders.First("cmake "+b.Dir) {
			err = errors.Join(err, b.renew(s.Folders))
		}
	}
	if !configures(call) {
		return err
	}
	// CMake leaves the old list of tests in place when they are no longer enabled.
	folder := results.Abs(s.Dir, cmp.Or(call.Values("-B")...))
	if _, inside := s.Folders.Rel(folder); inside && !slices.ContainsFunc(call, isPreset) && isOnlyBuildFolder(folder) {
		err = errors.Join(err, os.RemoveAll(filepath.Join(folder, testsFile)))
	}
	return err
}

// compilerOutput keeps the errors of CMake, the compiler and the linker.
type compilerOutput struct {
	text results.Excerpt
	// explaining means that indented lines belong to the last error.
	explaining bool
	// unworkable means that CMake itself could not work.
	unworkable bool
}

var buildError = match.Regexp(`: (?:fatal )?error[: ]|undefined reference to|^Undefined symbols|^CMake Error|\*\*\* No rule to make target .*, needed by|^ninja: error`)

// unworkable matches the errors that say nothing of the project.
var unworkable = match.Regexp(`No CMAKE_\w+_COMPILER could be found|unable to find a build program|Unknown argument|No such (?:\w+ )?preset`)

func (o *compilerOutput) take(line string) {
	o.explaining = o.explaining && (line == "" || line[0] == ' ') || strings.HasPrefix(line, "CMake Error")
	if o.unworkable = o.unworkable || unworkable.Matches(line); o.explaining || buildError.Matches(line) {
		o.text.Add(line + "\n")
	}
}

func ctestCommand(s *results.Shim) (int, error) {
	if !startsCTest(append(shell.Command{ctest}, s.Args...)) {
		return s.HandOver()
	}
	return s.Record(ctest, s.Dir, func(r *results.Run) (err error) {
		args := slices.DeleteFunc(slices.Clone(s.Args), match.Words("-Q --quiet --progress").Has)
		reader := &ctestReader{run: r, top: s.Folders.Roots[0], list: func(dir string, command []string) []string { return listCases(s, dir, command) }}
		r.Exit, err = results.Relay(s.Command(append(args, onlyOptions(s, args)...)...), reader.take)
		if reader.finish(); !reader.began {
			r.Doubt("ctest did not start its tests, or loopproof cannot read this version")
		}
		return err
	})
}

var listedTest = match.Regexp(`(?m)^ +Test +#\d+: (.*?)(?: \(Disabled\))?\r?$`)

// onlyOptions narrow the run, if each of the wanted tests is one of CTest's own, and not a case within one.
func onlyOptions(s *results.Shim, args []string) []string {
	only := s.Folders.Only()
	if len(only) == 0 || slices.ContainsFunc(args, func(arg string) bool { return match.HasAnyPrefix(arg, "-R", "--tests-regex") }) {
		return nil
	}
	listing, _ := s.Ask(append(slices.Clip(args), "-N")...) // Without a list, all run.
	known := match.Set{}
	for _, m := range listedTest.Compiled().FindAllStringSubmatch(string(listing), -1) {
		known[m[1]] = true
	}
	for i, name := range only {
		if !known[name] {
			return nil
		}
		only[i] = regexp.QuoteMeta(name)
	}
	return []string{"-R", "^(" + strings.Join(only, "|") + ")$"}
}

// listCases asks a program of Catch2's for the cases that it runs, in the words of version 2 and then of version 3.
func listCases(s *results.Shim, dir string, command []string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for _, options := range [][]string{{"--list-test-names-only"}, {"--list-tests", "--verbosity", "quiet"}} {
		cmd := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], options)...)
		cmd.Dir, cmd.Env, cmd.WaitDelay = dir, s.Env, time.Second
		// Version 2 exits with the number of cases.
		if out, _ := cmd.Output(); len(out) > 0 {
			return results.SplitLines(strings.TrimSpace(string(out)))
		}
	}
	return nil
}

// mayRunUnseen reports whether a target, or a program that was built, may run tests that no shim meets.
func mayRunUnseen(l *ecosystem.Launch) bool {
	return l.Check.Kind.RunsTests() && (usesCMake(l) || l.Uses("c++ g++ clang++"))
}

// readOutput reads CTest's text or, without it, that of GoogleTest's programs.
func readOutput(l *ecosystem.Launch, lines func(visit func(string)), r *results.Run) {
	reader := &ctestReader{run: r, top: l.Root}
	var direct googleOutput
	lines(func(line string) {
		reader.take(line)
		direct.take(line)
	})
	if reader.finish(); reader.began || !direct.started {
		return
	}
	r.Runner = "GoogleTest"
	if direct.running {
		r.Doubt("GoogleTest started and did not finish its report")
	}
	if direct.failedFast {
		r.Doubt(googleFailedFast)
	}
	reader.add(direct.finish()...)
}
