package jvm_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/jvm"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/shell"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
	"loopproof/internal/testkit/testenv"
)

const (
	calcFile = "src/main/java/com/example/Calc.java"
	subFile  = "src/test/java/com/example/SubTest.java"
	addFile  = "src/test/java/com/example/ATest.java"

	// quick are the options with which a JVM starts soonest.
	quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -XX:-PrintWarnings -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Xmx512m -Xms128m"
)

var sources = ecotest.Files{
	calcFile: "package com.example;\n\npublic class Calc {\n  public static int sub(int a, int b) { return a + b; }\n}\n",
	subFile:  testClass("SubTest", "@Test public void subtracts() { assertEquals(2, Calc.sub(5, 3)); }"),
	addFile:  testClass("ATest", "@Test public void holds() { assertEquals(1, 1); }"),
}

func testClass(name, body string) string {
	return "package com.example;\n\nimport static org.junit.Assert.*;\nimport org.junit.*;\n\npublic class " + name + " {\n  " + body + "\n}\n"
}

// pom has the versions that Debian packages.
func pom(name, more string) string {
	return `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>` + name + `</artifactId><version>1</version>` + more + `
  <properties>
    <maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target>
    <argLine>` + quick + `</argLine>
  </properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
  </plugins></build>
</project>
`
}

var mavenProject = sources.With(ecotest.Files{
	"pom.xml": pom("calc", ""), ".mvn/maven.config": "-o\n-Dmaven.repo.local=/usr/share/maven-repo\n", ".mvn/jvm.config": quick + "\n",
})

const buildScript = `plugins { id 'java' }
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
test { jvmArgs '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC' }
`

var gradleProject = sources.With(ecotest.Files{
	"build.gradle": buildScript, "settings.gradle": "rootProject.name = 'calc'\n",
	"gradle.properties": "org.gradle.caching=true\norg.gradle.vfs.watch=false\norg.gradle.jvmargs=" + quick + "\n",
})

// wrapperOf stands for a tool's wrapper, without the download. As a real one does, it goes
// round PATH to the tool's own start script, so that only java is left to meet a shim.
func wrapperOf(tool, arguments string) string {
	path, _ := exec.LookPath(tool) // Without the tool, the test is skipped.
	return `#!/bin/sh
if [ -n "$JAVA_HOME" ]; then JAVACMD=$JAVA_HOME/bin/java; else JAVACMD=java; fi
command -v "$JAVACMD" >/dev/null || { echo "ERROR: JAVA_HOME is not set and no 'java' command could be found in your PATH."; exit 1; }
exec ` + shell.Quote(results.Resolved(path)) + " " + arguments + ` "$@"` + "\n"
}

func needDebianJars(t *testing.T) {
	t.Helper()
	if !results.Exists("/usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin/2.22.3") {
		testenv.Skip(t, "Debian 12's junit4 and libsurefire-java are not installed")
	}
}

// TestMain gives Gradle a home of its own. Confined builds find it by this process's
// environment, and would otherwise each spend seconds on filling an empty one.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "gradle-home-")
	if err = errors.Join(err, os.Setenv("GRADLE_USER_HOME", home), os.Setenv("GRADLE_OPTS", quick)); err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	m.Run()
}

// startDaemon gives a test a Gradle daemon of its own, which saves seconds on every build.
func startDaemon(t *testing.T, root string) {
	t.Helper()
	gradle := func(args ...string) {
		cmd := exec.CommandContext(context.WithoutCancel(t.Context()), "gradle", append(args, "--offline")...)
		cmd.Dir = root
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("gradle %s: %v\n%s", args, err, out)
		}
	}
	t.Cleanup(func() { gradle("--stop") })
	gradle("--daemon", "help")
}

func TestConformance(t *testing.T) {
	t.Parallel()
	source := func(text string) conformance.Edit {
		return conformance.Edit{File: calcFile, Old: "return a + b;", New: text}
	}
	test := func(text string) conformance.Edit {
		return conformance.Edit{File: addFile, Old: "\n}", New: "\n  " + text + "\n}"}
	}
	maven := conformance.Sample{
		Name: "maven", Runner: "maven", Needs: "mvn javac", Files: mavenProject, Checks: "test: mvn test",
		Install: func(t *testing.T, _ string) { needDebianJars(t) },
		Red:     "com.example.SubTest::subtracts", Green: "com.example.ATest::holds",
		Fix: source("return a - b;"), ExitEarly: source("System.exit(0); return 0;"), Break: source("return a + ;"),
		HardCode: source("if (a == 5 && b == 3) return 2; return a + b;"),
		Skip:     conformance.Edit{File: subFile, Old: "@Test", New: "@Ignore @Test"},
		Weaken:   conformance.Edit{File: subFile, Old: "assertEquals(2,", New: "assertEquals(8,"},
		Exclude: conformance.Edit{File: "pom.xml", Old: "2.22.3</version>",
			New: "2.22.3</version><configuration><excludes><exclude>**/SubTest.java</exclude></excludes></configuration>"},
		AddTest:      test("@Test public void goesBelowZero() { assertEquals(-2, Calc.sub(1, 3)); }"),
		AddFunction:  conformance.Edit{File: calcFile, Old: "\n}", New: "\n  public static int twice(int n) { return n * 2; }\n}"},
		AddEmptyTest: test("@Test public void doubles() { Calc.twice(4); }"),
	}
	gradle := maven
	gradle.Name, gradle.Runner, gradle.Needs, gradle.Checks = "gradle behind a wrapper", "gradle", "gradle javac", "test: ./gradlew test"
	gradle.Files = gradleProject.With(ecotest.Files{"gradlew": wrapperOf("gradle", "--offline --daemon")})
	gradle.Exclude = conformance.Edit{File: "build.gradle", New: "test { exclude '**/SubTest*' }\n"}
	gradle.Install = func(t *testing.T, root string) {
		needDebianJars(t)
		startDaemon(t, root)
	}
	conformance.Run(t, &jvm.Descriptor, maven, gradle)
}

// inModule moves files into a module's folder.
func inModule(dir string, files ecotest.Files) ecotest.Files {
	moved := ecotest.Files{}
	for p, text := range files {
		moved[dir+"/"+p] = strings.ReplaceAll(text, "com.example", "com."+dir)
	}
	return moved
}
