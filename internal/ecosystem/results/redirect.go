package results

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// pathVariables say where to find code, or where a host has put the project.
const pathVariables = match.Words(`PATH PYTHONPATH MYPYPATH NODE_PATH VIRTUAL_ENV UV_PROJECT_ENVIRONMENT GOWORK
	GITHUB_WORKSPACE CI_PROJECT_DIR CLAUDE_PROJECT_DIR GEMINI_PROJECT_DIR`)

// Redirect returns env changed so that programs started in root, a copy of
// project, load the copy's code. Search paths that point into the project point
// into the copy, and the copy's side of each editable Python install comes
// first on PYTHONPATH. It changes nothing when the two are the same folder.
func Redirect(env []string, project, root string) []string {
	s, e := placeOf(project, root), environ(slices.Clone(env))
	if len(s.Projects) == 0 {
		return e
	}
	var editable []string
	for _, dir := range sitePackages(e, project) {
		for _, source := range editableSources(dir) {
			if twin, ok := s.twin(source, root); ok && !slices.Contains(editable, twin) {
				editable = append(editable, twin)
			}
		}
	}
	for _, name := range pathVariables.List() {
		entries := e.list(name)
		for i, entry := range entries {
			// Installed tools that were not copied are still needed.
			if twin, ok := s.twin(entry, root); ok && (exists(twin) || name == "PYTHONPATH" && !strings.Contains(entry, "site-packages")) {
				entries[i] = twin
				e = e.withList(name, entries)
			}
		}
	}
	present := e.list("PYTHONPATH")
	if editable = slices.DeleteFunc(editable, func(dir string) bool { return slices.Contains(present, dir) }); len(editable) > 0 {
		e = e.withList("PYTHONPATH", append(present, editable...))
	}
	return e
}

// twin gives the place in root of a path in the project.
func (s site) twin(path, root string) (string, bool) {
	rel, _ := under(s.Projects, path)
	return filepath.Join(root, filepath.FromSlash(rel)), s.inProject(path)
}

// sitePackages lists the package folders of every interpreter that a command
// is likely to find.
func sitePackages(env environ, project string) []string {
	home := env.get("HOME")
	prefixes := []string{
		env.get("VIRTUAL_ENV"), env.get("CONDA_PREFIX"), env.get("UV_PROJECT_ENVIRONMENT"),
		filepath.Join(project, ".venv"), filepath.Join(project, "venv"), filepath.Join(home, ".local"), "/usr/local",
	}
	for _, dir := range env.list("PATH") {
		prefixes = append(prefixes, filepath.Dir(dir))
	}
	for _, managed := range []string{".pyenv/versions", ".virtualenvs", ".local/share/virtualenvs", ".cache/pypoetry/virtualenvs", "Library/Caches/pypoetry/virtualenvs"} {
		prefixes = append(prefixes, children(filepath.Join(home, managed))...)
	}
	var dirs []string
	for _, prefix := range distinct(prefixes) {
		if !filepath.IsAbs(prefix) {
			continue
		}
		dirs = append(dirs, filepath.Join(prefix, "Lib", "site-packages"))
		for _, lib := range children(filepath.Join(prefix, "lib")) {
			if name := filepath.Base(lib); strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy") {
				dirs = append(dirs, filepath.Join(lib, "site-packages"), filepath.Join(lib, "dist-packages"))
			}
		}
	}
	return dirs
}

// children lists what can be read of a folder that may not exist.
func children(dir string) []string {
	entries, _ := os.ReadDir(dir)
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = filepath.Join(dir, e.Name())
	}
	return paths
}

var finderMapping = match.Regexp(`['"]([\w.]+)['"][:,] ['"]([^'"]+)['"]`)

// editableSources lists the folders that installs in dir import from.
func editableSources(dir string) []string {
	var sources []string
	for _, path := range children(dir) {
		switch name := filepath.Base(path); {
		case strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link"):
			for _, line := range splitLines(readText(path)) {
				if line = strings.TrimSpace(line); filepath.IsAbs(line) || strings.HasPrefix(line, "..") {
					sources = append(sources, from(dir, line))
				}
			}
		case strings.HasSuffix(name, ".py") && (strings.HasPrefix(name, "__editable__") || strings.HasPrefix(name, "_editable_impl_")):
			for _, m := range finderMapping.Compiled().FindAllStringSubmatch(readText(path), -1) {
				target := strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(m[2]), ".py"), "/__init__")
				if parent, ok := strings.CutSuffix(target, "/"+strings.ReplaceAll(m[1], ".", "/")); ok {
					sources = append(sources, filepath.FromSlash(parent))
				}
			}
		}
	}
	return sources
}
