package ecosystem

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

type javascript struct{}

// A jsPackage is a folder with a package.json.
type jsPackage struct {
	tree *tree
	dir  string
	doc  table
}

func packageAt(t *tree, dir string) jsPackage {
	return jsPackage{t, dir, jsonOf(t, join(dir, "package.json"))}
}

// packageOf is the package that holds a folder, or the root if none does.
func packageOf(t *tree, dir string) jsPackage {
	return packageAt(t, dirOf(t.nearest(dir, "package.json")))
}

// jsPackages lists the project's own packages, outer ones first.
func jsPackages(t *tree) []jsPackage {
	return memo(t, "packages", "", func() []jsPackage {
		var all []jsPackage
		for _, p := range t.named("package.json") {
			if pkg := packageAt(t, dirOf(p)); !isSample(p) || !vendored(p) && pkg.root().dir != pkg.dir {
				all = append(all, pkg)
			}
		}
		slices.SortFunc(all, func(a, b jsPackage) int { return strings.Compare(a.dir, b.dir) })
		return all
	})
}

func (pkg jsPackage) manifest() string { return join(pkg.dir, "package.json") }

func (pkg jsPackage) script(name string) string {
	body, _ := pkg.doc.at("scripts", name).(string)
	return body
}

var dependencyFields = []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"}

// dependencies maps each name that the package depends on to what it asks for.
func (pkg jsPackage) dependencies() map[string]string {
	all := map[string]string{}
	for _, field := range slices.Backward(dependencyFields) {
		for name, spec := range pkg.doc.table(field) {
			all[name], _ = spec.(string)
		}
	}
	return all
}

// has reports whether the package or its workspace depends on another.
func (pkg jsPackage) has(dependency string) bool {
	return pkg.dependencies()[dependency] != "" || pkg.root().dependencies()[dependency] != ""
}

func yamlOf(t *tree, p string) table {
	return memo(t, "yaml", p, func() table {
		var doc map[string]any
		if yaml.Unmarshal([]byte(t.text(p)), &doc) != nil {
			return nil
		}
		return doc
	})
}

// lists reports whether the package is a workspace that has a member in dir.
func (pkg jsPackage) lists(dir string) bool {
	globs := slices.Concat(pkg.doc.list("workspaces"), pkg.doc.list("workspaces.packages"),
		yamlOf(pkg.tree, join(pkg.dir, "pnpm-workspace.yaml")).list("packages"))
	listed := false
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if dir != pkg.dir && matches(join(pkg.dir, glob), dir) {
			if listed = !excludes; excludes {
				break
			}
		}
	}
	return listed
}

// root is the workspace that the package belongs to, or itself.
func (pkg jsPackage) root() jsPackage {
	return memo(pkg.tree, "workspace", pkg.dir, func() jsPackage {
		for dir := range upwards(pkg.dir) {
			if above := packageAt(pkg.tree, dir); above.lists(pkg.dir) {
				return above
			}
		}
		return pkg
	})
}

func (pkg jsPackage) members() []jsPackage {
	return filter(jsPackages(pkg.tree), func(m jsPackage) bool { return m.dir != pkg.dir && m.root().dir == pkg.dir })
}

// A manager is a package manager, with the way in which it is told to run things.
type manager struct {
	name, test, exec string
	lockfiles        []string
}

var managers = []manager{
	{"pnpm", "pnpm test", "pnpm exec ", []string{"pnpm-lock.yaml"}},
	{"yarn", "yarn test", "yarn run ", []string{"yarn.lock"}},
	{"bun", "bun run test", "bun run ", []string{"bun.lock", "bun.lockb"}},
	{"npm", "npm test", "npx --no-install ", []string{"npm-shrinkwrap.json", "package-lock.json"}},
}

func managerNamed(name string) (manager, bool) {
	i := slices.IndexFunc(managers, func(m manager) bool { return m.name == name })
	return managers[max(i, 0)], i >= 0
}

// manager finds the package's manager, and the file that selects it.
func (pkg jsPackage) manager() (m manager, by string) {
	for dir := range upwards(pkg.dir) {
		above := packageAt(pkg.tree, dir)
		pinned, _, _ := strings.Cut(above.doc.text("packageManager"), "@")
		for _, name := range []string{pinned, above.doc.text("devEngines.packageManager.name")} {
			if m, ok := managerNamed(name); ok {
				return m, above.manifest()
			}
		}
		for _, m := range managers {
			if lock := pkg.tree.first(dir, m.lockfiles...); lock != "" {
				return m, lock
			}
		}
		if workspace := pkg.tree.first(dir, "pnpm-workspace.yaml"); workspace != "" {
			m, _ = managerNamed("pnpm")
			return m, workspace
		}
	}
	m, _ = managerNamed("npm")
	return m, ""
}

func (javascript) detect(t *tree, _ string) ([]proof.Check, error) {
	packages := jsPackages(t)
	if len(packages) == 0 {
		packages = []jsPackage{packageAt(t, "")}
	}
	var checks []proof.Check
	for _, pkg := range packages {
		if _, err := readJSON(t, pkg.manifest()); err != nil && t.has(pkg.manifest()) {
			return nil, err
		}
		for _, c := range pkg.checks() {
			if !pkg.onlyDelegates(c) && !alreadyRun(t, checks, c) {
				checks = append(checks, c)
			}
		}
	}
	return checks, nil
}

// scriptNames lists the scripts that may be a kind of check, the likeliest first.
func scriptNames(kind proof.Kind) []string {
	switch kind {
	case proof.KindTypecheck:
		return typecheckNames
	case proof.KindLint:
		return []string{"lint", "lint:check", "lint:ci"}
	}
	return []string{"test", "test:run", "test:ci", "test:once", "test:unit"}
}

func (pkg jsPackage) checks() []proof.Check {
	m, by := pkg.manager()
	var checks []proof.Check
	for _, kind := range kindOrder {
		c := proof.Check{Name: m.name, Kind: kind, Dir: pkg.dir}
		switch name := pkg.scriptFor(kind); {
		case name != "":
			c.Command, c.Why = m.name+" run "+name, pkg.manifest()+" has the script "+name
			if name == "test" {
				c.Command = m.test
			}
		case pkg.leftToRoot(kind):
		case kind == proof.KindTest:
			c.Command, c.Why = pkg.impliedTest(m)
		case kind == proof.KindTypecheck && len(follow(pkg.tree, checks...).using("tsc")) == 0:
			c.Command, c.Why = pkg.impliedTypecheck(m)
		}
		if by != "" && strings.HasPrefix(c.Command, m.name) {
			c.Why += "; " + by + " selects " + m.name
		}
		if c.Command != "" && (kind != proof.KindTest || !pkg.awaitsTests(c)) {
			checks = append(checks, c)
		}
	}
	return checks
}

const restless = match.Words("--watch --watchAll --ui --fix --write watch nodemon")

// scriptFor picks the script for a kind of check. One that watches or rewrites
// files comes last, and one that does nothing, like npm's placeholder, never.
func (pkg jsPackage) scriptFor(kind proof.Kind) string {
	names := filter(scriptNames(kind), func(name string) bool {
		s, ok := readShell(pkg.script(name), pkg.dir, "")
		return !ok || slices.ContainsFunc(s.calls, func(c call) bool { return !inert.Has(c.name()) })
	})
	if kind == proof.KindTypecheck {
		names = append(names, filter([]string{"check", "types"}, pkg.checksTypes)...)
	}
	calm := filter(names, func(name string) bool { return !restless.Any(strings.Fields(pkg.script(name))) })
	return slices.Concat(calm, names, []string{""})[0]
}

// checksTypes reports whether a script with a vague name runs a type checker, and no other check.
func (pkg jsPackage) checksTypes(script string) bool {
	s, _ := readShell(pkg.script(script), pkg.dir, "")
	kinds := set{}
	for _, c := range s.calls {
		if kind, known := kindOfCall(c); known || scriptRunners.Has(c.name()) {
			kinds[string(kind)] = true
		}
	}
	return len(kinds) == 1 && kinds[string(proof.KindTypecheck)]
}

// leftToRoot reports whether the package's workspace has a script for a kind of check.
func (pkg jsPackage) leftToRoot(kind proof.Kind) bool {
	return pkg.root().dir != pkg.dir && pkg.root().scriptFor(kind) != ""
}

// ownFiles lists the package's code, without that of packages and samples within it.
func (pkg jsPackage) ownFiles() []string {
	return memo(pkg.tree, "own files", pkg.dir, func() []string {
		return filter(pkg.tree.under(pkg.dir), func(p string) bool {
			return languageOf(p) == langJS && !inFolder(below(p, pkg.dir), foreignFolders) && packageOf(pkg.tree, dirOf(p)).dir == pkg.dir
		})
	})
}

const foreignFolders = match.Words("node_modules vendor third_party testdata fixtures __fixtures__ templates examples")

// impliedTest finds the runner of a package that has tests and no script for them.
func (pkg jsPackage) impliedTest(m manager) (command, why string) {
	for _, p := range filter(pkg.ownFiles(), func(p string) bool { return testSide(pkg.tree, p) }) {
		switch imported := jsSpecifiers(pkg.tree, p); {
		case slices.Contains(imported, "node:test"):
			return "node --test", p + " uses node:test"
		case slices.Contains(imported, "bun:test"):
			return "bun test", p + " uses bun:test"
		case pkg.has("vitest"):
			return m.exec + "vitest run", pkg.manifest() + " depends on vitest"
		case pkg.has("jest"):
			return m.exec + "jest", pkg.manifest() + " depends on jest"
		}
	}
	return "", ""
}

func (pkg jsPackage) impliedTypecheck(m manager) (command, why string) {
	config := pkg.tree.first(pkg.dir, "tsconfig.json")
	uses := func(extensions match.Words) bool {
		return slices.ContainsFunc(pkg.ownFiles(), func(p string) bool { return extensions.Has(path.Ext(p)) && !namedLikeConfig(p) })
	}
	// tsc cannot read the components of these frameworks.
	if config == "" || !pkg.has("typescript") || len(pkg.members()) > 0 || !uses(".ts .tsx .mts .cts") || uses(".vue .svelte .astro") {
		return "", ""
	}
	// tsc passes a configuration that only refers to others, without reading them.
	var commands []string
	if doc := jsonOf(pkg.tree, config); doc["files"] != nil && len(doc.list("files"))+len(doc.list("include")) == 0 {
		walk("", doc["references"], func(key string, v any) {
			if p, ok := v.(string); ok && key == "path" {
				commands = append(commands, m.exec+"tsc --noEmit -p "+shell.Quote(p))
			}
		})
	} else {
		commands = []string{m.exec + "tsc --noEmit"}
	}
	return strings.Join(commands, " && "), config + " configures TypeScript"
}

// awaitsTests reports whether a nested package has a runner and nothing for it
// to run, which could never pass.
func (pkg jsPackage) awaitsTests(c proof.Check) bool {
	if pkg.dir == "" || len(traceOf(pkg.tree, c).using("vitest", "jest", "node:--test")) == 0 {
		return false
	}
	return !slices.ContainsFunc(pkg.tree.under(pkg.dir), func(p string) bool {
		return languageOf(p) == langJS && (testSide(pkg.tree, p) || definesJSTests(pkg.tree, p) || strings.Contains(pkg.tree.text(p), inSourceGuard))
	})
}

// onlyDelegates reports whether a check does no more than run checks of the
// packages below, which then stand in for it.
func (pkg jsPackage) onlyDelegates(c proof.Check) bool {
	tr := traceOf(pkg.tree, c)
	inner := filter(jsPackages(pkg.tree), func(m jsPackage) bool { return m.dir != pkg.dir && tr.tasks[m.manifest()] != nil })
	if len(inner) == 0 {
		return false
	}
	var own []proof.Check
	for _, m := range inner {
		for _, name := range scriptNames(c.Kind) {
			if name == m.scriptFor(c.Kind) || name == scriptNames(c.Kind)[0] {
				own = append(own, proof.Check{Command: "npm run " + name, Dir: m.dir})
			}
		}
	}
	return follow(pkg.tree, own...).work.holds(tr.work)
}
