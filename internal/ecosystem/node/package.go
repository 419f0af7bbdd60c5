package node

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// A jsPackage is a folder with a package.json.
type jsPackage struct {
	tree *ecosystem.Tree
	dir  string
	doc  formats.Table
}

func packageAt(t *ecosystem.Tree, dir string) jsPackage {
	return jsPackage{t, dir, t.JSON(slash.Join(dir, "package.json"))}
}

// packageOf is the package that holds a folder, or the root if none does.
func packageOf(t *ecosystem.Tree, dir string) jsPackage {
	return packageAt(t, slash.Dir(t.Nearest(dir, "package.json")))
}

// jsPackages lists the project's own packages, outer ones first.
func jsPackages(t *ecosystem.Tree) []jsPackage {
	return ecosystem.Memo(t, "packages", "", func() []jsPackage {
		var all []jsPackage
		for _, p := range t.Named("package.json") {
			if pkg := packageAt(t, slash.Dir(p)); !t.IsSample(p) || !t.Vendored(p) && pkg.root().dir != pkg.dir {
				all = append(all, pkg)
			}
		}
		slices.SortFunc(all, func(a, b jsPackage) int { return strings.Compare(a.dir, b.dir) })
		return all
	})
}

func (pkg jsPackage) manifest() string { return slash.Join(pkg.dir, "package.json") }

func (pkg jsPackage) script(name string) string {
	body, _ := pkg.doc.At("scripts", name).(string)
	return body
}

var dependencyFields = []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"}

// dependencies maps each name that the package depends on to what it asks for.
func (pkg jsPackage) dependencies() map[string]string {
	all := map[string]string{}
	for _, field := range slices.Backward(dependencyFields) {
		for name, spec := range pkg.doc.Table(field) {
			all[name], _ = spec.(string)
		}
	}
	return all
}

// has reports whether the package or its workspace depends on another.
func (pkg jsPackage) has(dependency string) bool {
	return pkg.dependencies()[dependency] != "" || pkg.root().dependencies()[dependency] != ""
}

// lists reports whether the package is a workspace that has a member in dir.
func (pkg jsPackage) lists(dir string) bool {
	globs := slices.Concat(pkg.doc.List("workspaces"), pkg.doc.List("workspaces.packages"),
		pkg.tree.YAML(slash.Join(pkg.dir, "pnpm-workspace.yaml")).List("packages"))
	listed := false
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if dir != pkg.dir && slash.Matches(slash.Join(pkg.dir, glob), dir) {
			if listed = !excludes; excludes {
				break
			}
		}
	}
	return listed
}

// root is the workspace that the package belongs to, or itself.
func (pkg jsPackage) root() jsPackage {
	return ecosystem.Memo(pkg.tree, "workspace", pkg.dir, func() jsPackage {
		for dir := range slash.Upwards(pkg.dir) {
			if above := packageAt(pkg.tree, dir); above.lists(pkg.dir) {
				return above
			}
		}
		return pkg
	})
}

func (pkg jsPackage) members() []jsPackage {
	return match.Filter(jsPackages(pkg.tree), func(m jsPackage) bool { return m.dir != pkg.dir && m.root().dir == pkg.dir })
}

func packageName(t *ecosystem.Tree, manifest string) string { return t.JSON(manifest).Text("name") }

func packageFolders(t *ecosystem.Tree) (dirs []string) {
	for _, pkg := range jsPackages(t) {
		dirs = append(dirs, pkg.dir)
	}
	return dirs
}

// hasAlias reports whether TypeScript's paths for the package in dir mention the one in other.
func hasAlias(t *ecosystem.Tree, dir, other string) bool {
	for above := range slash.Upwards(dir) {
		settings := t.Text(t.First(above, "tsconfig.base.json", "tsconfig.json", "jsconfig.json"))
		if _, paths, ok := strings.Cut(settings, `"paths"`); ok && match.Mentions(paths, path.Base(other)) {
			return true
		}
	}
	return false
}
