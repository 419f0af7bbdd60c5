package python

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

func installs(r ecosystem.InstallRequest) []ecosystem.Install {
	before, now := r.Installed, r.Wanted
	var steps []ecosystem.Install
	for _, dir := range pythonFolders(now) {
		py := pythonProject{tree: now, dir: dir}
		py.findEnvironment(r.Project)
		lock := now.Nearest(dir, lockfiles.List()...)
		wanted := pythonRequirements(now, dir)
		added := ecosystem.MissingFrom(pythonRequirements(before, dir), wanted)
		if len(added) == 0 && (!before.Has(lock) && !r.Back || before.Text(lock) == now.Text(lock)) {
			continue
		}
		step := ecosystem.Install{Dir: dir, Inputs: strings.Join(wanted, "\n") + now.Text(lock), Into: slash.Join(slash.Dir(lock), ".venv"), Adds: len(added) > 0}
		loose := slices.IndexFunc(added, func(requirement string) bool { return !strings.Contains(requirement, "==") })
		files := match.Filter(requirementFiles(now, dir), func(p string) bool { return before.Text(p) != now.Text(p) })
		switch {
		case path.Base(lock) == "uv.lock":
			step.Command = "UV_PROJECT_ENVIRONMENT=.venv uv sync --locked --inexact"
		case py.venv == "":
			step.Reason = "the project has no virtual environment in its folder"
		case lock != "" && filepath.Base(py.venv) == ".venv":
			step.Command = "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"
		case lock == "" && r.Back && loose >= 0:
			step.Reason = "nothing says which version it had of " + added[loose]
		case lock != "":
			step.Reason = "Poetry installs only into an environment named .venv"
		case !r.Back && before.Nearest(dir, lockfiles.List()...) != "":
			step.Reason = "it also removes the lockfile"
		default:
			step.Into, _ = disk.Within(r.Project, py.venv)
			step.Command, step.Reason = py.unlockedInstall(added, files)
		}
		steps = append(steps, step)
	}
	return steps
}

// release matches a requirement that asks an index for a package, and captures its name.
var release = match.Regexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[\w\s,.-]*\])?[\s(]*(?:[<>=!~][\w\s<>=!~,.*+)]*)?(?:;[^@]*)?$`)

// archive matches a name that an installer takes for a file's.
var archive = match.Regexp(`(?i)\.(whl|zip|t?gz|tar|t?bz2?|t?xz|t?lz|lzma|zst)$`)

// unlockedInstall installs the requirements files that changed, and what the manifest adds. The latter
// go by name, so that no build script of the project's runs. Only a name that surely means a release is sent to an index.
func (py pythonProject) unlockedInstall(added, files []string) (command, reason string) {
	var args []string
	for _, p := range files {
		args = append(args, "-r", slash.Below(p, py.dir))
	}
	doc := py.tree.TOML(slash.Join(py.dir, "pyproject.toml"))
	standard := standardRequirements(doc)
	ownSources := len(doc.Only("tool.uv.sources", "tool.uv.index", "tool.uv.index-url", "tool.uv.extra-index-url", "tool.poetry.source", "tool.pdm.source")) > 0
	for _, requirement := range ecosystem.MissingFrom(listedRequirements(py.tree, py.dir), added) {
		m := release.Groups(requirement)
		switch {
		case m == nil || archive.Matches(m[1]) || !slices.Contains(standard, requirement) || sameName(m[1], doc.Text("project.name")):
			return "", "there is no lockfile, and " + requirement + " does not name a release"
		case ownSources:
			return "", "there is no lockfile, and the project has its own sources of packages"
		}
		args = append(args, requirement)
	}
	for i, arg := range args {
		args[i] = shell.Quote(arg)
	}
	return py.installer() + " " + strings.Join(args, " "), ""
}

// installer is pip, but for an environment that uv made, which has none.
func (py pythonProject) installer() string {
	if settings, _ := os.ReadFile(filepath.Join(py.venv, "pyvenv.cfg")); strings.Contains(string(settings), "\nuv = ") {
		return "uv pip install --python " + py.launcher + "python"
	}
	return py.launcher + "python -m pip install --disable-pip-version-check"
}

func sameName(a, b string) bool {
	plain := strings.NewReplacer("_", "-", ".", "-")
	return strings.EqualFold(plain.Replace(a), plain.Replace(b))
}

// standardRequirements are those that a manifest writes as pip reads them.
func standardRequirements(doc formats.Table) []string {
	all := slices.Concat(doc.List("project.dependencies"), doc.List("tool.uv.dev-dependencies"))
	for _, groups := range []formats.Table{doc.Table("project.optional-dependencies"), doc.Table("dependency-groups")} {
		for _, name := range groups.Keys() {
			all = append(all, formats.Table{"group": groups[name]}.List("group")...)
		}
	}
	return all
}

func requirementFiles(t *ecosystem.Tree, dir string) []string {
	return slices.Concat(t.Expand(dir, "*requirements*.txt"), t.Expand(dir, "requirements/*.txt"))
}

// pythonRequirements lists what a project asks for, in its manifest and its requirements files.
func pythonRequirements(t *ecosystem.Tree, dir string) []string {
	doc := t.TOML(slash.Join(dir, "pyproject.toml"))
	all := formats.StringsIn(map[string]any(doc.Only("project.dependencies", "project.optional-dependencies", "dependency-groups", "tool.uv.dev-dependencies")))
	formats.Walk("", map[string]any(doc.Only("tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group", "tool.uv.sources")), func(name string, v any) {
		if spec, ok := v.(string); ok && name != "python" {
			all = append(all, name+" "+spec)
		}
	})
	return append(all, listedRequirements(t, dir)...)
}

// listedRequirements are the lines of the requirements files.
func listedRequirements(t *ecosystem.Tree, dir string) (all []string) {
	for _, p := range requirementFiles(t, dir) {
		for _, line := range ecosystem.Uncommented.Compiled().FindAllString(t.Text(p), -1) {
			if line = strings.TrimSpace(line); line != "" {
				all = append(all, line)
			}
		}
	}
	return all
}

// startable has the shell start a Python script whose interpreter's new path
// has a space, or is too long for the kernel. To Python, the line is a string.
func startable(script, root string) string {
	const longestShebang = 127
	first, rest, _ := strings.Cut(script, "\n")
	tail, moved := strings.CutPrefix(first, "#!"+root)
	interpreter, flags, _ := strings.Cut(tail, " -")
	if !moved || !isInterpreter(path.Base(interpreter)) || len(first) <= longestShebang && !strings.Contains(root, " ") {
		return script
	}
	if flags != "" {
		flags = " -" + flags
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(root + interpreter)
	return "#!/bin/sh\n'''exec' \"" + quoted + `"` + flags + " \"$0\" \"$@\"\n' '''\n" + rest
}

func recordsPaths(p string) bool {
	name := path.Base(p)
	if path.Base(slash.Dir(p)) == "site-packages" {
		return path.Ext(name) == ".pth" || path.Ext(name) == ".egg-link" || strings.Contains(name, "editable")
	}
	return name == "pyvenv.cfg" || name == "direct_url.json"
}
