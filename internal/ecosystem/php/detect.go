package php

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// settingsFiles are those that PHPUnit looks for, in order.
const settingsFiles = match.Words("phpunit.xml phpunit.dist.xml phpunit.xml.dist")

func detect(t *ecosystem.Tree, project string) (checks []proof.Check, _ error) {
	dirs := []string{""}
	for _, name := range (manifest + " " + settingsFiles).List() {
		for _, p := range t.Own(name) {
			dirs = append(dirs, slash.Dir(p))
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		pkg := packageAt(t, dir)
		if p := pkg.manifest(); t.Has(p) && pkg.doc == nil {
			if _, err := formats.ParseJSON(p, t.Text(p)); err != nil {
				return nil, err
			}
		}
		if c, found := pkg.tests(project); found && !pkg.testedFromAbove(checks) {
			c.Name, c.Kind, c.Dir = "phpunit", proof.KindTest, dir
			checks = append(checks, c)
		}
	}
	return checks, nil
}

// testedFromAbove reports whether an outer package's settings name the folder that holds
// this one, as those of a repository of components do.
func (pkg composerPackage) testedFromAbove(checks []proof.Check) bool {
	return slices.ContainsFunc(checks, func(outer proof.Check) bool {
		top, _, _ := strings.Cut(slash.Below(pkg.dir, outer.Dir), "/")
		suites := testSuites.Compiled().FindAllString(pkg.tree.Text(pkg.tree.First(outer.Dir, settingsFiles.List()...)), -1)
		return slash.Within(pkg.dir, outer.Dir) && match.ContainsAny(strings.Join(suites, ""), ">"+top+"/", ">./"+top+"/", ">"+top+"<")
	})
}

var testSuites = match.Regexp(`(?s)<testsuite\b.*?</testsuite>`)

// tests prefers the project's own script, which knows the options that its tests need.
func (pkg composerPackage) tests(project string) (proof.Check, bool) {
	t := pkg.tree
	for _, name := range []string{"test", "tests", "phpunit"} {
		c := proof.Check{Command: "composer " + name, Dir: pkg.dir, Why: pkg.manifest() + " has the script " + name}
		if pkg.script(name) != nil && len(t.TraceOf(c).Work) > 0 && !t.TraceOf(c).Installs() {
			return c, true
		}
	}
	if settings := t.First(pkg.dir, settingsFiles.List()...); settings != "" {
		return proof.Check{Command: pkg.program(project), Why: settings + " sets up PHPUnit"}, true
	}
	for _, folder := range []string{"tests", "test", "Tests"} {
		for _, p := range t.Under(slash.Join(pkg.dir, folder)) {
			if strings.HasSuffix(p, "Test.php") && strings.Contains(t.Text(p), "PHPUnit") {
				return proof.Check{Command: pkg.program(project) + " " + folder, Why: p + " holds tests"}, true
			}
		}
	}
	return proof.Check{}, false
}

// program is the project's own PHPUnit if that is installed, and otherwise the machine's.
func (pkg composerPackage) program(project string) string {
	if pkg.doc.At("require-dev", "pestphp/pest") != nil {
		return shell.Quote(path.Join(pkg.binFolder(), "pest")) // With Pest, PHPUnit refuses to run.
	}
	for _, own := range []string{path.Join(pkg.binFolder(), "phpunit"), "tools/phpunit", "./phpunit.phar"} {
		if p := slash.Join(pkg.dir, own); pkg.tree.Has(p) || project != "" && results.ReadText(filepath.Join(project, p)) != "" {
			return shell.Quote(own)
		}
	}
	return "phpunit"
}
