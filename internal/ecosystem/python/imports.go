package python

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

var (
	importStatement = match.Regexp(`^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t]+(\([^)]*\)|.*)|import[ \t]+(.*))`)
	importCall      = match.Regexp(`import_module\(["']([\w.]+)["']`)
	dottedName      = match.Regexp(`[\w.]+`)
	definesTests    = match.Regexp(`(?m)^\s*(async +)?def +test|^class +\w+\(.*TestCase|^def +load_tests`)
	pythonFramework = match.Regexp(`(?m)^(import|from) +(pytest|_pytest|unittest|hypothesis|mock|factory|testtools)\b`)
	pythonAsserts   = match.Regexp(`(?m)^\s*def +_?(assert|check|expect|verify)\w*\(.*\n(.*\n){0,12}?\s+(assert\b|raise AssertionError)`)
	pythonBehaviour = match.Regexp(`(?m)^\s*(async +)?(def|class) |\blambda\b|^(from|import) `)
	// valueImport matches the imports that a table of values may need.
	valueImport = match.Regexp(`(?m)^(?:from|import) +(?:__future__|typing|decimal|fractions|datetime|math)\b`)
)

func imports(t *ecosystem.Tree, p string) []string {
	var found []string
	for _, name := range importedNames(t.Text(p)) {
		if q := findPythonModule(t, p, name); q != "" && q != p {
			found = append(found, q)
		}
	}
	return found
}

// importedNames lists the dotted names that a module may import. It tries the pattern only
// where a line could begin an import, which is much quicker than a search of the whole text.
func importedNames(text string) (names []string) {
	rest := text
	for line := range strings.Lines(text) {
		if strings.Contains(line, "import") {
			if m := importStatement.Compiled().FindStringSubmatch(rest); m != nil {
				names = append(append(names, dottedName.Compiled().FindAllString(m[3], -1)...), m[1])
				for _, name := range dottedName.Compiled().FindAllString(m[2], -1) {
					names = append(names, strings.TrimSuffix(m[1], ".")+"."+name)
				}
			}
		}
		rest = rest[len(line):]
	}
	for _, m := range importCall.Compiled().FindAllStringSubmatch(text, -1) {
		names = append(names, m[1])
	}
	return names
}

func findPythonModule(t *ecosystem.Tree, from, name string) string {
	relative := strings.TrimLeft(name, ".")
	file := strings.ReplaceAll(relative, ".", "/")
	var roots []string
	if dots := len(name) - len(relative); dots > 0 {
		roots = []string{slash.Join(slash.Dir(from), strings.Repeat("../", dots-1))}
	} else if name != "" {
		for dir := range slash.Upwards(slash.Dir(from)) {
			roots = append(roots, dir, slash.Join(dir, "src"), slash.Join(dir, "lib"))
		}
		roots = append(roots, pytestOptions(t, slash.Dir(from)).pythonpath...)
	}
	for _, root := range roots {
		if p := t.First(root, file+".py", slash.Join(file, "__init__.py")); p != "" {
			return p
		}
	}
	return ""
}

func traits(t *ecosystem.Tree, p string) ecosystem.ModuleFacts {
	text := t.Text(p)
	root := slash.Dir(t.Nearest(slash.Dir(p), manifests.List()...))
	doc := t.TOML(slash.Join(root, "pyproject.toml"))
	top, _, nested := strings.Cut(slash.Below(p, root), "/")
	module := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(slash.Below(p, root), "src/"), ".py"), "/__init__"), "/", ".")
	offered := fmt.Sprint(doc.Get("project.scripts"), doc.Get("project.entry-points"), doc.Get("tool.poetry.scripts"),
		doc.Get("tool.poetry.plugins"), doc.Get("tool.setuptools.py-modules"), strings.ReplaceAll(doc.Text("project.name"), "-", "_"))
	is := ecosystem.ModuleFacts{
		Entry:     slices.Contains(dottedName.Compiled().FindAllString(offered, -1), module) || slash.Stem(p) == "__main__" || slash.Stem(p) == "setup",
		Packaged:  nested && !t.Layout().TestFolders.Has(top) && !ecosystem.NamedLikeHelper(top) && (top == "src" || t.Has(slash.Join(root, top, "__init__.py"))),
		Framework: pythonFramework.Matches(text),
		Asserts:   pythonAsserts.Matches(text),
		OnlyData:  strings.Contains(text, "=") && !pythonBehaviour.Matches(valueImport.Compiled().ReplaceAllString(text, "")),
		Tests:     definesTests.Matches(text) && (strings.Contains(text, "assert") || pythonFramework.Matches(text)),
	}
	is.Stray = !is.Packaged && len(t.Under(slash.Join(root, "src"))) > 0
	// A package that offers assertions to its users is not thereby a helper.
	is.Asserts = is.Asserts && (!is.Packaged || strings.Contains(text, "def assert_"))
	return is
}
