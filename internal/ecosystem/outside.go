package ecosystem

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"loopproof/internal/sys/match"
)

// Outside lists the folders beyond the root that the manifests depend on, as
// relative slash paths such as ../common. A copy needs them beside it.
func Outside(files Files) []string {
	t := newTree(files)
	var all []string
	for _, name := range []string{"go.mod", "go.work", "package.json", "Cargo.toml", "pyproject.toml", "requirements.txt"} {
		for _, manifest := range manifests(t, name) {
			for _, p := range localDependencies(t, manifest) {
				if p = strings.ReplaceAll(p, `\`, "/"); !strings.HasPrefix(p, "/") && escapes(join(dirOf(manifest), p)) {
					all = append(all, join(dirOf(manifest), p))
				}
			}
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)
	return filter(all, func(p string) bool {
		return !slices.ContainsFunc(all, func(outer string) bool { return outer != p && within(p, outer) && !strings.HasSuffix(outer, "..") })
	})
}

var relativePath = match.Regexp(`\.\./[^\s"'#\[]*`)

// localDependencies lists the paths that a manifest may depend on. One that
// does not parse has none.
func localDependencies(t *tree, manifest string) (paths []string) {
	switch path.Base(manifest) {
	case "go.mod":
		if f, err := readGoMod(t, manifest); err == nil {
			paths = goReplacements(f.Replace)
		}
	case "go.work":
		if f, err := modfile.ParseWork(manifest, []byte(t.text(manifest)), nil); err == nil {
			paths = goReplacements(f.Replace)
			for _, use := range f.Use {
				paths = append(paths, use.Path)
			}
		}
	case "package.json":
		return relativePathsIn(jsonOf(t, manifest).only(slices.Concat(dependencyFields, overrideFields)...))
	case "Cargo.toml":
		return cargoPaths(tomlOf(t, manifest))
	case "pyproject.toml":
		return relativePathsIn(tomlOf(t, manifest).only("tool.uv.sources", "tool.poetry.dependencies", "tool.poetry.group"))
	case "requirements.txt":
		return relativePath.Compiled().FindAllString(strings.Join(uncommented.Compiled().FindAllString(t.text(manifest), -1), "\n"), -1)
	}
	return paths
}

func goReplacements(list []*modfile.Replace) []string {
	var paths []string
	for _, r := range list {
		paths = append(paths, r.New.Path)
	}
	return paths
}

func relativePathsIn(doc table) []string {
	return relativePath.Compiled().FindAllString(strings.Join(stringsIn(map[string]any(doc)), "\n"), -1)
}
