package ecosystem

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// An Install is one step that brings a copy's dependencies up to date.
type Install struct {
	// Command runs in Dir. It is empty if no clean install is possible, and Reason says why.
	Dir, Command string
	Reason       string
	// inputs is all that decides what it installs.
	inputs string
}

// Installs lists what must be reinstalled before the candidate is checked with
// the base's dependencies. Candidates with the same key need the same ones. Go
// and cargo fetch their own.
func Installs(base, candidate Files, project string) (key string, steps []Install) {
	before, now := newTree(base), newTree(candidate)
	steps = append(jsInstalls(before, now), pythonInstalls(before, now, project)...)
	sum := sha256.New()
	for _, step := range steps {
		fmt.Fprintf(sum, "%q\n", step)
	}
	return hex.EncodeToString(sum.Sum(nil)), steps
}

func jsInstalls(before, now *tree) []Install {
	var steps []Install
	for _, pkg := range filter(jsPackages(now), func(pkg jsPackage) bool { return pkg.root().dir == pkg.dir }) {
		old := packageAt(before, pkg.dir)
		m, _ := pkg.manager()
		lock := now.first(pkg.dir, m.lockfiles...)
		step := Install{Dir: pkg.dir, inputs: pkg.installInputs(m) + lockedVersions(now, lock)}
		// A first lockfile only writes down what was there.
		sameLock := !before.has(lock) || lockedVersions(before, lock) == lockedVersions(now, lock)
		switch added := missingFrom(old.requirements(), pkg.requirements()); {
		case sameLock && old.installInputs(m) == pkg.installInputs(m), lock == "" && len(added) == 0:
			continue
		case lock == "":
			step.Reason = fmt.Sprintf("%s asks for %s, and there is no lockfile", pkg.manifest(), added[0])
		case before.has(old.manifest()) && old.installHooks() != pkg.installHooks():
			step.Reason = "it also changes the scripts or settings that take part in installing them"
		case slices.ContainsFunc(added, replacesJSTool):
			step.Reason = "it replaces a test tool: " + added[slices.IndexFunc(added, replacesJSTool)]
		default:
			step.Command = frozenInstall(m, now.text(lock))
		}
		steps = append(steps, step)
	}
	return steps
}

func missingFrom(old, now []string) []string {
	return filter(now, func(item string) bool { return !slices.Contains(old, item) })
}

func frozenInstall(m manager, lock string) string {
	switch {
	case m.name == "npm":
		return "npm ci --include=dev --prefer-offline --no-audit --no-fund"
	case m.name == "bun":
		return "bun install --frozen-lockfile"
	case m.name == "yarn" && strings.Contains(lock, "__metadata"):
		return "yarn install --immutable"
	}
	return m.name + " install --frozen-lockfile --prefer-offline"
}

func (pkg jsPackage) withMembers() []jsPackage { return append([]jsPackage{pkg}, pkg.members()...) }

var overrideFields = []string{"overrides", "resolutions", "pnpm.overrides", "pnpm.patchedDependencies", "patchedDependencies"}

// requirements lists what a workspace asks for, each as "name spec".
func (pkg jsPackage) requirements() []string {
	var all []string
	add := func(name string, v any) {
		if spec, ok := v.(string); ok {
			all = append(all, name+" "+spec)
		}
	}
	for _, member := range pkg.withMembers() {
		for _, field := range slices.Concat(dependencyFields, overrideFields) {
			walk("", member.doc.get(field), add)
		}
	}
	walk("", map[string]any(yamlOf(pkg.tree, join(pkg.dir, "pnpm-workspace.yaml")).only("catalog", "catalogs", "overrides", "patchedDependencies")), add)
	return all
}

var unpublished = match.Regexp(`^(?:@?[^@ ]+)(?:@\S*)? (?:[a-z+]+:|.*/)`)

// replacesJSTool reports whether a requirement takes a runner from anywhere but its own releases.
func replacesJSTool(requirement string) bool {
	name := dottedName.Compiled().FindString(requirement)
	if strings.HasPrefix(requirement, "@") {
		name = "@" + name
	}
	return testLibraries.Has(name) && name != "plugins" && name != "releases" &&
		unpublished.Matches(requirement) && !strings.Contains(requirement, " catalog:")
}

// installInputs is what decides a workspace's dependencies, besides its lockfile.
func (pkg jsPackage) installInputs(m manager) string {
	inputs := pkg.requirements()
	folders := []string{join(pkg.dir, "patches")}
	for _, member := range pkg.withMembers() {
		if member.dir != pkg.dir {
			inputs = append(inputs, member.dir, member.doc.only("name", "bin").String())
		}
		// npm links a local folder, but the others copy it.
		for _, spec := range slices.Sorted(maps.Values(member.dependencies())) {
			if local, ok := strings.CutPrefix(spec, "file:"); ok && (m.name != "npm" || pkg.tree.has(join(member.dir, local))) {
				folders = append(folders, join(member.dir, local))
			}
		}
	}
	for _, folder := range folders {
		for _, p := range append([]string{folder}, pkg.tree.under(folder)...) {
			if pkg.tree.has(p) {
				inputs = append(inputs, p, pkg.tree.text(p))
			}
		}
	}
	return strings.Join(inputs, apart)
}

// installHooks is the project's own code that an install runs, which could alter a runner.
func (pkg jsPackage) installHooks() string {
	var hooks []string
	for _, member := range pkg.withMembers() {
		for _, name := range []string{"preinstall", "install", "postinstall", "prepare"} {
			if body := member.script(name); body != "" {
				hooks = append(hooks, member.dir, name, body)
			}
		}
	}
	for _, name := range []string{".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", "bunfig.toml"} {
		hooks = append(hooks, pkg.tree.text(join(pkg.dir, name)))
	}
	return strings.Join(hooks, apart)
}

// lockedVersions is a lockfile without the project's own version, which npm repeats there.
func lockedVersions(t *tree, lock string) string {
	if path.Ext(lock) != ".json" {
		return t.text(lock)
	}
	doc, err := decodeJSON(t.text(lock))
	if err != nil {
		return t.text(lock)
	}
	delete(doc, "version")
	delete(asTable(doc.at("packages", "")), "version")
	return doc.String()
}

func pythonInstalls(before, now *tree, project string) []Install {
	var steps []Install
	for _, dir := range pythonFolders(now) {
		py := pythonProject{tree: now, dir: dir}
		py.findEnvironment(project)
		lock := now.nearest(dir, "uv.lock", "poetry.lock")
		wanted := pythonRequirements(now, dir)
		added := missingFrom(pythonRequirements(before, dir), wanted)
		if len(added) == 0 && (!before.has(lock) || before.text(lock) == now.text(lock)) {
			continue
		}
		step := Install{Dir: dir, inputs: strings.Join(wanted, "\n") + now.text(lock)}
		files := filter(requirementFiles(now, dir), func(p string) bool { return before.text(p) != now.text(p) })
		switch {
		case path.Base(lock) == "uv.lock":
			step.Command = "UV_PROJECT_ENVIRONMENT=.venv uv sync --locked --inexact"
		case py.venv == "":
			step.Reason = "the project has no virtual environment in its folder"
		case lock != "" && filepath.Base(py.venv) == ".venv":
			step.Command = "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"
		case lock == "" && len(files) > 0:
			step.Command = py.launcher + "python -m pip install --disable-pip-version-check"
			for _, p := range files {
				step.Command += " -r " + shell.Quote(below(p, dir))
			}
		default:
			step.Reason = "no lockfile or requirements file says what to install"
		}
		steps = append(steps, step)
	}
	return steps
}

func requirementFiles(t *tree, dir string) []string {
	return slices.Concat(t.expand(dir, "*requirements*.txt"), t.expand(dir, "requirements/*.txt"))
}

// pythonRequirements lists what a project asks for, in its manifest and its requirements files.
func pythonRequirements(t *tree, dir string) []string {
	doc := tomlOf(t, join(dir, "pyproject.toml"))
	all := stringsIn(map[string]any(doc.only("project.dependencies", "project.optional-dependencies", "dependency-groups", "tool.uv.dev-dependencies")))
	walk("", map[string]any(doc.only("tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group", "tool.uv.sources")), func(name string, v any) {
		if spec, ok := v.(string); ok && name != "python" {
			all = append(all, name+" "+spec)
		}
	})
	for _, p := range requirementFiles(t, dir) {
		for _, line := range uncommented.Compiled().FindAllString(t.text(p), -1) {
			if line = strings.TrimSpace(line); line != "" {
				all = append(all, line)
			}
		}
	}
	return all
}
