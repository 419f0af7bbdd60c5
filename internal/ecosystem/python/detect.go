package python

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// pythonMarkers make their folder a project with its own checks.
const pythonMarkers = manifests + " pytest.ini .pytest.ini pytest.toml tox.ini requirements.txt"

// A pythonProject is a folder with its own Python checks.
type pythonProject struct {
	tree *ecosystem.Tree
	dir  string
	doc  formats.Table
	// launcher runs the environment's programs, as "uv run " or ".venv/bin/" does.
	launcher, why string
	// venv is the environment's real folder, when we know it.
	venv string
}

// pythonFolders lists the folders that may be projects, outer ones first.
func pythonFolders(t *ecosystem.Tree) []string {
	dirs := []string{""}
	for _, name := range pythonMarkers.List() {
		for _, p := range t.Own(name) {
			if folder := path.Base(slash.Dir(p)); !t.Layout().TestFolders.Has(folder) && !ecosystem.DocFolders.Has(folder) {
				dirs = append(dirs, slash.Dir(p))
			}
		}
	}
	// A site's folder is a project, unless pytest is set up to run it from above.
	for _, p := range t.Own(manage) {
		dir := slash.Dir(p)
		if strings.Contains(t.Text(p), "django") && pytestOptions(t, dir).file == "" && t.Nearest(dir, "conftest.py") == "" && !t.TestSide(p) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func detect(t *ecosystem.Tree, project string) ([]proof.Check, error) {
	dirs := pythonFolders(t)
	var checks []proof.Check
	for _, dir := range dirs {
		doc, err := t.ReadTOML(slash.Join(dir, "pyproject.toml"))
		if err != nil {
			return nil, err
		}
		py := pythonProject{tree: t, dir: dir, doc: doc}
		py.findEnvironment(project)
		checks = append(checks, py.checks(match.Filter(dirs, func(d string) bool { return d != dir && slash.Within(d, dir) }))...)
	}
	return checks, nil
}

func (py *pythonProject) findEnvironment(project string) {
	for dir := range slash.Upwards(py.dir) {
		for _, name := range []string{".venv", "venv", "env"} {
			venv := filepath.Join(project, filepath.FromSlash(dir), name)
			if project != "" && py.venv == "" && disk.Exists(filepath.Join(venv, "pyvenv.cfg")) {
				up, scripts := strings.Repeat("../", strings.Count("/"+slash.Below(py.dir, dir), "/")), "/bin/"
				if dir == py.dir {
					up = ""
				}
				if disk.Exists(filepath.Join(venv, "Scripts")) {
					scripts = "/Scripts/"
				}
				py.venv, py.launcher, py.why = venv, up+name+scripts, slash.Join(dir, name)+" is its environment"
			}
		}
	}
	switch lock := py.tree.Nearest(py.dir, lockfiles.List()...); {
	case path.Base(lock) == "uv.lock":
		py.launcher, py.why = "uv run --frozen ", lock+" selects uv"
	case lock != "":
		py.launcher, py.why = "poetry run ", lock+" selects Poetry"
	}
}

// has reports whether the project's environment holds a program, as far as we can see.
func (py *pythonProject) has(program string) bool {
	if strings.HasSuffix(py.launcher, " ") {
		return strings.Contains(py.tree.Text(py.tree.Nearest(py.dir, lockfiles.List()...)), `name = "`+program+`"`)
	}
	return py.venv != "" && (disk.Exists(filepath.Join(py.venv, "bin", program)) || disk.Exists(filepath.Join(py.venv, "Scripts", program+".exe")) ||
		runsAsModule(program) && inheritsModule(py.venv, program))
}

func runsAsModule(program string) bool { return program == "pytest" || program == "mypy" }

// inheritsModule reports whether an environment sees its interpreter's own
// packages, and the module is among them.
func inheritsModule(venv, module string) bool {
	text, _ := os.ReadFile(filepath.Join(venv, "pyvenv.cfg")) // Without it, nothing is inherited.
	settings := formats.INIValues(string(text))
	if strings.TrimSpace(settings.Text("include-system-site-packages")) != "true" {
		return false
	}
	prefix := os.DirFS(filepath.Dir(strings.TrimSpace(settings.Text("home"))))
	found, _ := doublestar.Glob(prefix, "{lib,local/lib}/python3*/{site,dist}-packages/"+module) // The pattern is well formed.
	return len(found) > 0
}

// command runs a program from the environment if it is there, else from PATH.
func (py *pythonProject) command(program string) string {
	switch {
	case !py.has(program):
		return program
	case strings.HasPrefix(py.launcher, "uv ") && py.onlyInExtra(program) != "":
		return py.launcher + "--extra " + py.onlyInExtra(program) + " " + program
	case strings.HasSuffix(py.launcher, "/") && runsAsModule(program):
		return py.launcher + "python -m " + program
	}
	return py.launcher + program
}

// onlyInExtra names the extra that provides a program which uv would not install by default.
func (py *pythonProject) onlyInExtra(program string) string {
	if match.Mentions(fmt.Sprint(py.doc.Get("dependency-groups.dev"), py.doc.Get("project.dependencies"), py.doc.Get("tool.uv.dev-dependencies")), program) {
		return ""
	}
	extras := py.doc.Table("project.optional-dependencies")
	for _, name := range extras.Keys() {
		if match.Mentions(fmt.Sprint(extras[name]), program) {
			return name
		}
	}
	return ""
}

// configured names the file that configures a tool, if any does.
func (py *pythonProject) configured(name string, files ...string) string {
	if p := py.tree.First(py.dir, files...); p != "" {
		return p
	}
	if py.doc.Get("tool."+name) != nil {
		return slash.Join(py.dir, "pyproject.toml")
	}
	for _, file := range []string{"setup.cfg", "tox.ini"} {
		if p := slash.Join(py.dir, file); match.ContainsAny(py.tree.Text(p), "["+name+"]", "[tool:"+name+"]") {
			return p
		}
	}
	return ""
}

// checks lists the project's checks. nested are the projects below it, which have their own.
func (py *pythonProject) checks(nested []string) []proof.Check {
	var checks []proof.Check
	add := func(name string, kind proof.Kind, command, why string) {
		if py.why != "" && strings.Contains(command, py.launcher) {
			why += "; " + py.why
		}
		checks = append(checks, proof.Check{Name: name, Kind: kind, Command: command, Dir: py.dir, Why: why})
	}
	if tests := py.testFiles(nested); len(tests) > 0 {
		name, command := py.testCommand(tests, nested)
		add(name, proof.KindTest, command, tests[0]+" holds tests")
	}
	if config := py.configured("mypy", "mypy.ini", ".mypy.ini"); config != "" {
		add("mypy", proof.KindTypecheck, py.command("mypy")+py.mypyTargets(config), config+" configures mypy")
	} else if config := py.configured("pyright", "pyrightconfig.json"); config != "" {
		add("pyright", proof.KindTypecheck, py.command("pyright"), config+" configures pyright")
	}
	if config := py.configured("ruff", "ruff.toml", ".ruff.toml"); config != "" {
		add("ruff", proof.KindLint, py.command("ruff")+" check --no-fix .", config+" configures ruff")
	}
	return checks
}

var mypyFiles = match.Regexp(`(?m)^(files|packages|modules)\s*=`)

func (py *pythonProject) mypyTargets(config string) string {
	mypy := py.doc.Table("tool.mypy")
	switch {
	case mypy["files"] != nil || mypy["packages"] != nil || mypy["modules"] != nil,
		path.Ext(config) != ".toml" && mypyFiles.Matches(formats.INISection(py.tree.Text(config), "mypy")):
		return ""
	case py.srcLayout():
		return " src"
	}
	return " ."
}

func (py *pythonProject) srcLayout() bool {
	return !py.tree.Has(slash.Join(py.dir, "src/__init__.py")) &&
		slices.ContainsFunc(py.tree.Under(slash.Join(py.dir, "src")), isPython)
}

func (py *pythonProject) testFiles(nested []string) []string {
	const enough = 20
	var tests []string
	options := pytestOptions(py.tree, py.dir)
	for _, p := range py.tree.Under(py.dir) {
		if !isPython(p) || !py.tree.NamedLikeTest(p) && !options.collects(p) || slash.InFolder(slash.Below(p, py.dir), py.tree.Layout().SampleFolders) ||
			strings.Contains("/"+p, "/.") || slices.ContainsFunc(nested, func(dir string) bool { return slash.Within(p, dir) }) {
			continue
		}
		if definesTests.Matches(py.tree.Text(p)) {
			if tests = append(tests, p); len(tests) == enough {
				break
			}
		}
	}
	return tests
}

func (py *pythonProject) testCommand(tests, nested []string) (name, command string) {
	options := pytestOptions(py.tree, py.dir)
	// Django's own runner serves unless something asks for pytest, which needs settings to run its tests.
	django := py.tree.Has(slash.Join(py.dir, manage))
	unittest := options.file == "" && (django || !py.has("pytest")) && !slices.ContainsFunc(tests, func(p string) bool {
		text := py.tree.Text(p)
		return !django && !strings.Contains(text, "TestCase") || match.ContainsAny(text, "import pytest", "from pytest", "\ndef test") ||
			py.tree.Nearest(slash.Dir(p), "conftest.py") != ""
	})
	interpreter, roots := "python3", py.importRoots(options, tests)
	// Python's installer for Windows provides no python3.
	if py.launcher != "" || runtime.GOOS == "windows" {
		interpreter = py.launcher + "python"
	}
	switch {
	case unittest && django:
		return "django", interpreter + " manage.py test"
	case unittest && py.launcher != "":
		// python -m sees to the root itself. The reader of results comes by way of $PYTHONPATH.
		if roots = slices.DeleteFunc(roots, func(root string) bool { return root == "." }); len(roots) > 0 {
			roots = append(roots, "$PYTHONPATH")
		}
		return "unittest", withImportPath(roots, interpreter+" -m unittest discover"+py.discovery(tests))
	}
	switch command = py.command("pytest"); {
	case slices.Equal(roots, []string{"."}) && strings.Contains(command, " -m "):
		roots = nil // python -m sees to it.
	case len(roots) > 0 && py.has("pytest"):
		roots = append(roots, "$PYTHONPATH") // The reader of results has no other way into an environment.
	}
	command = withImportPath(roots, command)
	if len(options.testpaths) == 0 {
		for _, dir := range nested {
			command += " --ignore=" + shell.Quote(slash.Below(dir, py.dir))
		}
	}
	// pytest does not collect test.py or tests.py unless it is given them.
	if !slices.ContainsFunc(tests, options.collects) {
		for _, p := range tests {
			command += " " + shell.Quote(slash.Below(p, py.dir))
		}
	}
	return "pytest", command
}

func (py *pythonProject) discovery(tests []string) string {
	start := slash.Dir(tests[0])
	for slices.ContainsFunc(tests, func(p string) bool { return !slash.Within(p, start) }) {
		start = slash.Dir(start)
	}
	args := ""
	if start != py.dir && !py.tree.Has(slash.Join(start, "__init__.py")) {
		args = " -s " + shell.Quote(slash.Below(start, py.dir))
	}
	if slices.ContainsFunc(tests, func(p string) bool { return !strings.HasPrefix(path.Base(p), "test") }) {
		args += " -p '*test*.py'"
	}
	return args
}

func withImportPath(roots []string, command string) string {
	if len(roots) == 0 {
		return command
	}
	return "PYTHONPATH=" + strings.Join(roots, ":") + " " + command
}

// importRoots put the project's own code ahead of any installed copy of it,
// unless its configuration or its package manager sees to that.
func (py *pythonProject) importRoots(options pytestConfig, tests []string) []string {
	installed := strings.HasPrefix(py.launcher, "uv ") && (py.doc["build-system"] != nil || py.doc.Get("tool.uv.package") == true)
	switch {
	case len(options.pythonpath) > 0 || installed:
		return nil
	case !py.srcLayout():
		return []string{"."}
	case slices.ContainsFunc(tests, func(p string) bool { return importsFromRoot.Matches(py.tree.Text(p)) }):
		return []string{"src", "."}
	}
	return []string{"src"}
}

var importsFromRoot = match.Regexp(`(?m)^\s*(from|import) (src|tests?)\b`)
