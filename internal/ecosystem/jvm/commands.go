package jvm

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const (
	mavenRunner  = "maven"
	gradleRunner = "gradle"

	mavenPrograms  = match.Words("mvn mvnw")
	gradlePrograms = match.Words("gradle gradlew")
	wrappers       = match.Words("mvnw gradlew")

	mavenValued = match.Words(`-f --file -s --settings -gs --global-settings -t --toolchains -P --activate-profiles -pl --projects
		-rf --resume-from -T --threads -l --log-file -D --define -b --builder --color`)
	gradleValued = match.Words(`-p --project-dir -x --exclude-task -I --init-script -g --gradle-user-home -b --build-file -c --settings-file
		-D -P --tests --console --warning-mode --max-workers --project-cache-dir --include-build`)

	// testPhases are those of Maven's lifecycle that have run the tests.
	testPhases = match.Words("test prepare-package package pre-integration-test integration-test post-integration-test verify install deploy")
	// asksOnly are the options with which neither tool builds anything.
	asksOnly = match.Words("-v --version -h --help --stop --status --dry-run")
)

var (
	mavenTestGoal = match.Regexp(`(?:surefire|failsafe)[\w.:-]*:(?:integration-)?test\b`)
	skipsTests    = match.Regexp(`^-D(?:skipTests|maven\.test\.skip)(?:=true)?$`)
	// gradleTestTask matches the tasks that plainly run tests.
	gradleTestTask = match.Regexp(`(?:^|:)(?:test|check|build|test\w+UnitTest|(?:unit|integration|functional|jvm)Test)$`)
)

func startsMaven(c shell.Command) bool {
	return mavenPrograms.Has(c.Name()) && !asksOnly.Any(c) && !slices.ContainsFunc(c, skipsTests.Matches) &&
		slices.ContainsFunc(c.Operands(mavenValued), func(goal string) bool { return testPhases.Has(goal) || mavenTestGoal.Matches(goal) })
}

func startsGradle(c shell.Command) bool {
	excluded := c.Values("-x", "--exclude-task")
	return gradlePrograms.Has(c.Name()) && !asksOnly.Any(c) && !c.Has("-m") && !slices.Contains(excluded, "test") && !slices.Contains(excluded, "check") &&
		slices.ContainsFunc(c.Operands(gradleValued), gradleTestTask.Matches)
}

// followWrapper takes "sh gradlew" for "./gradlew". It keeps a trace out of the tools' own
// wrapper scripts, which do nothing but start them.
func followWrapper(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	if shell.IsShell(c.Name()) && len(c.Args) > 1 && wrappers.Has(shell.Name(c.Args[1])) {
		if c.Args = slices.Clone(c.Args[1:]); !strings.Contains(c.Args[0], "/") {
			c.Args[0] = "./" + c.Args[0]
		}
		tr.Run(c)
		return ecosystem.WhollyFollowed
	}
	if tr.Getenv != nil && isStockWrapper(tr.Tree, c) {
		return ecosystem.PartlyFollowed
	}
	return ecosystem.NotATask
}

// isStockWrapper reports whether a call runs a script that finds java as the tools' own wrappers do.
func isStockWrapper(t *ecosystem.Tree, c shell.Call) bool {
	if !wrappers.Has(c.Name()) {
		return false
	}
	p, _ := shell.Resolve(c.Dir, c.Args[0])
	return strings.Contains(t.Text(p), `JAVACMD="$JAVA_HOME/bin/java"`) || strings.Contains(t.Text(p), `JAVACMD=$JAVA_HOME/bin/java`)
}

func singleTest(tool string, c proof.Check) string {
	program := tool
	if words := strings.Fields(c.Command); wrappers.Has(tool) {
		if i := slices.IndexFunc(words, func(word string) bool { return shell.Name(word) == tool }); i == 0 || i == 1 && words[0] == "sh" {
			program = strings.Join(words[:i+1], " ")
		} else {
			program = "./" + tool
		}
	}
	switch {
	case mavenPrograms.Has(tool):
		return program + " test -Dtest='ClassTest#method' -Dsurefire.failIfNoSpecifiedTests=false"
	case gradlePrograms.Has(tool):
		return program + " test --tests 'ClassTest.method'"
	}
	return ""
}
