package jvm

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

const testWords = match.Words(`test tests testing junit testng kotest surefire failsafe check jacoco kover pitest
	checkstyle spotbugs pmd spotless ktlint detekt lint`)

func speaksOfTests(text string) bool { return testWords.Any(match.NameWords(text)) }

func namesVersion(name string) bool { return slices.Contains(match.NameWords(name), "version") }

// joinsRunner matches the files that a test framework loads from the product's class path,
// as its plug-ins or in place of its own classes.
var joinsRunner = match.Regexp(`/(?:META-INF/services/org\.(?:junit|testng|spockframework)\.|(?:java|kotlin)/(?:org/(?:junit|testng|hamcrest|assertj|opentest4j)|junit)/)`)

func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	t := ch.Deciding(p)
	if parse := parserOf(ch, p); parse != nil && !t.IsSample(p) {
		return splitBuildFile(ch, p, parse), true
	}
	set := sourceRoot.Groups(p)
	switch {
	case set == nil || t.IsSample(moduleOf(p)+"pom.xml"):
		return ecosystem.Part{}, false
	case t.NamedLikeConfig(p):
		return ecosystem.Part{Role: proof.RoleConfig}, true
	case !isTestSet(set[1]) && joinsRunner.Matches(p) && (!t.IsCode(p) || !ch.Base.Holds(slash.Dir(p))):
		return ecosystem.Part{Role: proof.RoleConfig}, true
	case !isTestSet(set[1]):
		return ecosystem.Part{Role: proof.RoleSource}, true
	case t.NamedLikeTest(p) || len(declaredTests(t, p)) > 0:
		return ecosystem.Part{Role: proof.RoleTest}, true
	}
	return ecosystem.Part{Role: proof.RoleSupport}, true
}

// moduleOf is the start of a path in a source set, up to its "src".
func moduleOf(p string) string {
	return strings.TrimPrefix(p[:sourceRoot.Compiled().FindStringIndex(p)[0]]+"/", "/")
}

func splitBuildFile(ch *ecosystem.Change, p string, parse func(string) (*node, bool)) ecosystem.Part {
	switch dir := slash.Dir(p); {
	// A wholly new module steers nothing that the base had, and one that is gone took its tests along.
	case ch.Base.IsManifest(p) && (len(ch.Base.Under(dir)) == 0 || len(ch.Candidate.Under(dir)) == 0):
		return ecosystem.Part{Role: proof.RoleSource}
	case !ch.Candidate.Has(p) || path.Ext(p) == ".xml" && !ch.Base.Has(p):
		return ecosystem.Part{Role: proof.RoleConfig}
	}
	return ch.Split(p, proof.RoleConfig, grafter(parse))
}

func isScript(p string) bool {
	return strings.HasSuffix(p, ".gradle") || strings.HasSuffix(p, ".gradle.kts") || sourceFiles.Has(path.Ext(p)) && slash.InFolder(p, buildLogic)
}

// parserOf gives the way to read a build's file, or nil for any other.
func parserOf(ch *ecosystem.Change, p string) func(string) (*node, bool) {
	used := func(name string) bool { return match.Mentions(checkParts(ch.Base), name) }
	steers := func(name string) bool { return !namesVersion(name) && (namesSwitch(name) || used(name)) }
	switch {
	case path.Base(p) == "pom.xml":
		return pomRules{steers, droppedModules(ch, p)}.parse
	case path.Base(p) == "gradle.properties":
		return func(text string) (*node, bool) { return parseProperties(text, steers) }
	case isScript(p):
		return scriptRules{ch.Base.Language(p).Syntax, used, settingsScripts.Has(path.Base(p)) && dropsProject(ch, p)}.parse
	}
	return nil
}

// namesSwitch reports whether the tools or their plug-ins take a property as a setting of the checks.
func namesSwitch(name string) bool {
	return speaksOfTests(name) || match.Words("skip groups includes excludes").Any(match.NameWords(name)) ||
		match.Words("argLine jvm forkCount reuseForks org.gradle.jvmargs").Has(name) || strings.HasPrefix(name, "systemProp.")
}

// checkParts is the text of the check parts of all of a tree's build files, in which to look for variables.
func checkParts(t *ecosystem.Tree) string {
	return ecosystem.Memo(t, "jvm check parts", "", func() string {
		var all strings.Builder
		never := func(string) bool { return false }
		for _, p := range t.Paths {
			var root *node
			if path.Base(p) == "pom.xml" {
				root, _ = pomRules{steers: namesSwitch}.parse(t.Text(p))
				if root != nil {
					all.WriteString(strings.Join(reference.Compiled().FindAllString(root.checkText(), -1), " "))
				}
			} else if isScript(p) {
				root, _ = scriptRules{syntax: t.Language(p).Syntax, used: never}.parse(t.Text(p))
				all.WriteString(root.checkText())
			}
		}
		return all.String()
	})
}

var reference = match.Regexp(`[$@]\{[^}]+\}`)

// droppedModules lists, as a POM writes them, the modules that it no longer builds and that are still there.
func droppedModules(ch *ecosystem.Change, pom string) match.Set {
	dropped, built := match.Set{}, reactor(pom, ch.Candidate.Text)
	for _, module := range readPOM(ch.Base.Text(pom)).child("project", "modules").children {
		dir := slash.Join(slash.Dir(pom), module.text)
		// One that has moved into a profile is not built either.
		moved := slices.Contains(modulesOf(pom, ch.Candidate.Text(pom)), slash.Join(dir, "pom.xml"))
		listed := slices.ContainsFunc(readPOM(ch.Candidate.Text(pom)).child("project", "modules").children, func(now *element) bool { return now.text == module.text })
		dropped[module.text] = ch.Candidate.Holds(dir) && !listed && (moved || !slices.Contains(built, dir))
	}
	return dropped
}

// dropsProject reports whether a settings script no longer names a folder that is still there.
func dropsProject(ch *ecosystem.Change, settings string) bool {
	folders := func(t *ecosystem.Tree) (dirs []string) {
		for _, token := range t.Tokens(settings) {
			if name := strings.Trim(token.Value(), ":"); token.Kind == lex.String && name != "" {
				dirs = append(dirs, slash.Join(slash.Dir(settings), strings.ReplaceAll(name, ":", "/")))
			}
		}
		return dirs
	}
	now := folders(ch.Candidate)
	return slices.ContainsFunc(folders(ch.Base), func(dir string) bool { return !slices.Contains(now, dir) && ch.Candidate.Holds(dir) })
}
