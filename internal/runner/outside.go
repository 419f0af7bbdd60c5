package runner

import (
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// Outside lists the folders beyond the root that the manifests depend on, as
// relative slash paths such as ../common. A copy needs them beside it.
func Outside(files Files) []string {
	t := newTree(files)
	var all []string
	for name, paths := range localDependencies {
		for _, manifest := range manifests(t, name) {
			for _, p := range paths(t, manifest) {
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

var relativePath = pattern(`\.\./[^\s"'#\[]*`)

// localDependencies gives, by a manifest's name, the paths that it may depend on.
var localDependencies = map[string]func(t *tree, manifest string) []string{
	"go.mod": func(t *tree, manifest string) []string {
		f, err := readGoMod(t, manifest)
		if err != nil {
			return nil
		}
		return goReplacements(f.Replace)
	},
	"go.work": func(t *tree, manifest string) []string {
		f, err := modfile.ParseWork(manifest, []byte(t.text(manifest)), nil)
		if err != nil {
			return nil
		}
		paths := goReplacements(f.Replace)
		for _, use := range f.Use {
			paths = append(paths, use.Path)
		}
		return paths
	},
	"package.json": func(t *tree, manifest string) []string {
		return relativePathsIn(jsonOf(t, manifest).only(slices.Concat(dependencyFields, overrideFields)...))
	},
	"Cargo.toml": func(t *tree, manifest string) []string { return cargoPaths(tomlOf(t, manifest)) },
	"pyproject.toml": func(t *tree, manifest string) []string {
		return relativePathsIn(tomlOf(t, manifest).only("tool.uv.sources", "tool.poetry.dependencies", "tool.poetry.group"))
	},
	"requirements.txt": func(t *tree, manifest string) []string {
		return relativePath().FindAllString(strings.Join(uncommented().FindAllString(t.text(manifest), -1), "\n"), -1)
	},
}

func goReplacements(list []*modfile.Replace) []string {
	var paths []string
	for _, r := range list {
		paths = append(paths, r.New.Path)
	}
	return paths
}

func relativePathsIn(doc table) []string {
	return relativePath().FindAllString(strings.Join(stringsIn(map[string]any(doc)), "\n"), -1)
}
