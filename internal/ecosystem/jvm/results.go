package jvm

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

func wantedShims(l *ecosystem.Launch) []string {
	if l.Uses(wrappers) {
		return []string{"mvn", "gradle", "java"}
	}
	return []string{"mvn", "gradle"}
}

func shimFor(program string) results.ShimFunc {
	switch program {
	case "mvn":
		return func(s *results.Shim) (int, error) { return runMaven(s, 0) }
	case "gradle":
		return func(s *results.Shim) (int, error) { return runGradle(s, 0) }
	case "java":
		return runJava
	}
	return nil
}

var (
	mavenMain  = match.Regexp(`^org\.(?:codehaus\.plexus\.classworlds\.launcher\.Launcher|apache\.maven\.wrapper\.MavenWrapperMain)$`)
	gradleMain = match.Regexp(`^org\.gradle\.(?:wrapper\.GradleWrapperMain|launcher\.GradleMain)$`)
	gradleJar  = match.Regexp(`(?:^|/)gradle-(?:wrapper|gradle-cli-main-[^/]*)\.jar$`)
)

// runJava finds the place where a wrapper hands its arguments to Maven or Gradle.
func runJava(s *results.Shim) (int, error) {
	if home := s.Env.Get("JAVA_HOME"); s.Env.Get("JAVACMD") == standInJava(s.Folders) {
		if s.Env = s.Env.With("JAVACMD", ""); home != "" {
			s.Tool = filepath.Join(home, "bin", "java")
		}
	}
	for i, arg := range s.Args {
		switch {
		case mavenMain.Matches(arg):
			return runMaven(s, i+1)
		case gradleMain.Matches(arg), i > 0 && s.Args[i-1] == "-jar" && gradleJar.Matches(arg):
			return runGradle(s, i+1)
		}
	}
	return s.HandOver()
}

// selectsTests matches the properties with which a variable would choose Maven's tests.
var selectsTests = match.Regexp(`^-D(?:test|it\.test|groups|excludedGroups|skipTests|skipITs|maven\.test\.skip\S*|surefire\.(?:in|ex)cludes\w*)$`)

func prepare(l *ecosystem.Launch) results.Env {
	env := l.Env
	for _, name := range []string{"MAVEN_ARGS", "MAVEN_CONFIG", "MAVEN_OPTS"} {
		if value := env.Get(name); slices.ContainsFunc(strings.Fields(value), func(option string) bool {
			property, _, _ := strings.Cut(option, "=")
			return selectsTests.Matches(property)
		}) {
			env = env.With(name, results.WithoutOptions(value, nil, selectsTests))
		}
	}
	if !l.Uses(wrappers) || runtime.GOOS == "windows" || env.Get("JAVACMD") != "" || writeStandIn(l) != nil {
		return env
	}
	if env.Get("JAVA_HOME") != "" {
		env = env.With("JAVA_HOME", standInHome(l.Folders))
	}
	return env.With("JAVACMD", standInJava(l.Folders))
}

func standInHome(f results.Folders) string { return filepath.Join(f.Home, "jdk") }

func standInJava(f results.Folders) string { return filepath.Join(standInHome(f), "bin", "java") }

// writeStandIn makes a JDK for the wrappers to find by JAVA_HOME or JAVACMD. It is
// links to yours, but for java, which puts JAVA_HOME back and starts the shim.
func writeStandIn(l *ecosystem.Launch) error {
	own, home := standInHome(l.Folders), l.Env.Get("JAVA_HOME")
	self, err := os.Executable()
	shim := filepath.Join(l.Folders.Home, "bin", "java", "java")
	if err = errors.Join(err, os.MkdirAll(filepath.Join(own, "bin"), 0o700), os.MkdirAll(filepath.Dir(shim), 0o700)); err != nil {
		return err
	}
	script := "#!/bin/sh\nexport JAVACMD=" + shell.Quote(standInJava(l.Folders)) + "\n"
	if home == "" {
		_, err = os.Stat(shim)
	} else if _, err = os.Stat(filepath.Join(home, "bin", "java")); err == nil && filepath.IsAbs(home) {
		// The shim looks for java on PATH, which may have none.
		script += "export JAVA_HOME=" + shell.Quote(home) + ` PATH="$PATH":` + shell.Quote(filepath.Join(home, "bin")) + "\n"
		for _, entry := range slices.Concat(results.Children(home), results.Children(filepath.Join(home, "bin"))) {
			if rel, _ := filepath.Rel(home, entry); rel != "bin" && rel != filepath.Join("bin", "java") {
				err = errors.Join(err, os.Symlink(entry, filepath.Join(own, rel)))
			}
		}
		if !results.Exists(shim) {
			err = errors.Join(err, os.Symlink(self, shim))
		}
	}
	if err != nil {
		return err
	}
	return os.WriteFile(standInJava(l.Folders), []byte(script+"exec "+shell.Quote(shim)+` "$@"`+"\n"), 0o700)
}

var choosesJava = match.Regexp(`\b(?:JAVA_HOME|JAVACMD|PATH)\s*[:+?]?=|\b(?:sdk use|jenv|direnv)\b`)

func reached(l *ecosystem.Launch, c shell.Call) bool {
	if !wrappers.Has(c.Name()) {
		return l.MeetsShim(c)
	}
	// Maven's scripts read these, which may choose another JDK.
	startup := results.ReadText("/etc/mavenrc") + results.ReadText(filepath.Join(l.Env.Get("HOME"), ".mavenrc"))
	return isStockWrapper(l.Trace.Tree, c) && l.Env.Get("JAVACMD") == standInJava(l.Folders) &&
		!l.Mentions(choosesJava) && !choosesJava.Matches(startup) && !l.Uses(". source")
}

// A selected test is one that a probe asks for.
type selected struct{ class, method string }

var plainMethod = match.Regexp(`^([\pL_$][\pL\d_$ ]*)(?:[(\[{].*)?$`)

// selection lists the tests to run, or none for all, as when one of them cannot be named to the tools.
func selection(f results.Folders) (tests []selected) {
	for _, test := range f.Selection().Tests() {
		m := plainMethod.Groups(test.Name)
		if m == nil || test.File == "" {
			return nil
		}
		class, _, _ := strings.Cut(filepath.Base(test.File), ".")
		if one := (selected{class, m[1]}); !slices.Contains(tests, one) {
			tests = append(tests, one)
		}
	}
	return tests
}

// statusOf is a failure's where the tests failed, even if the tool was told to ignore that.
func statusOf(exit int, failed bool) int {
	if exit == 0 && failed {
		return 1
	}
	return exit
}
