package python

import (
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

// redirect points PYTHONPATH at the copy, and adds the copy's side of each
// editable install, which then comes before the project's.
func redirect(env results.Env, f results.Folders, project, root string) results.Env {
	entries := env.List("PYTHONPATH")
	for i, entry := range entries {
		// Installed packages that were not copied are still needed.
		if twin, ok := f.Twin(entry, root); ok && (results.Exists(twin) || !strings.Contains(entry, "site-packages")) {
			entries[i] = twin
		}
	}
	for _, source := range editables(env, project) {
		if twin, ok := f.Twin(source, root); ok && !slices.Contains(entries, twin) {
			entries = append(entries, twin)
		}
	}
	return env.WithList("PYTHONPATH", entries)
}

func editables(env results.Env, project string) (sources []string) {
	for _, dir := range sitePackages(env, project) {
		sources = append(sources, editableSources(dir)...)
	}
	return sources
}

// sitePackages lists the package folders of every interpreter that a command
// is likely to find.
func sitePackages(env results.Env, project string) []string {
	home := env.Get("HOME")
	prefixes := []string{
		env.Get("VIRTUAL_ENV"), env.Get("CONDA_PREFIX"), env.Get("UV_PROJECT_ENVIRONMENT"),
		filepath.Join(project, ".venv"), filepath.Join(project, "venv"), filepath.Join(home, ".local"), "/usr/local",
	}
	for _, dir := range env.List("PATH") {
		prefixes = append(prefixes, filepath.Dir(dir))
	}
	for _, managed := range []string{".pyenv/versions", ".virtualenvs", ".local/share/virtualenvs", ".cache/pypoetry/virtualenvs", "Library/Caches/pypoetry/virtualenvs"} {
		prefixes = append(prefixes, results.Children(filepath.Join(home, managed))...)
	}
	var dirs []string
	for _, prefix := range results.Distinct(prefixes) {
		if !filepath.IsAbs(prefix) {
			continue
		}
		dirs = append(dirs, filepath.Join(prefix, "Lib", "site-packages"))
		for _, lib := range results.Children(filepath.Join(prefix, "lib")) {
			if name := filepath.Base(lib); strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy") {
				dirs = append(dirs, filepath.Join(lib, "site-packages"), filepath.Join(lib, "dist-packages"))
			}
		}
	}
	return dirs
}

var finderMapping = match.Regexp(`['"]([\w.]+)['"][:,] ['"]([^'"]+)['"]`)

// editableSources lists the folders that installs in dir import from.
func editableSources(dir string) []string {
	var sources []string
	for _, path := range results.Children(dir) {
		switch name := filepath.Base(path); {
		case strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link"):
			for _, line := range results.SplitLines(results.ReadText(path)) {
				if line = strings.TrimSpace(line); filepath.IsAbs(line) || strings.HasPrefix(line, "..") {
					sources = append(sources, results.Abs(dir, line))
				}
			}
		case strings.HasSuffix(name, ".py") && (strings.HasPrefix(name, "__editable__") || strings.HasPrefix(name, "_editable_impl_")):
			for _, m := range finderMapping.Compiled().FindAllStringSubmatch(results.ReadText(path), -1) {
				target := strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(m[2]), ".py"), "/__init__")
				if parent, ok := strings.CutSuffix(target, "/"+strings.ReplaceAll(m[1], ".", "/")); ok {
					sources = append(sources, filepath.FromSlash(parent))
				}
			}
		}
	}
	return sources
}
