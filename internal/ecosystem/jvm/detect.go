package jvm

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

const (
	buildScripts    = match.Words("build.gradle build.gradle.kts")
	settingsScripts = match.Words("settings.gradle settings.gradle.kts")
	// buildLogic are the folders whose code is part of a Gradle build itself.
	buildLogic = match.Words("buildSrc build-logic")
)

// A build is a folder from which one tool builds a project and all its modules.
type build struct {
	tool, wrapper string
	// file is its main file, and modules are the folders of all its modules.
	file    string
	modules []string
}

func detect(t *ecosystem.Tree, project string) (checks []proof.Check, _ error) {
	builds := slices.Concat(mavenBuilds(t), gradleBuilds(t))
	// Of two tools in one folder, the project uses the one whose wrapper it has.
	slices.SortStableFunc(builds, func(a, b build) int { return len(b.ownWrapper(t)) - len(a.ownWrapper(t)) })
	taken := match.Set{}
	for _, b := range builds {
		dir := slash.Dir(b.file)
		if taken[dir] {
			continue
		}
		taken[dir] = true
		c := proof.Check{Name: b.tool, Dir: dir}
		switch test := b.firstTest(t); {
		case test != "":
			c.Kind, c.Command, c.Why = proof.KindTest, b.program(t, project)+" test", b.file+" builds "+test
		case dir == "":
			goal := map[string]string{"mvn": "compile", "gradle": "assemble"}[b.tool]
			c.Kind, c.Command, c.Why = proof.KindBuild, b.program(t, project)+" "+goal, b.file+" builds the project, which has no tests"
		default:
			continue
		}
		checks = append(checks, c)
	}
	return checks, nil
}

// mavenBuilds lists the POMs that are no other's module.
func mavenBuilds(t *ecosystem.Tree) (builds []build) {
	for _, p := range t.Own("pom.xml") {
		builds = append(builds, build{tool: "mvn", wrapper: "mvnw", file: p, modules: reactor(p, t.Text)})
	}
	return match.Filter(builds, func(b build) bool {
		return !slices.ContainsFunc(builds, func(other build) bool { return slices.Contains(other.modules[1:], b.modules[0]) })
	})
}

// gradleBuilds lists the settings scripts, and the build scripts that have none above them.
func gradleBuilds(t *ecosystem.Tree) (builds []build) {
	for _, name := range (settingsScripts + " " + buildScripts).List() {
		for _, p := range t.Own(name) {
			dir := slash.Dir(p)
			if !slash.InFolder(p, buildLogic) && (settingsScripts.Has(name) || t.Nearest(dir, settingsScripts.List()...) == "") {
				builds = append(builds, build{tool: "gradle", wrapper: "gradlew", file: p, modules: []string{dir}})
			}
		}
	}
	return builds
}

func (b build) ownWrapper(t *ecosystem.Tree) string {
	if t.Has(slash.Join(slash.Dir(b.file), b.wrapper)) {
		return b.wrapper
	}
	return ""
}

// firstTest is one of the build's files of tests, or "".
func (b build) firstTest(t *ecosystem.Tree) string {
	for _, dir := range b.modules {
		for _, p := range t.Under(dir) {
			if sourceFiles.Has(path.Ext(p)) && !slash.InFolder(p, buildLogic) && amongTests(t, p) && b.holds(t, dir, p) {
				return p
			}
		}
	}
	return ""
}

// holds reports whether p, which lies below a module's folder, is in no other build.
func (b build) holds(t *ecosystem.Tree, dir, p string) bool {
	if b.tool == "mvn" {
		return slash.Dir(t.Nearest(slash.Dir(p), "pom.xml")) == dir
	}
	settings := t.Nearest(slash.Dir(p), settingsScripts.List()...)
	return settings == "" || slash.Dir(settings) == dir
}

// program prefers the project's wrapper, which has the version that the build is written for.
func (b build) program(t *ecosystem.Tree, project string) string {
	dir := slash.Dir(b.file)
	wrapper := t.Nearest(dir, b.wrapper)
	if wrapper == "" {
		return b.tool
	}
	// An ignore rule for jars often keeps the wrapper's own out of a repository.
	jar := slash.Join(slash.Dir(wrapper), "gradle/wrapper/gradle-wrapper.jar")
	if strings.Contains(t.Text(wrapper), path.Base(jar)) && !t.Has(jar) && (project == "" || !results.Exists(filepath.Join(project, jar))) {
		return b.tool
	}
	word := ecosystem.Relative(b.file, wrapper)
	if info, err := os.Stat(filepath.Join(project, wrapper)); project != "" && err == nil && info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
		return "sh " + shell.Quote(word)
	}
	if !strings.Contains(word, "/") {
		word = "./" + word
	}
	return shell.Quote(word)
}
