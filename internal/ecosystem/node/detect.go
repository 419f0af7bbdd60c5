package node

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

func detect(t *ecosystem.Tree, project string) ([]proof.Check, error) {
	packages := jsPackages(t)
	if len(packages) == 0 {
		packages = []jsPackage{packageAt(t, "")}
	}
	var checks []proof.Check
	for _, pkg := range packages {
		if _, err := t.ReadJSON(pkg.manifest()); err != nil && t.Has(pkg.manifest()) {
			return nil, err
		}
		own := pkg.checks()
		if len(own) == 1 && own[0].Kind == proof.KindBuild && pkg.neverInstalled(project) {
			continue // Such as a site's, in a project that is about something else.
		}
		for _, c := range own {
			if !pkg.onlyDelegates(c) && !t.AlreadyRun(checks, c) {
				checks = append(checks, c)
			}
		}
	}
	return checks, nil
}

// neverInstalled reports whether the package has dependencies, and the project's folder lacks them.
func (pkg jsPackage) neverInstalled(project string) bool {
	if project == "" || len(pkg.root().requirements()) == 0 {
		return false
	}
	for dir := range slash.Upwards(pkg.dir) {
		if disk.Exists(disk.Under(project, slash.Join(dir, "node_modules"))) || disk.Exists(disk.Under(project, slash.Join(dir, ".pnp.cjs"))) {
			return false
		}
		if dir == pkg.root().dir {
			break
		}
	}
	return true
}

// scriptNames lists the scripts that may be a kind of check, the likeliest first.
func scriptNames(kind proof.Kind) []string {
	switch kind {
	case proof.KindTypecheck:
		return append(ecosystem.TypecheckTasks.List(), "tsc")
	case proof.KindLint:
		return []string{"lint", "lint:check", "lint:ci"}
	case proof.KindBuild:
		return []string{"build"}
	}
	return []string{"test", "test:run", "test:ci", "test:once", "test:unit"}
}

func (pkg jsPackage) checks() []proof.Check {
	m, by := pkg.manager()
	var checks []proof.Check
	for _, kind := range ecosystem.Kinds {
		c := proof.Check{Name: m.name, Kind: kind, Dir: pkg.dir}
		switch name := pkg.scriptFor(kind); {
		case name != "":
			c.Command, c.Why = m.name+" run "+name, pkg.manifest()+" has the script "+name
			if name == "test" {
				c.Command = m.test
			}
			if plain, ok := pkg.tree.Plain(c, m.exec); ok && pkg.tree.TraceOf(c).Installs() {
				c = plain
			}
		case pkg.leftToRoot(kind):
		case kind == proof.KindTest:
			c.Command, c.Why = pkg.impliedTest(m)
		case kind == proof.KindTypecheck && len(pkg.tree.Follow(checks...).Using("tsc")) == 0:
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

const watchesOrRewrites = match.Words("--watch --watchAll --ui --fix --write watch nodemon")

// scriptFor picks the script for a kind of check. One that watches or rewrites
// files comes last, and one that does nothing, like npm's placeholder, never.
func (pkg jsPackage) scriptFor(kind proof.Kind) string {
	if kind == proof.KindBuild {
		return pkg.buildScript()
	}
	names := match.Filter(scriptNames(kind), func(name string) bool {
		s, ok := pkg.tree.ReadShell(pkg.script(name), pkg.dir, "")
		return !ok || slices.ContainsFunc(s.Calls, func(c shell.Call) bool { return !shell.Inert.Has(c.Name()) })
	})
	if kind == proof.KindTypecheck {
		names = append(names, match.Filter([]string{"check", "types"}, pkg.checksTypes)...)
	}
	calm := match.Filter(names, func(name string) bool { return !watchesOrRewrites.Any(strings.Fields(pkg.script(name))) })
	return slices.Concat(calm, names, []string{""})[0]
}

// buildScript is "build" if that script is a check: one that is safe to run, and
// that the workspace's own build, if it has one, does not leave out.
func (pkg jsPackage) buildScript() string {
	own, _ := pkg.task("build")
	if pkg.script("build") == "" || pkg.build() != own {
		return ""
	}
	whole, defined := pkg.root().task("build")
	if tr := pkg.tree.TraceOf(whole); defined && !tr.Tasks[pkg.manifest()]["build"] {
		return ""
	}
	return "build"
}

// checksTypes reports whether a script with a vague name runs a type checker, and no other check.
// One that is told to write files is there to generate them.
func (pkg jsPackage) checksTypes(script string) bool {
	const emits = match.Words("--declaration --emitDeclarationOnly --declarationDir --outDir --outFile")
	if words := strings.Fields(pkg.script(script)); emits.Any(words) && !slices.Contains(words, "--noEmit") {
		return false
	}
	s, _ := pkg.tree.ReadShell(pkg.script(script), pkg.dir, "")
	kinds := match.Set{}
	for _, c := range s.Calls {
		if kind, known := pkg.tree.KindOfCall(c); known || pkg.tree.RunsTasks(c) {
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
	return ecosystem.Memo(pkg.tree, "own files", pkg.dir, func() []string {
		return match.Filter(pkg.tree.Under(pkg.dir), func(p string) bool {
			return isJS(p) && !slash.InFolder(slash.Below(p, pkg.dir), foreignFolders) && packageOf(pkg.tree, slash.Dir(p)).dir == pkg.dir
		})
	})
}

const foreignFolders = match.Words("node_modules vendor third_party testdata fixtures __fixtures__ templates examples")

// impliedTest finds the runner of a package that has tests and no script for them.
func (pkg jsPackage) impliedTest(m manager) (command, why string) {
	for _, p := range match.Filter(pkg.ownFiles(), pkg.tree.TestSide) {
		switch imported := jsSpecifiers(pkg.tree, p); {
		case slices.Contains(imported, "node:test") && !underDeno(pkg.tree, p):
			return "node --test", p + " uses node:test"
		case slices.Contains(imported, "bun:test"):
			return "bun test", p + " uses bun:test"
		case slices.Contains(imported, "ava") && pkg.has("ava"):
			return m.exec + "ava", p + " uses ava"
		case pkg.has("vitest"):
			return m.exec + "vitest run", pkg.manifest() + " depends on vitest"
		case pkg.has("jest"):
			return m.exec + "jest", pkg.manifest() + " depends on jest"
		}
	}
	return "", ""
}

// underDeno reports whether a file's nearest manifest is Deno's, which runs node:test too.
func underDeno(t *ecosystem.Tree, p string) bool {
	return strings.HasPrefix(path.Base(t.Nearest(slash.Dir(p), "package.json", "deno.json", "deno.jsonc")), "deno.")
}

func (pkg jsPackage) impliedTypecheck(m manager) (command, why string) {
	config := pkg.tree.First(pkg.dir, "tsconfig.json")
	uses := func(extensions match.Words) bool {
		return slices.ContainsFunc(pkg.ownFiles(), func(p string) bool { return extensions.Has(path.Ext(p)) && !pkg.tree.NamedLikeConfig(p) })
	}
	// tsc cannot read the components of these frameworks.
	if config == "" || !pkg.has("typescript") || len(pkg.members()) > 0 || !uses(".ts .tsx .mts .cts") || uses(".vue .svelte .astro") {
		return "", ""
	}
	// tsc passes a configuration that only refers to others, without reading them.
	var commands []string
	if doc := pkg.tree.JSON(config); doc["files"] != nil && len(doc.List("files"))+len(doc.List("include")) == 0 {
		formats.Walk("", doc["references"], func(key string, v any) {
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
	if pkg.dir == "" || len(pkg.tree.TraceOf(c).Using("vitest jest ava "+nodeTest)) == 0 {
		return false
	}
	return !slices.ContainsFunc(pkg.tree.Under(pkg.dir), func(p string) bool {
		return isJS(p) && (pkg.tree.TestSide(p) || definesJSTests(pkg.tree, p) || strings.Contains(pkg.tree.Text(p), inSourceGuard))
	})
}

// onlyDelegates reports whether a check does no more than run checks of the
// packages below, which then stand in for it.
func (pkg jsPackage) onlyDelegates(c proof.Check) bool {
	tr := pkg.tree.TraceOf(c)
	inner := match.Filter(jsPackages(pkg.tree), func(m jsPackage) bool { return m.dir != pkg.dir && tr.Tasks[m.manifest()] != nil })
	if len(inner) == 0 {
		return false
	}
	var tasks []task
	for _, m := range inner {
		for _, name := range scriptNames(c.Kind) {
			if name == m.scriptFor(c.Kind) || name == scriptNames(c.Kind)[0] {
				tasks = append(tasks, task{m, name})
			}
		}
	}
	// What the project puts before a package's check is run for it.
	var own []proof.Check
	for _, k := range append(prerequisites(tasks), tasks...) {
		own = append(own, proof.Check{Command: "npm run " + shell.Quote(k.name), Dir: k.pkg.dir})
	}
	if c.Kind == proof.KindBuild {
		return pkg.tree.Follow(own...).Includes(tr)
	}
	return pkg.tree.Follow(own...).Work.Holds(tr.Work)
}
