package deno

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const runner = "deno test"

func startsTest(c shell.Command) bool {
	name, _ := verb(c)
	return name == "test"
}

// reached is false behind a task that the shim must leave to Deno.
func reached(l *ecosystem.Launch, c shell.Call) bool {
	return l.MeetsShim(c) && !l.Any(func(s ecosystem.Step) bool {
		call, isTask := readTaskCall(s.Args)
		return isTask && (!l.MeetsShim(s.Call) || !call.plan(l.Trace.Tree, s.Dir).plain)
	})
}

func wantedShims(*ecosystem.Launch) []string { return []string{"deno"} }

func shimFor(program string) results.ShimFunc {
	if program == "deno" {
		return denoCommand
	}
	return nil
}

func denoCommand(s *results.Shim) (int, error) {
	command := append(shell.Command{"deno"}, s.Args...)
	if startsTest(command) {
		return s.Record(runner, s.Dir, func(r *results.Run) error { return denoTest(s, command, r) })
	}
	call, isTask := readTaskCall(command)
	if !isTask {
		return s.HandOver()
	}
	pl := call.plan(new(ecosystem.Registry).OpenDisk(), filepath.ToSlash(s.Dir))
	switch {
	case !pl.plain:
		return s.HandOver()
	case !offers(s, "task", "--eval"):
		return s.Record(runner, s.Dir, func(r *results.Run) (err error) {
			r.StandDown("this version of Deno does not let its tasks be followed")
			r.Exit, err = results.Wait(s.Command(s.Args...))
			return err
		})
	}
	return runTasks(s, call, pl)
}

// offers reports whether this version of Deno has an option.
func offers(s *results.Shim, subcommand, option string) bool {
	help, _ := s.Ask(subcommand, "--help") // With no help, it has none.
	return strings.Contains(string(help), option)
}

// runTasks has Deno run each task's text, with "deno" leading to the shim. In a task
// that it runs by name, that word means Deno itself, whatever PATH says.
func runTasks(s *results.Shim, call taskCall, pl plan) (status int, err error) {
	folder := filepath.Join(s.Folders.Home, "bin", "deno")
	path := "export PATH=" + shell.Quote(folder+string(os.PathListSeparator)) + `"$PATH"; `
	for _, k := range match.Filter(pl.tasks, func(k task) bool { return k.command != "" }) {
		source := call.source(k)
		if len(call.options) == 1 {
			fmt.Fprintln(os.Stderr, "Task", k.name, source)
		}
		text := path + throughShim(source, filepath.Join(folder, filepath.Base(s.Tool)))
		if status, err = results.Wait(s.Command("task", "--quiet", "--cwd", filepath.FromSlash(k.project.dir), "--eval", text)); status != 0 || err != nil {
			break
		}
	}
	return status, err
}

var (
	taskSyntax = lex.Syntax{LongQuotes: `"`, RawQuotes: "'"}
	callOfDeno = match.Regexp(`(?:^|[\s;&|(])(deno)\s+(?:-\S+\s+)*(?:test|task)\b`)
)

// throughShim puts the shim in the place of each deno that may lead to tests.
func throughShim(source, shim string) string {
	for _, m := range slices.Backward(callOfDeno.Compiled().FindAllStringSubmatchIndex(taskSyntax.Blanked(source), -1)) {
		source = source[:m[2]] + shell.Quote(shim) + source[m[3]:]
	}
	return source
}

func denoTest(s *results.Shim, command shell.Command, r *results.Run) (err error) {
	own := command.BeforeDashes()
	if r.Aside = own.Has("--no-run", "-h", "--help"); !r.Aside && !offers(s, "test", "--junit-path") {
		r.StandDown("this version of Deno writes no JUnit report")
	}
	if r.Aside {
		r.Exit, err = results.Wait(s.Command(s.Args...))
		return err
	}
	folder, err := os.MkdirTemp(s.Folders.Home, "deno-")
	if err != nil {
		return err
	}
	report := filepath.Join(folder, "junit.xml")
	out := &output{dir: s.Dir, files: map[string][]string{}}
	cmd := s.Command(slices.Concat(reporting(own, report, s.Folders.Only()), command[len(own):])...)
	cmd.Stderr = io.MultiWriter(os.Stderr, &out.complaints)
	r.Exit, err = results.Stream(cmd, false, func(piece []byte, start bool) {
		_, _ = os.Stdout.Write(piece) // A reader that has gone changes no result.
		if start {
			out.take(results.Uncoloured(strings.TrimRight(string(piece), "\r\n")))
		}
	})
	if err != nil {
		return err
	}
	out.finish(report, r)
	for _, wanted := range own.Values("--junit-path") {
		err = s.Deliver(report, wanted)
	}
	return err
}

// reporting gives the arguments with which deno test writes the report, and runs only some tests if any are named.
func reporting(own shell.Command, report string, only []string) (args []string) {
	_, at := verb(own)
	// These never end, or hide results.
	args = results.WithoutArguments(own[1:], "--junit-path", "--watch --watch-exclude --no-clear-screen --fail-fast")
	added := []string{"--junit-path=" + report}
	// A selection with an empty name takes in a whole file.
	if len(only) > 0 && !slices.Contains(only, "") && own.Values("--filter") == nil {
		added = append(added, "--filter="+filterFor(only))
	}
	return slices.Insert(args, at, added...)
}

// filterFor selects the tests that may hold the named ones. A filter does not see steps.
func filterFor(names []string) string {
	var choices []string
	for _, name := range names {
		parts := strings.Split(results.Unnumbered(name), separator)
		for n := range parts {
			choices = append(choices, regexp.QuoteMeta(strings.Join(parts[:n+1], separator)))
		}
		choices = append(choices, regexp.QuoteMeta(name))
	}
	return "/^(?:" + strings.Join(results.Distinct(choices), "|") + ")$/"
}
