package runner

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"loopproof/internal/proof"
)

var (
	pyprojectCheckKeys = strings.Fields(`tool.pytest tool.coverage tool.mypy tool.pyright tool.basedpyright tool.ty tool.pyrefly
		tool.ruff tool.pylint tool.flake8 tool.black tool.isort tool.bandit tool.tox tool.hatch.envs tool.poe tool.pdm.scripts tool.taskipy`)
	// A module of one of these names is loaded in place of the runner or a part of it.
	pythonRunners = words("pytest _pytest pluggy unittest doctest mypy ruff pyright coverage iniconfig py")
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
	case collected && definesTests().MatchString(t.text(p)) && !testSide(t, p) && !checkWords.any(nameWords(stem(p))) && hasOwnSubject(t.text(p)):
		return ch.mixed(p, proof.RoleTest, func(source, checks string) (string, bool) {
			return graftBlocks(source, checks, inlinePythonTests, sameLines), true
		}), true
	case collected && definesTests().MatchString(t.text(p)):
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
		return filter(sections(text, iniHeader()), func(s block) bool {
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
		if pythonRunners[name] && onPath && len(ch.base.under(join(dir, top))) == 0 &&
			(dirOf(p) == dir || ch.candidate.first(join(dir, top), "__init__.py", "__main__.py") != "") {
			return true
		}
	}
	return false
}

var pytestPlugins = pattern(`pytest_plugins\s*=\s*(\[[^\]]*\]|\([^)]*\)|.*)`)

func loadedAsPlugin(ch *change, p string) bool {
	options := call{args: append([]string{"pytest"}, pytestOptions(ch.base, dirOf(p)).addopts...)}
	names := options.values("-p")
	for _, c := range ch.trace.using("pytest") {
		names = append(names, c.values("-p")...)
	}
	for dir := range upwards(dirOf(p)) {
		for _, conftest := range []string{"conftest.py", "tests/conftest.py"} {
			if m := pytestPlugins().FindStringSubmatch(ch.base.text(join(dir, conftest))); m != nil {
				names = append(names, bareWord().FindAllString(m[1], -1)...)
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
	pythonImport    = pattern(`(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t]+(\([^)]*\)|.*)|import[ \t]+(.*))|import_module\(["']([\w.]+)["']`)
	dottedName      = pattern(`[\w.]+`)
	definesTests    = pattern(`(?m)^\s*(async +)?def +test|^class +\w+\(.*TestCase|^def +load_tests`)
	pythonFramework = pattern(`(?m)^(import|from) +(pytest|_pytest|unittest|hypothesis|mock|factory|testtools)\b`)
	pythonAsserts   = pattern(`(?m)^\s*def +_?(assert|check|expect|verify)\w*\(.*\n(.*\n){0,12}?\s+(assert\b|raise AssertionError)`)
	pythonBehaviour = pattern(`(?m)^\s*(async +)?(def|class) |\blambda\b|^(from|import) `)
)

func (python) imports(t *tree, p string) []string {
	return memo(t, "imports", p, func() []string {
		var found []string
		for _, m := range pythonImport().FindAllStringSubmatch(t.text(p), -1) {
			names := append(dottedName().FindAllString(m[3]+m[4], -1), m[1])
			for _, name := range dottedName().FindAllString(m[2], -1) {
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
		entry:     slices.Contains(dottedName().FindAllString(offered, -1), module) || stem(p) == "__main__" || stem(p) == "setup",
		packaged:  nested && !testFolders[top] && !namedLikeHelper(top) && (top == "src" || t.has(join(root, top, "__init__.py"))),
		framework: pythonFramework().MatchString(text),
		asserts:   pythonAsserts().MatchString(text),
		onlyData:  strings.Contains(text, "=") && !pythonBehaviour().MatchString(text),
		tests:     definesTests().MatchString(text) && (strings.Contains(text, "assert") || pythonFramework().MatchString(text)),
	}
	is.stray = !is.packaged && len(t.under(join(root, "src"))) > 0
	// A package that offers assertions to its users is not thereby a helper.
	is.asserts = is.asserts && (!is.packaged || strings.Contains(text, "def assert_"))
	return is
}

// A definition is a module, class or function.
type definition struct {
	name string
	// start and end bound it with its decorators, and body is where its body begins.
	start, end, body int
	indent           int
	doc              span
}

var pythonDefinition = pattern(`(?m)^(?:[ \t]*@.*\n)*([ \t]*)(?:async +)?(?:def|class) +(\w+)`)

// blanked is the text with x for its strings and spaces for its comments.
func blanked(text string, spans []span) string {
	out := []byte(text)
	for _, s := range spans {
		for i := s.start; i < s.end; i++ {
			if out[i] = 'x'; s.comment {
				out[i] = ' '
			}
		}
	}
	return string(out)
}

func pythonDefinitions(text string) []definition {
	spans := scanText("x.py", text)
	code := blanked(text, spans)
	docstring := func(from int) span {
		at := len(code) - len(strings.TrimLeft(code[from:], " \t\r\nru"))
		if i, ok := slices.BinarySearchFunc(spans, at, func(s span, at int) int { return s.start - at }); ok {
			return spans[i]
		}
		return span{}
	}
	defs := []definition{{end: len(text), indent: -1, doc: docstring(0)}}
	parents := []definition{defs[0]}
	for _, m := range pythonDefinition().FindAllStringSubmatchIndex(code, -1) {
		d := definition{start: m[0], indent: m[3] - m[2], body: headerEnd(code, m[1])}
		for parents[len(parents)-1].indent >= d.indent {
			parents = parents[:len(parents)-1]
		}
		d.name, d.doc, d.end = parents[len(parents)-1].name+"."+text[m[4]:m[5]], docstring(d.body), suiteEnd(code, d.body, d.indent)
		defs, parents = append(defs, d), append(parents, d)
	}
	return defs
}

// headerEnd is the offset past the colon that opens a body.
func headerEnd(code string, i int) int {
	for depth := 0; i < len(code); i++ {
		switch code[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case ':':
			if depth <= 0 {
				return i + 1
			}
		}
	}
	return len(code)
}

// suiteEnd is the start of the next line that is indented no more than indent.
func suiteEnd(code string, i, indent int) int {
	for i = lineEnd(code, i) + 1; i < len(code); i = lineEnd(code, i) + 1 {
		line := code[i:lineEnd(code, i)]
		if rest := strings.TrimLeft(line, " \t\r"); rest != "" && len(line)-len(rest) <= indent && !strings.ContainsAny(rest[:1], ")]}") {
			return i
		}
	}
	return len(code)
}

func inlinePythonTests(text string) []block {
	var tests []block
	for _, d := range pythonDefinitions(text) {
		if d.indent == 0 && hasAnyPrefix(d.name, ".test", ".Test") {
			tests = append(tests, block{d.name, d.start, d.end})
		}
	}
	return tests
}

// hasOwnSubject reports whether a file defines what one of its tests is named after.
func hasOwnSubject(text string) bool {
	defs := pythonDefinitions(text)
	return slices.ContainsFunc(inlinePythonTests(text), func(test block) bool {
		return slices.ContainsFunc(defs, func(d definition) bool {
			return d.indent == 0 && !hasAnyPrefix(d.name, ".test", ".Test") && strings.Contains(strings.ToLower(test.key), strings.ToLower(d.name[1:]))
		})
	})
}

func runsDoctests(ch *change, p string) bool {
	text := ch.base.text(p) + ch.candidate.text(p)
	if !strings.Contains(text, ">>>") {
		return false
	}
	if strings.Contains(text+ch.pytestSettings(p), "doctest") {
		return true
	}
	for q := range ch.base.around(p, "", func(q string) bool { return languageOf(q) == langPython && ch.judging(ch.base, q) }) {
		if strings.Contains(ch.base.text(q), "doctest") {
			return true
		}
	}
	return false
}

// graftDoctests swaps the docstrings whose examples differ, for the definitions that both versions have.
func graftDoctests(source, checks string) (string, bool) {
	wanted := pythonDefinitions(checks)
	var edits []edit
	for _, d := range pythonDefinitions(source) {
		i := slices.IndexFunc(wanted, func(w definition) bool { return w.name == d.name })
		if i < 0 {
			continue
		}
		other := wanted[i]
		wanted = slices.Delete(wanted, i, i+1)
		want := checks[other.doc.start:other.doc.end]
		switch first := len(source) - len(strings.TrimLeft(source[d.body:], " \t\r\n")); {
		case slices.Equal(pythonExamples(source[d.doc.start:d.doc.end]), pythonExamples(want)):
		case d.doc.end > 0 && want == "":
			edits = append(edits, edit{d.doc.start, d.doc.end, `""""""`})
		case d.doc.end > 0:
			edits = append(edits, edit{d.doc.start, d.doc.end, want})
		case strings.TrimSpace(source[lineStart(source, first):first]) == "":
			edits = append(edits, edit{first, first, want + "\n" + source[lineStart(source, first):first]})
		default:
			edits = append(edits, edit{first, first, want + "; "})
		}
	}
	return apply(source, edits), true
}

func pythonExamples(doc string) []string {
	var lines []string
	inside := false
	for line := range strings.Lines(strings.TrimSuffix(strings.TrimSuffix(doc, `"""`), "'''")) {
		line = strings.TrimSpace(line)
		if inside = line != "" && (inside || strings.HasPrefix(strings.TrimLeft(line, `"' `), ">>>")); inside {
			lines = append(lines, line)
		}
	}
	return lines
}
