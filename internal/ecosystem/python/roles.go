package python

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

var (
	pyprojectCheckKeys = []string{
		"tool.pytest", "tool.coverage", "tool.mypy", "tool.pyright", "tool.basedpyright", "tool.ty", "tool.pyrefly",
		"tool.ruff", "tool.pylint", "tool.flake8", "tool.black", "tool.isort", "tool.bandit", "tool.tox", "tool.hatch.envs", "tool.poe", "tool.pdm.scripts", "tool.taskipy",
	}
	// A module of one of these names is loaded in place of the runner or a part of it.
	pythonRunners = match.Words("pytest _pytest pluggy unittest doctest django mypy ruff pyright coverage iniconfig py")
)

func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	switch name := path.Base(p); {
	case ch.Base.Vendored(p) || ch.Base.NamedLikeConfig(p):
		return ecosystem.Part{}, false
	case name == "pyproject.toml" && !ch.Base.IsSample(p):
		return ch.SplitSettings(p, func(source, checks string) (string, bool) {
			return formats.GraftTOML(source, checks, append(pytestPluginKeys(ch, p), pyprojectCheckKeys...))
		}), true
	case name == "setup.cfg" && !ch.Base.IsSample(p):
		return ch.SplitSettings(p, graftSetupCfg), true
	case name == "entry_points.txt" && strings.Contains(ch.Candidate.Text(p), "pytest11") || shadowsRunner(ch, p):
		return ecosystem.Part{Role: proof.RoleConfig}, true
	case !isPython(p):
		return ecosystem.Part{}, false
	case name == "conftest.py" || loadedAsPlugin(ch, p):
		return ecosystem.Part{Role: proof.RoleSupport}, true
	}
	if part, ok := classifyDjango(ch, p); ok {
		return part, true
	}
	t := ch.Deciding(p)
	options := pytestOptions(ch.Base, slash.Dir(p))
	collected := options.collects(p) || len(ch.Trace.Using("pytest unittest")) > 0 && ch.Trace.Names(p)
	switch {
	case collected && definesTests.Matches(t.Text(p)) && !t.TestSide(p) && !ecosystem.CheckWords.Any(match.NameWords(slash.Stem(p))) && hasOwnSubject(t.Text(p)):
		return ch.Split(p, proof.RoleTest, func(source, checks string) (string, bool) {
			return formats.GraftBlocks(source, checks, inlinePythonTests, formats.SameLines), true
		}), true
	case collected && definesTests.Matches(t.Text(p)):
		return ecosystem.Part{Role: proof.RoleTest}, true
	case slices.ContainsFunc(options.testpaths, func(dir string) bool { return slash.Within(p, dir) && onlyForTests(ch, dir) }):
		return ecosystem.Part{Role: proof.RoleSupport}, true
	}
	role := ch.Rules.ModuleRole(p)
	if role == proof.RoleSource && ch.Base.Has(p) && ch.Candidate.Has(p) && runsDoctests(ch, p) {
		return ch.Split(p, proof.RoleTest, graftDoctests), true
	}
	return ecosystem.Part{Role: role}, true
}

// pytestPluginKeys finds a project that newly registers itself as a plugin of pytest's.
func pytestPluginKeys(ch *ecosystem.Change, p string) []string {
	return match.Filter([]string{"project.entry-points.pytest11", "tool.poetry.plugins.pytest11"}, func(key string) bool {
		return ch.Base.TOML(p).Get(key) == nil
	})
}

func graftSetupCfg(source, checks string) (string, bool) {
	return formats.GraftBlocks(source, checks, func(text string) []formats.Block {
		return match.Filter(formats.Sections(text, formats.INIHeader), func(s formats.Block) bool {
			return match.HasAnyPrefix(s.Key, "tool:pytest", "pytest", "mypy", "flake8", "coverage:", "pycodestyle", "isort", "pylint", "tox:", "testenv")
		})
	}, formats.SameLines), true
}

func shadowsRunner(ch *ecosystem.Change, p string) bool {
	if ext := path.Ext(p); ext != ".py" && ext != ".pyc" && ext != ".so" {
		return false
	}
	for dir := range slash.Upwards(slash.Dir(p)) {
		top, _, _ := strings.Cut(slash.Below(p, dir), "/")
		name := strings.TrimSuffix(top, path.Ext(top))
		onPath := dir == "" || path.Base(dir) == "src" || ch.Base.First(dir, pythonMarkers.List()...) != ""
		// A package of that name which the base already has is the project itself.
		if pythonRunners.Has(name) && onPath && len(ch.Base.Under(slash.Join(dir, top))) == 0 &&
			(slash.Dir(p) == dir || ch.Candidate.First(slash.Join(dir, top), "__init__.py", "__main__.py") != "") {
			return true
		}
	}
	return false
}

var pytestPlugins = match.Regexp(`pytest_plugins\s*=\s*(\[[^\]]*\]|\([^)]*\)|.*)`)

func loadedAsPlugin(ch *ecosystem.Change, p string) bool {
	options := shell.Command(pytestOptions(ch.Base, slash.Dir(p)).addopts)
	names := options.Values("-p")
	for _, c := range ch.Trace.Using("pytest") {
		names = append(names, c.Args.Values("-p")...)
	}
	for dir := range slash.Upwards(slash.Dir(p)) {
		for _, conftest := range []string{"conftest.py", "tests/conftest.py"} {
			if m := pytestPlugins.Groups(ch.Base.Text(slash.Join(dir, conftest))); m != nil {
				names = append(names, ecosystem.BareWord.Compiled().FindAllString(m[1], -1)...)
			}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.HasSuffix("/"+p, "/"+strings.ReplaceAll(name, ".", "/")+".py")
	}) && !traits(ch.Base, p).Entry
}

// onlyForTests tells a configured folder of tests from a package that holds its own.
func onlyForTests(ch *ecosystem.Change, dir string) bool {
	return dir != "" && ecosystem.Memo(ch.Base, "only for tests", dir, func() bool {
		options := pytestOptions(ch.Base, dir)
		files := match.Filter(ch.Base.Under(dir), isPython)
		tests := match.Filter(files, options.collects)
		return len(tests) > 0 && path.Base(dir) != "src" && !slices.ContainsFunc(tests, func(test string) bool {
			return ch.Base.TestSide(slash.Join(slash.Dir(slash.Below(test, dir)), "x")) ||
				!slices.ContainsFunc(ch.Base.Imports(test), func(p string) bool { return !slash.Within(p, dir) })
		})
	})
}
