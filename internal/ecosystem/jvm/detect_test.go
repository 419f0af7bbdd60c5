package jvm_test

import (
	"os"
	"path/filepath"
	"testing"

	"loopproof/internal/testkit/ecotest"
)

func TestDetect(t *testing.T) {
	t.Parallel()
	type files = ecotest.Files
	modules := "<project><modules><module>a</module></modules><profiles><profile><modules><module>b/pom.xml</module></modules></profile></profiles></project>"
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"a wrapper":       {files{"pom.xml": "", "mvnw": "", subFile: ""}, "test: ./mvnw test"},
		"modules":         {files{"pom.xml": modules, "a/pom.xml": "", "b/pom.xml": "", "a/" + subFile: "", "b/" + subFile: ""}, "test: mvn test"},
		"no module":       {files{"pom.xml": modules, "a/pom.xml": "", "c/pom.xml": "", "mvnw": "", "a/" + subFile: "", "c/" + subFile: ""}, "test: ./mvnw test; test@c: ../mvnw test"},
		"Latin-1":         {files{"pom.xml": "<?xml version='1.0' encoding='ISO-8859-1'?><!-- \xe9 -->" + modules, "a/pom.xml": "", "a/" + subFile: ""}, "test: mvn test"},
		"a fixture":       {files{"pom.xml": "", subFile: "", "src/test/resources/p/pom.xml": "", "src/test/resources/p/" + subFile: ""}, "test: mvn test"},
		"no tests":        {files{"pom.xml": "", "src/main/java/ABTest.java": ""}, "build: mvn compile"},
		"Kotlin's script": {files{"settings.gradle.kts": "", "app/build.gradle.kts": "", "app/src/jvmTest/kotlin/A.kt": "", "buildSrc/settings.gradle": ""}, "test: gradle test"},
		"no settings":     {files{"api/build.gradle": "", "api/gradlew": "", "api/" + subFile: ""}, "test@api: ./gradlew test"},
		"no wrapper jar":  {files{"build.gradle": "", "gradlew": "gradle-wrapper.jar", subFile: ""}, "test: gradle test"},
		"both tools":      {files{"pom.xml": "", "build.gradle": "", "gradlew": "", subFile: ""}, "test: ./gradlew test"},
		"an app's shell":  {files{"android/settings.gradle": "", "android/" + calcFile: ""}, ""},
		"behind make":     {files{"pom.xml": "", subFile: "", "Makefile": "test:\n\tmvn -q verify\n"}, "test: make test"},
	} {
		t.Run(name, func(t *testing.T) { ecotest.WantChecks(t, c.files, "", c.want) })
	}
}

func TestAWrapperThatLostItsMode(t *testing.T) {
	t.Parallel()
	files := ecotest.Files{"pom.xml": "", "mvnw": "", subFile: ""}
	dir := ecotest.OnDisk(t, t.TempDir(), files)
	ecotest.Must(t, os.Chmod(filepath.Join(dir, "mvnw"), 0o644))
	ecotest.WantChecks(t, files, dir, "test: sh mvnw test")
}
