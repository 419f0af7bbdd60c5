package ecosystem

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

type python struct{}

var pythonMarkers = []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "requirements.txt"}

// A pythonProject is a folder with its own Python checks.
type pythonProject struct {
	tree *tree
	dir  string
	doc  table
	// launcher runs the environment's programs, as "uv run " or ".venv/bin/" does.
	launcher, why string
	// venv is the environment's real folder, when we know it.
	venv string
}

// pythonFolders lists the folders that may be projects, outer ones first.
func pythonFolders(t *tree) []string {
	dirs := []string{""}
	for _, name := range pythonMarkers {
		for _, p := range manifests(t, name) {
			if folder := path.Base(dirOf(p)); !testFolders.Has(folder) && !docFolders.Has(folder) {
				dirs = append(dirs, dirOf(p))
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (python) detect(t *tree, project string) ([]proof.Check, error) {
	dirs := pythonFolders(t)
	var checks []proof.Check
	for _, dir := range dirs {
		doc, err := readTOML(t, join(dir, "pyproject.toml"))
		if err != nil {
			return nil, err
		}
		py := pythonProject{tree: t, dir: dir, doc: doc}
		py.findEnvironment(project)
		checks = append(checks, py.checks(filter(dirs, func(d string) bool { return d != dir && within(d, dir) }))...)
	}
	return checks, nil
}

func (py *pythonProject) findEnvironment(project string) {
	for dir := range upwards(py.dir) {
		for _, name := range []string{".venv", "venv", "env"} {
			venv := filepath.Join(project, filepath.FromSlash(dir), name)
			if project != "" && py.venv == "" && exists(filepath.Join(venv, "pyvenv.cfg")) {
				up, scripts := strings.Repeat("../", strings.Count("/"+below(py.dir, dir), "/")), "/bin/"
				if dir == py.dir {
					up = ""
				}
				if exists(filepath.Join(venv, "Scripts")) {
					scripts = "/Scripts/"
				}
				py.venv, py.launcher, py.why = venv, up+name+scripts, join(dir, name)+" is its environment"
			}
		}
	}
	switch lock := py.tree.nearest(py.dir, "uv.lock", "poetry.lock"); {
	case path.Base(lock) == "uv.lock":
		py.launcher, py.why = "uv run --frozen ", lock+" selects uv"
	case lock != "":
		py.launcher, py.why = "poetry run ", lock+" selects Poetry"
	}
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// has reports whether the project's environment holds a program, as far as we can see.
func (py *pythonProject) has(program string) bool {
	if strings.HasSuffix(py.launcher, " ") {
		return strings.Contains(py.tree.text(py.tree.nearest(py.dir, "uv.lock", "poetry.lock")), `name = "`+program+`"`)
	}
	return py.venv != "" && (exists(filepath.Join(py.venv, "bin", program)) || exists(filepath.Join(py.venv, "Scripts", program+".exe")) ||
		runsAsModule(program) && inheritsModule(py.venv, program))
}

func runsAsModule(program string) bool { return program == "pytest" || program == "mypy" }

// inheritsModule reports whether an environment sees its interpreter's own
// packages, and the module is among them.
func inheritsModule(venv, module string) bool {
	text, _ := os.ReadFile(filepath.Join(venv, "pyvenv.cfg")) // Without it, nothing is inherited.
	settings := iniValues(string(text))
	if strings.TrimSpace(settings.text("include-system-site-packages")) != "true" {
		return false
	}
	prefix := os.DirFS(filepath.Dir(strings.TrimSpace(settings.text("home"))))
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
	if mentions(fmt.Sprint(py.doc.get("dependency-groups.dev"), py.doc.get("project.dependencies"), py.doc.get("tool.uv.dev-dependencies")), program) {
		return ""
	}
	extras := py.doc.table("project.optional-dependencies")
	for _, name := range extras.keys() {
		if mentions(fmt.Sprint(extras[name]), program) {
			return name
		}
	}
	return ""
}

// configured names the file that configures a tool, if any does.
func (py *pythonProject) configured(name string, files ...string) string {
	if p := py.tree.first(py.dir, files...); p != "" {
		return p
	}
	if py.doc.get("tool."+name) != nil {
		return join(py.dir, "pyproject.toml")
	}
	for _, file := range []string{"setup.cfg", "tox.ini"} {
		if p := join(py.dir, file); containsAny(py.tree.text(p), "["+name+"]", "[tool:"+name+"]") {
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
	mypy := py.doc.table("tool.mypy")
	switch {
	case mypy["files"] != nil || mypy["packages"] != nil || mypy["modules"] != nil,
		path.Ext(config) != ".toml" && mypyFiles.Matches(iniSection(py.tree.text(config), "mypy")):
		return ""
	case py.srcLayout():
		return " src"
	}
	return " ."
}

func (py *pythonProject) srcLayout() bool {
	return !py.tree.has(join(py.dir, "src/__init__.py")) &&
		slices.ContainsFunc(py.tree.under(join(py.dir, "src")), func(p string) bool { return languageOf(p) == langPython })
}

func (py *pythonProject) testFiles(nested []string) []string {
	const enough = 20
	var tests []string
	options := pytestOptions(py.tree, py.dir)
	for _, p := range py.tree.under(py.dir) {
		if languageOf(p) != langPython || !namedLikeTest(p) && !options.collects(p) || inFolder(below(p, py.dir), sampleFolders) ||
			strings.Contains("/"+p, "/.") || slices.ContainsFunc(nested, func(dir string) bool { return within(p, dir) }) {
			continue
		}
		if definesTests.Matches(py.tree.text(p)) {
			if tests = append(tests, p); len(tests) == enough {
				break
			}
		}
	}
	return tests
}

func (py *pythonProject) testCommand(tests, nested []string) (name, command string) {
	options := pytestOptions(py.tree, py.dir)
	unittest := options.file == "" && !py.has("pytest") && !slices.ContainsFunc(tests, func(p string) bool {
		text := py.tree.text(p)
		return !strings.Contains(text, "TestCase") || containsAny(text, "import pytest", "from pytest", "\ndef test") ||
			py.tree.nearest(dirOf(p), "conftest.py") != ""
	})
	interpreter, roots := "python3", py.importRoots(options, tests)
	if py.launcher != "" {
		interpreter = py.launcher + "python"
	}
	switch {
	case unittest && py.tree.has(join(py.dir, "manage.py")):
		return "django", interpreter + " manage.py test"
	case unittest && py.launcher != "":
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
			command += " --ignore=" + shell.Quote(below(dir, py.dir))
		}
	}
	// pytest does not collect test.py or tests.py unless it is given them.
	if !slices.ContainsFunc(tests, options.collects) {
		for _, p := range tests {
			command += " " + shell.Quote(below(p, py.dir))
		}
	}
	return "pytest", command
}

func (py *pythonProject) discovery(tests []string) string {
	start := dirOf(tests[0])
	for slices.ContainsFunc(tests, func(p string) bool { return !within(p, start) }) {
		start = dirOf(start)
	}
	args := ""
	if start != py.dir && !py.tree.has(join(start, "__init__.py")) {
		args = " -s " + shell.Quote(below(start, py.dir))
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
	installed := strings.HasPrefix(py.launcher, "uv ") && (py.doc["build-system"] != nil || py.doc.get("tool.uv.package") == true)
	switch {
	case len(options.pythonpath) > 0 || installed:
		return nil
	case !py.srcLayout():
		return []string{"."}
	case slices.ContainsFunc(tests, func(p string) bool { return importsFromRoot.Matches(py.tree.text(p)) }):
		return []string{"src", "."}
	}
	return []string{"src"}
}

var importsFromRoot = match.Regexp(`(?m)^\s*(from|import) (src|tests?)\b`)

// pytestConfig is what the file that configures pytest says. Paths are under the root.
type pytestConfig struct {
	file                                     string
	testpaths, patterns, pythonpath, addopts []string
}

func pytestOptions(t *tree, from string) pytestConfig {
	return memo(t, "pytest", from, func() pytestConfig {
		for _, name := range []string{"pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"} {
			p := join(from, name)
			options, ok := pytestSection(t, p)
			if !ok {
				continue
			}
			config := pytestConfig{file: p, patterns: options.list("python_files"), addopts: options.list("addopts")}
			for _, dir := range options.list("testpaths") {
				config.testpaths = append(config.testpaths, join(from, dir))
			}
			for _, dir := range options.list("pythonpath") {
				config.pythonpath = append(config.pythonpath, join(from, dir))
			}
			return config
		}
		if from == "" {
			return pytestConfig{}
		}
		return pytestOptions(t, dirOf(from))
	})
}

func pytestSection(t *tree, p string) (table, bool) {
	if path.Ext(p) == ".toml" {
		for _, key := range []string{"tool.pytest.ini_options", "tool.pytest", "pytest"} {
			if options := tomlOf(t, p).table(key); options != nil {
				return options, true
			}
		}
		return nil, false
	}
	section := iniSection(t.text(p), "pytest") + iniSection(t.text(p), "tool:pytest")
	return iniValues(section), section != "" || t.has(p) && strings.HasSuffix(p, "pytest.ini")
}

func (c pytestConfig) collects(p string) bool {
	patterns := c.patterns
	if len(patterns) == 0 {
		patterns = []string{"test_*.py", "*_test.py"}
	}
	return slices.ContainsFunc(patterns, func(glob string) bool { return matches("**/"+glob, p) })
}
