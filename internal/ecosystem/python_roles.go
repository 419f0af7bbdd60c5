package ecosystem

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

var (
	pyprojectCheckKeys = []string{
		"tool.pytest", "tool.coverage", "tool.mypy", "tool.pyright", "tool.basedpyright", "tool.ty", "tool.pyrefly",
		"tool.ruff", "tool.pylint", "tool.flake8", "tool.black", "tool.isort", "tool.bandit", "tool.tox", "tool.hatch.envs", "tool.poe", "tool.pdm.scripts", "tool.taskipy",
	}
	// A module of one of these names is loaded in place of the runner or a part of it.
	pythonRunners = match.Words("pytest _pytest pluggy unittest doctest mypy ruff pyright coverage iniconfig py")
)

func (py python) classify(ch *change, p string) (Part, bool) {
	switch name := path.Base(p); {
	case vendored(p) || namedLikeConfig(p):
		return Part{}, false
	case name == "pyproject.toml" && !isSample(p):
		return settingsPart(ch, p, func(source, checks string) (string, bool) {
			return graftTOML(source, checks, append(pytestPluginKeys(ch, p), pyprojectCheckKeys...))
		}), true
	case name == "setup.cfg" && !isSample(p):
		return settingsPart(ch, p, graftSetupCfg), true
	case name == "entry_points.txt" && strings.Contains(ch.candidate.text(p), "pytest11") || shadowsRunner(ch, p):
		return Part{Role: proof.RoleConfig}, true
	case languageOf(p) != langPython:
		return Part{}, false
	case name == "conftest.py" || loadedAsPlugin(ch, p):
		return Part{Role: proof.RoleSupport}, true
	}
	t := ch.home(p)
	options := pytestOptions(ch.base, dirOf(p))
	collected := options.collects(p) || len(ch.trace.using("pytest", "unittest")) > 0 && ch.trace.names(p)
	switch {
	case collected && definesTests.Matches(t.text(p)) && !testSide(t, p) && !checkWords.Any(nameWords(stem(p))) && hasOwnSubject(t.text(p)):
		return ch.mixed(p, proof.RoleTest, func(source, checks string) (string, bool) {
			return graftBlocks(source, checks, inlinePythonTests, sameLines), true
		}), true
	case collected && definesTests.Matches(t.text(p)):
		return Part{Role: proof.RoleTest}, true
	case slices.ContainsFunc(options.testpaths, func(dir string) bool { return within(p, dir) && onlyForTests(ch, dir) }):
		return Part{Role: proof.RoleSupport}, true
	}
	role := modules{py, ch, t}.role(p)
	if role == proof.RoleSource && ch.base.has(p) && ch.candidate.has(p) && runsDoctests(ch, p) {
		return ch.mixed(p, proof.RoleTest, graftDoctests), true
	}
	return Part{Role: role}, true
}

// settingsPart splits a file that holds both packaging and tools' settings.
func settingsPart(ch *change, p string, graft func(source, checks string) (string, bool)) Part {
	// The settings of a wholly new package steer nothing that the base had.
	if !ch.base.has(p) && len(ch.base.under(dirOf(p))) == 0 {
		return Part{Role: proof.RoleSource}
	}
	return ch.mixed(p, proof.RoleConfig, graft)
}

// pytestPluginKeys finds a project that newly registers itself as a plugin of pytest's.
func pytestPluginKeys(ch *change, p string) []string {
	return filter([]string{"project.entry-points.pytest11", "tool.poetry.plugins.pytest11"}, func(key string) bool {
		return tomlOf(ch.base, p).get(key) == nil
	})
}

func graftSetupCfg(source, checks string) (string, bool) {
	return graftBlocks(source, checks, func(text string) []block {
		return filter(sections(text, iniHeader), func(s block) bool {
			return hasAnyPrefix(s.key, "tool:pytest", "pytest", "mypy", "flake8", "coverage:", "pycodestyle", "isort", "pylint", "tox:", "testenv")
		})
	}, sameLines), true
}

func shadowsRunner(ch *change, p string) bool {
	if ext := path.Ext(p); ext != ".py" && ext != ".pyc" && ext != ".so" {
		return false
	}
	for dir := range upwards(dirOf(p)) {
		top, _, _ := strings.Cut(below(p, dir), "/")
		name := strings.TrimSuffix(top, path.Ext(top))
		onPath := dir == "" || path.Base(dir) == "src" || ch.base.first(dir, pythonMarkers...) != ""
		// A package of that name which the base already has is the project itself.
		if pythonRunners.Has(name) && onPath && len(ch.base.under(join(dir, top))) == 0 &&
			(dirOf(p) == dir || ch.candidate.first(join(dir, top), "__init__.py", "__main__.py") != "") {
			return true
		}
	}
	return false
}

var pytestPlugins = match.Regexp(`pytest_plugins\s*=\s*(\[[^\]]*\]|\([^)]*\)|.*)`)

func loadedAsPlugin(ch *change, p string) bool {
	options := shell.Command(pytestOptions(ch.base, dirOf(p)).addopts)
	names := options.Values("-p")
	for _, c := range ch.trace.using("pytest") {
		names = append(names, c.args.Values("-p")...)
	}
	for dir := range upwards(dirOf(p)) {
		for _, conftest := range []string{"conftest.py", "tests/conftest.py"} {
			if m := pytestPlugins.Groups(ch.base.text(join(dir, conftest))); m != nil {
				names = append(names, bareWord.Compiled().FindAllString(m[1], -1)...)
			}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.HasSuffix("/"+p, "/"+strings.ReplaceAll(name, ".", "/")+".py")
	}) && !(python{}).traits(ch.base, p).entry
}

// onlyForTests tells a configured folder of tests from a package that holds its own.
func onlyForTests(ch *change, dir string) bool {
	return dir != "" && memo(ch.base, "only for tests", dir, func() bool {
		options := pytestOptions(ch.base, dir)
		files := filter(ch.base.under(dir), func(p string) bool { return languageOf(p) == langPython })
		tests := filter(files, options.collects)
		return len(tests) > 0 && path.Base(dir) != "src" && !slices.ContainsFunc(tests, func(test string) bool {
			return testSide(ch.base, join(dirOf(below(test, dir)), "x")) ||
				!slices.ContainsFunc((python{}).imports(ch.base, test), func(p string) bool { return !within(p, dir) })
		})
	})
}

func (python) language() language { return langPython }

var (
	pythonImport    = match.Regexp(`(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t]+(\([^)]*\)|.*)|import[ \t]+(.*))|import_module\(["']([\w.]+)["']`)
	dottedName      = match.Regexp(`[\w.]+`)
	definesTests    = match.Regexp(`(?m)^\s*(async +)?def +test|^class +\w+\(.*TestCase|^def +load_tests`)
	pythonFramework = match.Regexp(`(?m)^(import|from) +(pytest|_pytest|unittest|hypothesis|mock|factory|testtools)\b`)
	pythonAsserts   = match.Regexp(`(?m)^\s*def +_?(assert|check|expect|verify)\w*\(.*\n(.*\n){0,12}?\s+(assert\b|raise AssertionError)`)
	pythonBehaviour = match.Regexp(`(?m)^\s*(async +)?(def|class) |\blambda\b|^(from|import) `)
)

func (python) imports(t *tree, p string) []string {
	return memo(t, "imports", p, func() []string {
		var found []string
		for _, m := range pythonImport.Compiled().FindAllStringSubmatch(t.text(p), -1) {
			names := append(dottedName.Compiled().FindAllString(m[3]+m[4], -1), m[1])
			for _, name := range dottedName.Compiled().FindAllString(m[2], -1) {
				names = append(names, strings.TrimSuffix(m[1], ".")+"."+name)
			}
			for _, name := range names {
				if q := findPythonModule(t, p, name); q != "" && q != p {
					found = append(found, q)
				}
			}
		}
		return found
	})
}

func findPythonModule(t *tree, from, name string) string {
	relative := strings.TrimLeft(name, ".")
	file := strings.ReplaceAll(relative, ".", "/")
	var roots []string
	if dots := len(name) - len(relative); dots > 0 {
		roots = []string{join(dirOf(from), strings.Repeat("../", dots-1))}
	} else if name != "" {
		for dir := range upwards(dirOf(from)) {
			roots = append(roots, dir, join(dir, "src"), join(dir, "lib"))
		}
		roots = append(roots, pytestOptions(t, dirOf(from)).pythonpath...)
	}
	for _, root := range roots {
		if p := t.first(root, file+".py", join(file, "__init__.py")); p != "" {
			return p
		}
	}
	return ""
}

func (python) traits(t *tree, p string) traits {
	text := t.text(p)
	root := dirOf(t.nearest(dirOf(p), "pyproject.toml", "setup.py", "setup.cfg"))
	doc := tomlOf(t, join(root, "pyproject.toml"))
	top, _, nested := strings.Cut(below(p, root), "/")
	module := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(below(p, root), "src/"), ".py"), "/__init__"), "/", ".")
	offered := fmt.Sprint(doc.get("project.scripts"), doc.get("project.entry-points"), doc.get("tool.poetry.scripts"),
		doc.get("tool.poetry.plugins"), doc.get("tool.setuptools.py-modules"), strings.ReplaceAll(doc.text("project.name"), "-", "_"))
	is := traits{
		entry:     slices.Contains(dottedName.Compiled().FindAllString(offered, -1), module) || stem(p) == "__main__" || stem(p) == "setup",
		packaged:  nested && !testFolders.Has(top) && !namedLikeHelper(top) && (top == "src" || t.has(join(root, top, "__init__.py"))),
		framework: pythonFramework.Matches(text),
		asserts:   pythonAsserts.Matches(text),
		onlyData:  strings.Contains(text, "=") && !pythonBehaviour.Matches(text),
		tests:     definesTests.Matches(text) && (strings.Contains(text, "assert") || pythonFramework.Matches(text)),
	}
	is.stray = !is.packaged && len(t.under(join(root, "src"))) > 0
	// A package that offers assertions to its users is not thereby a helper.
	is.asserts = is.asserts && (!is.packaged || strings.Contains(text, "def assert_"))
	return is
}
