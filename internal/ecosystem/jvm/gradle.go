package jvm

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

//go:embed init.gradle
var initScript string

// runGradle runs a call whose own arguments begin at an index. It records every
// build, since any task may depend on tests.
func runGradle(s *results.Shim, at int) (int, error) {
	call := append(shell.Command{"gradle"}, s.Args[at:]...)
	if asksOnly.Any(call) || call.Has("-m") {
		s.Env = s.Env.Without(s.Folders.Carriers...)
		return s.HandOver()
	}
	dir := s.Dir
	for _, named := range call.Values("-p", "--project-dir") {
		dir = results.Abs(s.Dir, named)
	}
	return s.Record(gradleRunner, dir, func(r *results.Run) error {
		private, err := os.MkdirTemp(s.Folders.Home, "gradle-")
		if err != nil {
			return err
		}
		script, events := filepath.Join(private, "loopproof.init.gradle"), filepath.Join(private, "events")
		if err := os.WriteFile(script, []byte(initScript), 0o600); err != nil {
			return err
		}
		// A configuration from the cache would not run our script.
		own := slices.DeleteFunc(slices.Clone(call[1:]), func(arg string) bool { return arg == "--configuration-cache" })
		cmd := s.Command(slices.Concat(s.Args[:at], []string{"--init-script", script, "-Dloopproof.events=" + events}, gradleAdditions(call, s.Folders), own)...)
		complaints := results.Excerpt{Limit: 1 << 20}
		cmd.Stderr, cmd.WaitDelay = io.MultiWriter(&complaints, os.Stderr), 5*time.Second
		exit, err := results.Wait(cmd)
		b := gradleBuild{tasks: map[string]*testTask{}}
		err = errors.Join(err, b.read(events))
		b.conclude(r, exit, call, complaints.String())
		r.Exit = statusOf(exit, r.Red())
		return err
	})
}

var harmlessTask = match.Regexp(`(?:^|:)(?:clean\w*|assemble\w*|classes|testClasses|jar|lint\w*|jacoco\w*|\w+Check|\w+Test)$`)

// carriesOn reports whether a build goes on after a task has failed. We ask for
// that unless a task may have an effect outside the project, as publish has.
func carriesOn(call shell.Command) bool {
	return call.Has("--continue") || !call.Has("--no-continue") && !slices.ContainsFunc(call.Operands(gradleValued), func(task string) bool {
		return !gradleTestTask.Matches(task) && !harmlessTask.Matches(task)
	})
}

func gradleAdditions(call shell.Command, f results.Folders) []string {
	added := []string{"-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.unsafe.configuration-cache=false", "-Dorg.gradle.unsafe.isolated-projects=false"}
	// Your own daemon must not run a check's code, nor your next build meet one that ends with the check.
	if !call.Has("--daemon", "--no-daemon") {
		added = append(added, "--no-daemon")
	}
	if carriesOn(call) && !call.Has("--continue") {
		added = append(added, "--continue")
	}
	var patterns []string
	for _, test := range selection(f) {
		patterns = append(patterns, fmt.Sprintf("*%s.%s,*%[1]s.%[2]s[*,*%[1]s$*.%[2]s", test.class, test.method))
	}
	if patterns != nil && len(call.Values("--tests")) == 0 {
		added = append(added, "-Dloopproof.only="+strings.Join(patterns, ","))
	}
	return added
}

// A gradleBuild is what the init script saw.
type gradleBuild struct {
	// ready means that it saw which tasks would run.
	ready bool
	// unsupported says why it could not watch one.
	unsupported string
	tasks       map[string]*testTask
}

type testTask struct {
	module                 string
	began, ended, vanished bool
	tests                  []proof.Test
	// attempts holds each test's latest, by its class and name.
	attempts map[[2]string]attempt
}

type attempt struct {
	index  int
	worker string
}

func (b *gradleBuild) read(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 256<<20)
	for lines.Scan() {
		var fields [7]string
		for i, field := range strings.SplitN(lines.Text(), " ", len(fields)) {
			if fields[i], err = url.QueryUnescape(field); err != nil {
				return err
			}
		}
		b.take(fields[0], fields[1], fields[2:])
	}
	return lines.Err()
}

func (b *gradleBuild) take(name, event string, details []string) {
	switch task := b.tasks[name]; {
	case event == "ready":
		b.ready = true
	case event == "unsupported":
		b.unsupported = details[0]
	case event == "planned":
		b.tasks[name] = &testTask{module: details[0], attempts: map[[2]string]attempt{}}
	case task == nil:
	case event == "began":
		task.began, task.ended = true, false
	case event == "ended":
		task.ended = true
	case event == "vanished":
		task.vanished = true
	case event == "test":
		test := proof.Test{Suite: details[1], Name: details[2], Status: proof.TestFailed}
		if status, known := map[string]proof.TestStatus{"SUCCESS": proof.TestPassed, "SKIPPED": proof.TestSkipped}[details[3]]; known {
			test.Status = status
		} else {
			test.Output = results.Shorten(ownFrames(details[4]))
		}
		task.add(test, details[0])
	}
}

// add takes a test that another worker has run before for a retry, as the test-retry plug-in makes them.
func (t *testTask) add(test proof.Test, worker string) {
	key := [2]string{test.Suite, test.Name}
	earlier, seen := t.attempts[key]
	if !seen || earlier.worker == worker {
		t.attempts[key], t.tests = attempt{len(t.tests), worker}, append(t.tests, test)
		return
	}
	t.attempts[key] = attempt{earlier.index, worker}
	switch kept := &t.tests[earlier.index]; {
	case kept.Status == proof.TestFailed && test.Status == proof.TestPassed:
		kept.Status, kept.Retried = proof.TestPassed, true
	case results.Weight(test.Status) > results.Weight(kept.Status):
		*kept = test
	}
}

var frameworkFrame = match.Regexp(`(?m)^\s+at (?:\S*/)?(?:org\.(?:junit|gradle|testng|spockframework)|worker\.org\.gradle|java\.lang\.reflect|jdk\.(?:internal|proxy\d*)|(?:com\.)?sun)\..*\n`)

// ownFrames is a stack trace without the runner's part.
func ownFrames(trace string) string { return frameworkFrame.Compiled().ReplaceAllString(trace, "") }

var (
	gradleFailure = match.Regexp(`(?s)\* What went wrong:\r?\n(.*?)(?:\n\* (?:Try|Exception is):|\z)`)
	failedTask    = match.Regexp(`^Execution failed for task '(.+?)'`)
	compileError  = match.Regexp(`(?m)^(?:e: .*|\S.*\.java:\d+: error: .*)$`)
	failingTests  = match.Regexp(`There were failing tests`)
)

// conclude fills a run in. complaints is what Gradle wrote to its standard error.
func (b *gradleBuild) conclude(r *results.Run, exit int, call shell.Command, complaints string) {
	if b.unsupported != "" {
		r.StandDown("loopproof cannot watch the tests of " + b.unsupported)
		return
	}
	r.Aside = len(b.tasks) == 0 && !startsGradle(call)
	if r.Aside {
		return
	}
	sources, unrun := sourceIndex{}, ""
	for _, name := range slices.Sorted(maps.Keys(b.tasks)) {
		task := b.tasks[name]
		sources.place(task.module, task.tests)
		r.Tests = append(r.Tests, task.tests...)
		switch {
		case task.vanished || task.began && !task.ended:
			r.Doubt("the JVM of " + name + " ended before its tests did, as when code calls System.exit")
		case !task.began:
			unrun = name
		}
	}
	if exit != 0 && unrun != "" && !carriesOn(call) {
		r.Doubt("Gradle stopped at a failure, and left out " + unrun + ". With --continue, it goes on")
	}
	if exit == 0 && !b.ready {
		r.Doubt("Gradle ended before it had planned the build")
	}
	red := r.Red()
	for _, m := range gradleFailure.Compiled().FindAllStringSubmatch(results.Uncoloured(complaints), -1) {
		task := failedTask.Groups(m[1])
		if task == nil || lacksJDK.Matches(m[1]) || red && failingTests.Matches(m[1]) {
			continue
		}
		// Some versions print the compiler's errors only where they arose.
		apart := match.Filter(compileError.Compiled().FindAllString(complaints, -1), func(line string) bool { return !strings.Contains(m[1], line) })
		r.Broken = append(r.Broken, proof.Broken{Suite: task[1], Output: results.Shorten(m[1] + strings.Join(apart, "\n"))})
	}
}
