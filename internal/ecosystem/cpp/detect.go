package cpp

import (
	"path/filepath"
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
	usualFolder = "build"
	// borrowedFolders hold other people's projects.
	borrowedFolders = match.Words("extern external externals deps 3rdparty thirdparty third-party subprojects contrib")
)

func detect(t *ecosystem.Tree, project string) (checks []proof.Check, _ error) {
	for _, p := range t.Own(listsFile) {
		dir := slash.Dir(p)
		if dir != "" && t.Nearest(slash.Dir(dir), listsFile) != "" || slash.InFolder(p, borrowedFolders) {
			continue
		}
		tested, options, found := testing(t, dir)
		if !found || leftToMake(t, dir) {
			continue
		}
		folder := folderFor(t, project, dir)
		build, tests := shell.Quote(folder), shell.Quote(slash.Join(folder, tested))
		checks = append(checks, proof.Check{
			Name: ctest, Kind: proof.KindTest, Dir: dir, Why: slash.Join(dir, tested, listsFile) + " enables tests",
			Command: "cmake -S . -B " + build + options + " && cmake --build " + build + " && ctest --test-dir " + tests + " --output-on-failure",
		})
	}
	return checks, nil
}

var (
	// addsTests matches a command that gives CTest a test.
	addsTests = match.Regexp(`^add_test$|_(?:discover|add)_tests$|^parseandaddcatchtests$`)
	// testsOption matches the name of the option for the project's ordinary tests.
	testsOption = match.Regexp(`(?i)^(?:(?:\w+_)?(?:BUILD|ENABLE|WITH)_?|[a-z\d]+_)?(?:UNIT_?)?TEST(?:S|ING)?$`)
	otherTests  = match.Regexp(`(?i)^(?:NO|DISABLE|SKIP|SLOW|LONG|FUZZ|PERF\w*|BENCH\w*|INTEGRATION|NETWORK|ONLINE|CUDA|GPU|INSTALL|STRESS|SYSTEM)_`)
)

// testing finds the folder below dir from which CTest sees the tests, and the
// options that switch them on. Those are given even where they are on by default, since a build
// folder remembers an option that an earlier tree turned off.
func testing(t *ecosystem.Tree, dir string) (folder, options string, found bool) {
	var enabled, switches []string
	for _, p := range t.Under(dir) {
		if !isCMakeFile(p) || t.Vendored(p) || slash.InFolder(slash.Below(p, dir), borrowedFolders) {
			continue
		}
		for _, c := range commandsIn(t.Text(p)) {
			if c.name == "include" && c.arg(0) == "CTest" {
				switches = append(switches, " -DBUILD_TESTING=ON")
			}
			switch found = found || addsTests.Matches(c.name); {
			case c.name == "enable_testing" || c.name == "include" && c.arg(0) == "CTest":
				enabled = append(enabled, slash.Dir(slash.Below(t.Nearest(slash.Dir(p), listsFile), dir)))
			case c.name == "option" && slash.Dir(p) == dir && testsOption.Matches(c.arg(0)) && !otherTests.Matches(c.arg(0)):
				switches = append(switches, " -D"+c.arg(0)+"=ON")
			}
		}
	}
	if !found || enabled == nil {
		return "", "", false
	}
	return slices.MinFunc(enabled, func(a, b string) int { return len(a) - len(b) }), strings.Join(results.Distinct(switches), ""), true
}

// leftToMake reports whether a target of the project's own runs CTest, with the options that it needs.
func leftToMake(t *ecosystem.Tree, dir string) bool {
	return slices.ContainsFunc([]string{"make test", "just test"}, func(line string) bool {
		tr := t.TraceOf(proof.Check{Command: line, Dir: dir})
		return len(tr.Using(ctest)) > 0 && !tr.Installs()
	})
}

// folderFor prefers a build folder that you have configured with tests, since it holds your options.
func folderFor(t *ecosystem.Tree, project, dir string) string {
	top := filepath.Join(project, filepath.FromSlash(dir))
	var own []string
	if project != "" {
		for _, folder := range buildFolders(top) {
			if folder != "." && readCache(filepath.Join(top, folder)).builds(top) && hasTests(filepath.Join(top, folder)) {
				own = append(own, folder)
			}
		}
	}
	switch {
	case own != nil && !slices.Contains(own, usualFolder):
		return own[0]
	case slices.ContainsFunc(t.Under(slash.Join(dir, usualFolder)), func(p string) bool { return !strings.Contains(p, "/.git") }):
		return "cmake-build"
	}
	return usualFolder
}
