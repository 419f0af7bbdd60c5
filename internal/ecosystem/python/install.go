package python

import (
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
		case lock == "" && len(files) > 0:
			step.Into, _ = disk.Within(r.Project, py.venv)
			step.Command = py.launcher + "python -m pip install --disable-pip-version-check"
			for _, p := range files {
				step.Command += " -r " + shell.Quote(slash.Below(p, dir))
			}
		default:
			step.Reason = "no lockfile or requirements file says what to install"
		}
		steps = append(steps, step)
	}
	return steps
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
