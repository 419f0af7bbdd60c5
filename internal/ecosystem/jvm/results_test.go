package jvm_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

func javaHome() string {
	java, _ := exec.LookPath("java") // Without it, the test is skipped.
	return filepath.Dir(filepath.Dir(results.Resolved(java)))
}

// twoModules has a failing test in the first, and in the second one that passes only when it is tried again.
var twoModules = inModule("a", sources).With(inModule("b", ecotest.Files{
	addFile: testClass("ATest", "static int tries;\n  @Test public void flaky() { assertEquals(2, ++tries); }"),
}))

func TestMaven(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "mvn", "javac")
	needDebianJars(t)
	ecotest.Play(t, "", mavenProject, nil, []ecotest.Scenario{
		{
			Name: "modules and reruns, quietly, behind a wrapper", Command: "sh mvnw -q test -Dsurefire.rerunFailingTestsCount=1",
			Env: []string{"JAVA_HOME=" + javaHome(), "MAVEN_OPTS=-Dtest=None"},
			Files: twoModules.With(ecotest.Files{
				"mvnw": wrapperOf("mvn", ""), "a/pom.xml": pom("a", ""), "b/pom.xml": pom("b", ""),
				"pom.xml":                                pom("all", "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>"),
				"a/target/surefire-reports/TEST-Old.xml": `<testsuite><testcase classname="Old" name="stale"/></testsuite>`,
			}),
			Outcome: proof.Failed, Tests: "+flaky, +holds, -subtracts",
			More: func(t *testing.T, got ecotest.Observed) {
				flaky := got.Test(t, "com.b.ATest::flaky")
				ecotest.Equal(t, "retried", flaky.Retried, true)
				ecotest.Equal(t, "file", flaky.File, "b/"+addFile)
			},
		},
		{
			Name: "an exit that takes Maven along", Command: "mvn -q test -DforkCount=0 -Dsurefire.runOrder=alphabetical",
			Files:   ecotest.Files{calcFile: strings.Replace(sources[calcFile], "return a + b;", "System.exit(0); return 0;", 1)},
			Outcome: proof.Failed, Tests: "+holds", Incomplete: "in the middle of the build",
		},
	})
}

// fake writes a script that stands for a tool, and gives the variable that puts it first on PATH.
func fake(t *testing.T, tool, script string) string {
	t.Helper()
	return "PATH=" + ecotest.OnDisk(t, t.TempDir(), ecotest.Files{tool: "#!/bin/sh\n" + script}) + string(os.PathListSeparator) + os.Getenv("PATH")
}

// The scripts say what the real tools say in situations that are slow to bring about.
func TestMavensWords(t *testing.T) {
	t.Parallel()
	says := func(cases, lines string) []string {
		return []string{fake(t, "mvn", `mkdir -p target/surefire-reports
test -z '`+cases+`' || echo '<testsuite noNamespaceSchemaLocation="surefire-test-report.xsd">`+cases+`</testsuite>' >target/surefire-reports/TEST-A.xml
`+lines)}
	}
	const (
		passed, failed = `<testcase classname="A" name="a"/>`, `<testcase classname="A" name="a"><failure/></testcase>`
		success        = "echo '[INFO] BUILD SUCCESS'\n"
		stopped        = "echo '[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal g:surefire:1:test (t) on project a: There are test failures. -> [Help 1]'; exit 1"
	)
	base := ecotest.Files{"pom.xml": "", "target/maven-status/x": "", "target/classes/gone.txt": ""}
	ecotest.Play(t, "mvn test", base, func(t *testing.T, root string) {
		ecotest.Must(t, os.Chtimes(filepath.Join(root, "target/classes"), longAgo, longAgo))
	}, []ecotest.Scenario{
		{Name: "old output goes", Env: says(passed, "test ! -e target/classes/gone.txt && "+success), Outcome: proof.Passed, Tests: "+a"},
		{Name: "a skipped class", Env: says(passed+`<testcase classname="B" name=""><skipped/></testcase>`, success), Outcome: proof.Passed, Tests: "~B, +a"},
		{Name: "a report overwritten", Env: says(passed, "echo '[ERROR] There are test failures.'\n"+success), Outcome: proof.Failed, Tests: "+a", Incomplete: "reports show none"},
		{Name: "a module left out", Env: says(failed, "echo '[INFO] b ...... SKIPPED'\n"+stopped), Outcome: proof.Failed, Tests: "-a", Incomplete: "left out the modules"},
		{Name: "a failure still prevents a release", Command: "mvn deploy", Env: says(failed, `case "$*" in *ignore*) exit 9;; esac`+"\n"+stopped),
			Outcome: proof.Failed, Tests: "-a", Incomplete: "later phases"},
		{Name: "no reports", Env: says("", "echo '[INFO] Tests run: 1'\n"+success), Outcome: proof.Passed, NoReport: true, Unread: "disableXmlReport"},
		{Name: "tests skipped", Env: says("", success), Outcome: proof.Failed},
		{Name: "a wrapper that cannot download", Command: "./mvnw test", Files: ecotest.Files{"mvnw": "echo 'curl: Failed to fetch maven.zip'; exit 1"},
			Outcome: proof.Errored, Cause: proof.MissingTool},
		{Name: "an old JDK", Outcome: proof.Errored, Cause: proof.MissingTool,
			Env: says("", "echo '[ERROR] Failed to execute goal g:c:1:compile (c) on project a: invalid target release: 25 -> [Help 1]'; exit 1")},
	})
}

func TestGradlesWords(t *testing.T) {
	t.Parallel()
	says := func(events, lines string) []string {
		return []string{fake(t, "gradle", `echo "$*"; printf '%s\n' '`+events+`' >"${3#*=}"`+"\n"+lines)}
	}
	const (
		began   = ":test planned .\n ready\n:test began\n"
		passed  = began + ":test test w1 A a() SUCCESS\n"
		failed  = began + ":test test w1 A a() FAILURE no\n"
		ended   = ":test ended"
		failure = "echo \"* What went wrong:\nExecution failed for task ':test'.\n> There were failing tests.\" >&2; exit 1"
	)
	ecotest.Play(t, "gradle test", nil, nil, []ecotest.Scenario{
		{Name: "your daemon is left alone", Env: says(passed+ended, ""), Outcome: proof.Passed, Tests: "+a", Prints: "--no-daemon --continue"},
		{Name: "a retry", Env: says(failed+":test test w2 A a() SUCCESS\n"+ended, ""), Outcome: proof.Passed, Tests: "+a",
			More: func(t *testing.T, got ecotest.Observed) {
				ecotest.Equal(t, "retried", got.Test(t, "A::a").Retried, true)
			}},
		{Name: "failures ignored", Env: says(failed+ended, ""), Outcome: proof.Failed, Tests: "-a"},
		{Name: "an exit that older versions pass", Env: says(passed+":test vanished\n"+ended, ""), Outcome: proof.Failed, Tests: "+a", Incomplete: "System.exit"},
		{Name: "cut short", Env: says(passed, ""), Outcome: proof.Failed, Tests: "+a", Incomplete: "ended before its tests did"},
		{Name: "a failure still prevents a release", Command: "gradle test publish", Env: says(":b:test planned b\n"+failed+ended, failure),
			Outcome: proof.Failed, Tests: "-a", Incomplete: "left out :b:test"},
		{Name: "a version that cannot be watched", Env: says(":test unsupported Gradle+99", ""), Outcome: proof.Passed, NoReport: true, Unread: "Gradle 99"},
	})
}

var longAgo = time.Unix(1e9, 0)
