package jvm

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A mavenCall is a command line of Maven's, and the modules that it may build.
type mavenCall struct {
	shell.Command
	goals   []string
	modules []string
}

// runMaven runs a call whose own arguments begin at an index.
func runMaven(s *results.Shim, at int) (int, error) {
	call := mavenCall{Command: append(shell.Command{"mvn"}, s.Args[at:]...)}
	if !startsMaven(call.Command) {
		s.Env = s.Env.Without(s.Folders.Carriers...)
		return s.HandOver()
	}
	pom := s.Dir
	for _, file := range call.Values("-f", "--file") {
		pom = results.Abs(s.Dir, file)
	}
	if filepath.Ext(pom) != ".xml" || pom == s.Dir {
		pom = filepath.Join(pom, "pom.xml")
	}
	call.goals, call.modules = call.Operands(mavenValued), reactor(filepath.ToSlash(pom), results.ReadText)
	return s.Record(mavenRunner, filepath.Dir(pom), func(r *results.Run) error {
		if err := call.dropOldClasses(s.Folders); err != nil {
			return err
		}
		before := call.reports()
		var log mavenLog
		exit, err := results.Stream(s.Command(slices.Insert(slices.Clone(s.Args), at, call.additions(s.Folders)...)...), false, func(piece []byte, start bool) {
			_, _ = os.Stdout.Write(piece) // The results do not depend on anyone's reading them.
			if start {
				log.take(string(piece))
			}
		})
		for _, file := range call.Values("-l", "--log-file") {
			err = errors.Join(err, log.read(results.Abs(s.Dir, file)))
		}
		call.readReports(before, r)
		log.conclude(r, exit, call.publishes())
		if r.Red() && call.skipsAfterFailure(s.Dir) {
			r.Doubt("Surefire may have skipped the tests after a failure. Without skipAfterFailureCount, it goes on")
		}
		r.Exit = statusOf(exit, r.Red() || len(r.Doubts) > 0)
		return err
	})
}

var failureLimit = match.Regexp(`skipAfterFailureCount[=>]\s*[1-9$]`)

// skipsAfterFailure reports whether Surefire has a limit of failures. One in a POM outranks any option of ours.
func (c mavenCall) skipsAfterFailure(dir string) bool {
	return failureLimit.Matches(strings.Join(c.Command, " ")+results.ReadText(filepath.Join(dir, ".mvn", "maven.config"))) ||
		slices.ContainsFunc(c.modules, func(module string) bool {
			return failureLimit.Matches(results.ReadText(filepath.Join(module, "pom.xml")))
		})
}

// publishes reports whether a goal may have an effect outside the project, which a failing test must still prevent.
func (c mavenCall) publishes() bool {
	return slices.ContainsFunc(c.goals, func(goal string) bool {
		return goal == "install" || goal == "deploy" || !testPhases.Has(goal) && !harmlessGoal.Matches(goal)
	})
}

var harmlessGoal = match.Regexp(`^(?:clean|validate|compile|test-compile)$|surefire|failsafe|jacoco|:check$`)

// additions come before the call's own arguments.
func (c mavenCall) additions(f results.Folders) []string {
	added := []string{
		"--batch-mode", "-Dmaven.build.cache.enabled=false",
		// Even a quiet build then says how it ended.
		"-Dorg.slf4j.simpleLogger.log." + buildLogger + "=info", "-Dmaven.logger.log." + buildLogger + "=info",
	}
	if !c.publishes() {
		// Otherwise one module's failing test would hide those of the next.
		added = append(added, "-Dmaven.test.failure.ignore=true")
	}
	var patterns []string
	for _, test := range selection(f) {
		patterns = append(patterns, fmt.Sprintf("%s#%s+%[2]s[*],%[1]s$*#%[2]s", test.class, test.method))
	}
	if patterns != nil && len(c.Values("-Dtest")) == 0 {
		added = append(added, "-Dtest="+strings.Join(patterns, ","), "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")
	}
	return added
}

const buildLogger = "org.apache.maven.cli.event.ExecutionEventLogger"

// dropOldClasses removes what was compiled before this check, if the call will compile it
// again. Maven goes by files' times, and keeps a resource whose source is gone.
func (c mavenCall) dropOldClasses(f results.Folders) error {
	partial := len(c.Values("-pl", "--projects", "-rf", "--resume-from")) > 0 || c.Has("-N", "--non-recursive")
	began, err := os.Stat(filepath.Join(f.Home, "bin"))
	if err != nil || partial || !testPhases.Any(c.goals) {
		return err
	}
	for _, module := range c.modules {
		target := filepath.Join(module, "target")
		if _, own := f.Rel(results.Resolved(target)); !own || !results.Exists(filepath.Join(target, "maven-status")) {
			continue
		}
		if info, missing := os.Stat(filepath.Join(target, "classes")); missing == nil && !info.ModTime().Before(began.ModTime()) {
			continue
		}
		for _, name := range []string{"classes", "test-classes", "maven-status", "kotlin-ic"} {
			err = errors.Join(err, os.RemoveAll(filepath.Join(target, name)))
		}
	}
	return err
}

// A report is a file that Surefire or Failsafe wrote for one class.
type report struct {
	fs.FileInfo
	module string
}

// reports finds them wherever the POM has put them, but not in the projects that a test builds.
func (c mavenCall) reports() map[string]report {
	found := map[string]report{}
	for _, module := range c.modules {
		_ = filepath.WalkDir(module, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || path == module:
			case entry.IsDir() && (match.Words("src classes test-classes node_modules .git").Has(entry.Name()) || results.Exists(filepath.Join(path, "pom.xml"))):
				return filepath.SkipDir
			case strings.HasPrefix(entry.Name(), "TEST-") && filepath.Ext(path) == ".xml" && filepath.Base(filepath.Dir(path)) != "junitreports":
				if info, err := entry.Info(); err == nil {
					found[path] = report{info, module}
				}
			}
			return nil //nolint:nilerr // a folder that cannot be read holds no report
		})
	}
	return found
}

func (c mavenCall) readReports(before map[string]report, r *results.Run) {
	after, sources := c.reports(), sourceIndex{}
	for _, path := range slices.Sorted(maps.Keys(after)) {
		if old, was := before[path]; was && old.ModTime().Equal(after[path].ModTime()) {
			continue
		}
		first := len(r.Tests)
		file, err := os.Open(path)
		if err == nil {
			err = errors.Join(results.ReadJUnit(file, r, func(string) string { return "" }), file.Close())
		}
		if err != nil {
			r.Doubt("the report " + path + " cannot be believed: " + err.Error())
		}
		sources.place(after[path].module, r.Tests[first:])
	}
}

// A mavenLog is what Maven's output says besides the results of tests.
type mavenLog struct {
	// ended means that the build came to its end, and skipped that it left modules out.
	ended, skipped bool
	// ranTests, testsFailed and crash are Surefire's own words.
	ranTests, testsFailed bool
	crash                 string
	failures              []failure
	// explaining lasts while lines belong to the last failure.
	explaining bool
}

// A failure is a goal or a task that failed.
type failure struct {
	name string
	text *results.Excerpt
}

var (
	mavenLine    = match.Regexp(`\[(INFO|WARN(?:ING)?|ERROR)\] ?(.*)`)
	mavenEnd     = match.Regexp(`^BUILD (?:SUCCESS|FAILURE)$`)
	mavenSkipped = match.Regexp(`\. SKIPPED$`)
	mavenFailure = match.Regexp(`^Failed to execute goal (?:\S+?:(\S+?):\S+?:(\S+) \(.*?\) )?on project (\S+):`)

	surefireRan    = match.Regexp(`^Tests run: [1-9]`)
	surefireFailed = match.Regexp(`There (?:are|were) test failures|^Please refer to .* for the individual test results`)
	surefireCrash  = match.Regexp(`The forked VM terminated without properly saying goodbye|There was (?:a timeout|an error in the forked process)|Error occurred in starting fork`)
)

func (l *mavenLog) read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return results.EachPiece(file, results.MaxLine, func(piece []byte, _ bool) { l.take(string(piece)) })
}

func (l *mavenLog) take(line string) {
	level, text := "", strings.TrimSpace(results.Uncoloured(line))
	if m := mavenLine.Groups(text); m != nil {
		level, text = m[1], m[2]
	}
	if m := mavenFailure.Groups(text); m != nil && level == "ERROR" {
		name := m[3]
		if m[1] != "" {
			name += " (" + m[1] + ":" + m[2] + ")"
		}
		l.failures, l.explaining = append(l.failures, failure{name, &results.Excerpt{}}), true
	}
	if l.explaining {
		reason, _, last := strings.Cut(text, "-> [Help")
		l.failures[len(l.failures)-1].text.Add(reason + "\n")
		l.explaining = !last
	}
	l.ended = l.ended || level == "INFO" && mavenEnd.Matches(text)
	l.skipped = l.skipped || level == "INFO" && mavenSkipped.Matches(text)
	l.ranTests = l.ranTests || surefireRan.Matches(text)
	l.testsFailed = l.testsFailed || level == "ERROR" && surefireFailed.Matches(text)
	if m := surefireCrash.Groups(text); m != nil && l.crash == "" && (level == "ERROR" || l.testsFailed) {
		l.crash = m[0]
	}
}

// conclude adds what the reports cannot show to a run that has them.
func (l *mavenLog) conclude(r *results.Run, exit int, publishes bool) {
	red := r.Red()
	for _, f := range l.failures {
		if text := f.text.String(); !lacksJDK.Matches(text) && (!red || !surefireFailed.Matches(text)) {
			r.Broken = append(r.Broken, proof.Broken{Suite: f.name, Output: text})
		}
	}
	switch {
	case l.crash != "":
		r.Doubt("the tests' JVM ended before they did: " + l.crash)
	case !l.ended && (exit == 0 || len(r.Tests) > 0):
		r.Doubt("Maven ended in the middle of the build, as when code calls System.exit")
	case l.skipped:
		r.Doubt("Maven stopped at a failure, and left out the modules after it")
	case red && publishes && exit != 0:
		r.Doubt("Maven stopped at the failing tests, and left out the later phases. With the goal verify alone, it goes on")
	case l.testsFailed && !red && exit == 0:
		r.Doubt("Surefire says that tests failed, and its reports show none")
	case l.ranTests && len(r.Tests) == 0 && exit == 0:
		r.StandDown("Surefire wrote no XML reports, as when the POM sets disableXmlReport")
	}
}
