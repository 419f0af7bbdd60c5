package node

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// buildScripts may make a package's output, the likeliest first. Only the first is
// a check. The managers run the last ones before a package is used.
const buildScripts = match.Words("build compile bundle prepare prepack")

func builds(t *ecosystem.Tree) (all []ecosystem.Build) {
	for _, pkg := range jsPackages(t) {
		b := ecosystem.Build{Check: pkg.build(), Outputs: pkg.declaredOutputs(), Offered: pkg.offered()}
		// With a binding.gyp, build holds what the install compiled.
		if b.Command != "" && pkg.tree.First(pkg.dir, "binding.gyp") == "" {
			b.Offered = append(b.Offered, slash.Join(pkg.dir, "build"), slash.Join(pkg.dir, "out"), slash.Join(pkg.dir, ".next"))
		}
		all = append(all, b)
	}
	return all
}

// build is the package's build, which has no command if it has none that is safe to run.
func (pkg jsPackage) build() proof.Check {
	for _, name := range buildScripts.List() {
		c, defined := pkg.task(name)
		if !defined || !pkg.tree.TraceOf(c).Makes() || pkg.onlySetsUpGit(c) {
			continue
		}
		if c = ecosystem.BuildCheck("build", c.Dir, c.Command); pkg.tree.TraceOf(c).StaysHome() {
			return c
		}
		break
	}
	return ecosystem.BuildCheck("build", pkg.dir, "")
}

// onlySetsUpGit reports whether a script does no more than install git's hooks, as prepare often does.
func (pkg jsPackage) onlySetsUpGit(c proof.Check) bool {
	calls := pkg.tree.TraceOf(c).Calls
	return len(calls) > 0 && !slices.ContainsFunc(pkg.tree.TraceOf(c).Steps, func(s ecosystem.Step) bool {
		return s.Kind != ecosystem.TaskStep && !match.Words("husky lefthook simple-git-hooks git is-ci true").Has(s.Name())
	})
}

// declaredOutputs are what TypeScript, turbo and nx are told that the package's
// build writes, and the folder of an entry point that the build's commands name.
func (pkg jsPackage) declaredOutputs() []string {
	var outputs []string
	for _, config := range pkg.tree.Expand(pkg.dir, "tsconfig*.json") {
		for _, dir := range formats.StringsIn(map[string]any(pkg.tree.JSON(config).Only("compilerOptions.outDir", "compilerOptions.declarationDir"))) {
			outputs = append(outputs, slash.Join(pkg.dir, strings.TrimPrefix(dir, "${configDir}/")))
		}
	}
	for _, glob := range pkg.orchestrated("build").List("outputs") {
		glob, fromRoot := strings.CutPrefix(glob, "{workspaceRoot}/")
		glob = strings.NewReplacer("{projectRoot}/", "", "{projectName}", pkg.doc.Text("name")).Replace(glob)
		if dir := pkg.dir; !strings.HasPrefix(glob, "!") && !strings.Contains(glob, "{") {
			if fromRoot {
				dir = pkg.root().dir
			}
			outputs = append(outputs, fixedPart(slash.Join(dir, glob)))
		}
	}
	if c := pkg.build(); c.Command != "" && len(pkg.tree.Under(slash.Join(pkg.dir, "src"))) > 0 {
		for _, entry := range pkg.entryPaths() {
			top, _, nested := strings.Cut(slash.Below(entry, pkg.dir), "/")
			if nested && top != "src" && match.Mentions(pkg.tree.TraceOf(c).Text(), top) {
				outputs = append(outputs, slash.Join(pkg.dir, top))
			}
		}
	}
	return match.Filter(outputs, func(p string) bool { return p != slash.Join(pkg.dir, "src") })
}

// fixedPart is a path without the names from its first wildcard on.
func fixedPart(glob string) string {
	if !strings.ContainsAny(glob, "*?[{") {
		return glob
	}
	fixed, _ := doublestar.SplitPattern(glob)
	return slash.Join(fixed)
}

// entryPaths are the paths by which the package is loaded. They need not be in the tree.
func (pkg jsPackage) entryPaths() []string {
	return pkg.pathsAt("main", "module", "bin", "exports", "types", "typings")
}

func (pkg jsPackage) offered() []string {
	return append(pkg.entryPaths(), pkg.pathsAt("files", "imports")...)
}

func (pkg jsPackage) pathsAt(keys ...string) (paths []string) {
	for _, name := range formats.StringsIn(map[string]any(pkg.doc.Only(keys...))) {
		if p := fixedPart(slash.Join(pkg.dir, name)); p != pkg.dir && !strings.HasPrefix(name, "!") {
			paths = append(paths, p)
		}
	}
	return paths
}

// localDependencies lists the project's own packages that this one declares.
func (pkg jsPackage) localDependencies() []jsPackage {
	return ecosystem.Memo(pkg.tree, "local dependencies", pkg.dir, func() []jsPackage {
		wanted := pkg.dependencies()
		return match.Filter(jsPackages(pkg.tree), func(other jsPackage) bool {
			spec, declared := wanted[other.doc.Text("name")]
			local := other.root().dir == pkg.root().dir || match.HasAnyPrefix(spec, "file:", "link:", ".")
			return declared && local && other.dir != pkg.dir
		})
	})
}

// loads lists the entry points of the packages that a check's own depend on, and
// what its files import, whether or not the tree has it.
func loads(t *ecosystem.Tree, c proof.Check, files []string) (paths []string) {
	queue := packagesOf(t, c)
	seen := match.Set{}
	for i := 0; i < len(queue); i++ {
		for _, used := range queue[i].localDependencies() {
			if !seen[used.dir] && !hasAlias(t, queue[i].dir, used.dir) {
				seen[used.dir], paths, queue = true, append(paths, used.entryPaths()...), append(queue, used)
			}
		}
	}
	for _, file := range match.Filter(files, isJS) {
		for _, specifier := range jsSpecifiers(t, file) {
			paths = append(paths, importedPaths(t, file, specifier)...)
		}
	}
	return paths
}

// packagesOf lists the packages whose scripts a check runs. A runner or a compiler
// that is not a build's also takes in those below its folder.
func packagesOf(t *ecosystem.Tree, c proof.Check) []jsPackage {
	tr := t.TraceOf(c)
	var places []string
	for _, call := range tr.Calls {
		if tool, known := t.ToolOf(call); c.Kind != proof.KindBuild && known && tool.Ecosystem.Name == "node" {
			places = append(places, call.Dir)
		}
	}
	if c.Kind != proof.KindBuild {
		places = slices.AppendSeq(places, maps.Keys(tr.Opaque))
	}
	return match.Filter(jsPackages(t), func(pkg jsPackage) bool {
		return tr.Tasks[pkg.manifest()] != nil || slices.ContainsFunc(places, func(dir string) bool {
			return slash.Within(pkg.dir, dir) && pkg.root().dir == packageOf(t, dir).root().dir || packageOf(t, dir).dir == pkg.dir
		})
	})
}

// importedPaths lists where an import leads. One of a package leads to its entry
// points, and so does a test's of a manifest, from which it can take them.
func importedPaths(t *ecosystem.Tree, from, specifier string) []string {
	if strings.HasPrefix(specifier, "#") {
		return packageOf(t, slash.Dir(from)).pathsAt("imports")
	}
	if strings.HasPrefix(specifier, ".") {
		place := slash.Join(slash.Dir(from), specifier)
		if path.Base(place) == "package.json" && t.TestSide(from) {
			place = slash.Dir(place)
		}
		return append(packageAt(t, place).entryPaths(), place)
	}
	for _, other := range jsPackages(t) {
		if name := other.doc.Text("name"); name != "" && slash.Within(specifier, name) && !hasAlias(t, slash.Dir(from), other.dir) {
			return append(other.entryPaths(), slash.Join(other.dir, slash.Below(specifier, name)))
		}
	}
	return nil
}
