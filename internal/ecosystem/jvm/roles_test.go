package jvm_test

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/verify/roles"
)

func TestRoles(t *testing.T) {
	t.Parallel()
	ecotest.WantRoles(t, mavenProject.With(ecotest.Files{"mvnw": "", "gradle/libs.versions.toml": ""}), "", map[string]proof.Role{
		calcFile: proof.RoleSource, subFile: proof.RoleTest, "pom.xml": proof.RoleSource, "gradle/libs.versions.toml": proof.RoleSource,
		"src/main/java/com/example/test/ABTest.java": proof.RoleSource, "src/main/resources/rates.csv": proof.RoleSource,
		"src/test/java/com/vendor/Carts.java": proof.RoleSupport, "src/test/resources/cart.json": proof.RoleSupport, "src/commonTest/kotlin/Carts.kt": proof.RoleSupport,
		"mvnw": proof.RoleConfig, ".mvn/maven.config": proof.RoleConfig, ".mvn/extensions.xml": proof.RoleConfig,
		"src/main/resources/junit-platform.properties": proof.RoleConfig, "src/main/java/org/junit/Assert.java": proof.RoleConfig,
		"src/main/resources/META-INF/services/org.junit.jupiter.api.extension.Extension": proof.RoleConfig,
	})
}

// An edit is the text to find, and what replaces it.
type edit = [2]string

func TestCheckPartsOfAPOM(t *testing.T) {
	t.Parallel()
	text := strings.NewReplacer(
		"2.22.3</version>", "2.22.3</version><configuration><excludes>${slow}</excludes></configuration>",
		"<properties>", "<properties><slow>none</slow>",
	).Replace(pom("calc", "\n  <modules><module>a</module><module>b</module></modules>"))
	base := mavenProject.With(ecotest.Files{"pom.xml": text, "a/pom.xml": "<project/>", "b/pom.xml": "<project/>"})
	dependency := edit{"<dependencies>", "<dependencies><dependency><artifactId>guava</artifactId></dependency>"}
	for name, c := range map[string][2]edit{
		"an exclusion":      {dependency, {"${slow}", "**/Sub*"}},
		"no more settings":  {{"2.22.3", "3.5.2"}, {"<configuration><excludes>${slow}</excludes></configuration>", ""}},
		"a skip":            {{"<properties>", "<properties><junit.version>5</junit.version>"}, {"</argLine>", "</argLine><skipTests>true</skipTests>"}},
		"its own property":  {{"source>17", "source>21"}, {">none<", ">**/Sub*<"}},
		"a module dropped":  {{"<module>a</module>", "<module>a</module><module>c</module>"}, {"<module>b</module>", ""}},
		"another folder":    {dependency, {"<build>", "<build><testSourceDirectory>none</testSourceDirectory>"}},
		"the compiler":      {dependency, {"3.10.1</version>", "3.10.1</version><configuration><testExcludes>Sub</testExcludes></configuration>"}},
		"a phase of none":   {dependency, {"3.10.1</version>", "3.10.1</version><executions><execution><id>default-testCompile</id></execution></executions>"}},
		"a profile's props": {dependency, {"</build>", "</build><profiles><profile><properties><test>ATest</test></properties></profile></profiles>"}},
	} {
		t.Run(name, func(t *testing.T) { ecotest.WantSplit(t, base, "pom.xml", c[0], c[1]) })
	}
}

func TestCheckPartsOfGradlesFiles(t *testing.T) {
	t.Parallel()
	base := gradleProject.With(ecotest.Files{
		"build.gradle":        buildScript + "def slow = []\nsubprojects {\n  version = '1'\n  test { exclude slow }\n}\n",
		"a/build.gradle.kts":  "val junitVersion = \"5\"\ntasks.withType<Test> {\n  useJUnitPlatform { excludeTags(property(\"tags\")) }\n}\njava {\n}\n",
		"settings.gradle":     "rootProject.name = 'calc'\ninclude 'a', ':b'\n",
		"gradle.properties":   "guava=32\r\ntags=slow\r\n",
		"b/src/main/java/B.j": "",
	})
	dependency := edit{"dependencies { ", "dependencies { testImplementation 'a:test:1'; "}
	for name, c := range map[string]struct {
		file           string
		product, check edit
	}{
		"a nested block":  {"build.gradle", edit{"version = '1'", "version = '2'"}, edit{"exclude slow", "exclude '**'"}},
		"a variable":      {"build.gradle", dependency, edit{"slow = []", "slow = ['**']"}},
		"a new statement": {"build.gradle", dependency, edit{"\ndef slow", "\ntest.enabled = false\ndef slow"}},
		"every task":      {"build.gradle", dependency, edit{"\ndef slow", "\ntasks.all { onlyIf { false } }\ndef slow"}},
		"a block gone":    {"build.gradle", dependency, edit{"\n  test { exclude slow }", ""}},
		"Kotlin":          {"a/build.gradle.kts", edit{`"5"`, `"6"`}, edit{`property("tags")`, `"fast"`}},
		"a module":        {"settings.gradle", edit{"'calc'", "'sums'"}, edit{", ':b'", ""}},
		"a property":      {"gradle.properties", edit{"32", "33"}, edit{"slow", "fast"}},
	} {
		t.Run(name, func(t *testing.T) { ecotest.WantSplit(t, base, c.file, c.product, c.check) })
	}
	added := ecotest.PartOf(t, base, "", "settings.gradle", base["settings.gradle"]+"include 'test-kit'\n")
	ecotest.Equal(t, "a new module", added.Role, proof.RoleSource)
}

func TestRenamesAndMovesAreCarried(t *testing.T) {
	t.Parallel()
	base := mavenProject.With(ecotest.Files{addFile: "package com.other;\nimport static com.example.Calc.sub;\nclass ATest { int two = sub(5, 3); }\n"})
	for name, c := range map[string]struct {
		file          string
		source, tests []string
	}{
		"a class":  {"src/main/java/com/example/Sums.java", []string{"Calc", "Sums"}, []string{"Calc", "Sums"}},
		"a method": {calcFile, []string{"sub(", "minus("}, []string{"sub(", "minus(", ".sub;", ".minus;"}},
		"a move": {"src/main/java/com/example/math/Calc.java", []string{"com.example;", "com.example.math;"},
			[]string{"package com.example;", "package com.example;\nimport com.example.math.Calc;", "example.Calc.", "example.math.Calc."}},
	} {
		t.Run(name, func(t *testing.T) {
			inTests := strings.NewReplacer(c.tests...)
			changes := ecotest.Files{calcFile: ecotest.Removed, subFile: inTests.Replace(base[subFile]), addFile: inTests.Replace(base[addFile])}
			changes[c.file] = strings.NewReplacer(c.source...).Replace(base[calcFile])
			parts := roles.Classify(nil, base, base.With(changes), changes.Paths())
			roles.Carry(base, base.With(changes), parts)
			for _, part := range parts {
				if part.Role.CheckFile() {
					ecotest.Equal(t, part.Path, string(part.Original), changes[part.Path])
				}
			}
		})
	}
}
