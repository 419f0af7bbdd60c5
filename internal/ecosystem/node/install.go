package node

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

func installs(r ecosystem.InstallRequest) []ecosystem.Install {
	before, now := r.Installed, r.Wanted
	var steps []ecosystem.Install
	for _, pkg := range match.Filter(jsPackages(now), func(pkg jsPackage) bool { return pkg.root().dir == pkg.dir }) {
		old := packageAt(before, pkg.dir)
		m, _ := pkg.manager()
		lock := now.First(pkg.dir, m.lockfiles.List()...)
		added := ecosystem.MissingFrom(old.requirements(), pkg.requirements())
		step := ecosystem.Install{Dir: pkg.dir, Inputs: pkg.installInputs(m) + lockedVersions(now, lock), Into: slash.Join(pkg.dir, "node_modules"), Adds: len(added) > 0}
		// A change's first lockfile only writes down what was there.
		sameLock := !before.Has(lock) && !r.Back || lockedVersions(before, lock) == lockedVersions(now, lock)
		switch {
		case sameLock && old.installInputs(m) == pkg.installInputs(m), lock == "" && len(added) == 0:
			continue
		case lock == "" && (r.Back || before.First(pkg.dir, lockfilesOf(old)...) != ""):
			step.Reason = fmt.Sprintf("%s asks for %s, and there is no lockfile", pkg.manifest(), added[0])
		case !r.Back && before.Has(old.manifest()) && old.installHooks() != pkg.installHooks():
			step.Reason = "it also changes the scripts or settings that take part in installing them"
		case !r.Back && slices.ContainsFunc(added, replacesJSTool):
			step.Reason = "it replaces a test tool: " + added[slices.IndexFunc(added, replacesJSTool)]
		case lock == "":
			step.Command = unlockedInstall(m)
		default:
			step.Command = frozenInstall(m, now.Text(lock))
		}
		steps = append(steps, step)
	}
	return steps
}

func lockfilesOf(pkg jsPackage) []string {
	m, _ := pkg.manager()
	return m.lockfiles.List()
}

// unlockedInstall serves a project that keeps no lockfile.
func unlockedInstall(m manager) string {
	switch m.name {
	case "npm":
		return "npm install --no-package-lock --include=dev --prefer-offline --no-audit --no-fund"
	case "bun":
		return "bun install --no-save"
	}
	return m.name + " install --no-lockfile"
}

func frozenInstall(m manager, lock string) string {
	switch {
	case m.name == "npm":
		return "npm ci --include=dev --prefer-offline --no-audit --no-fund"
	case m.name == "bun":
		return "bun install --frozen-lockfile"
	case m.name == "yarn" && strings.Contains(lock, "__metadata"):
		return "yarn install --immutable"
	}
	return m.name + " install --frozen-lockfile --prefer-offline"
}

func (pkg jsPackage) withMembers() []jsPackage { return append([]jsPackage{pkg}, pkg.members()...) }

var overrideFields = []string{"overrides", "resolutions", "pnpm.overrides", "pnpm.patchedDependencies", "patchedDependencies"}

// requirements lists what a workspace asks for, each as "name spec".
func (pkg jsPackage) requirements() []string {
	var all []string
	add := func(name string, v any) {
		if spec, ok := v.(string); ok {
			all = append(all, name+" "+spec)
		}
	}
	for _, member := range pkg.withMembers() {
		for _, field := range slices.Concat(dependencyFields, overrideFields) {
			formats.Walk("", member.doc.Get(field), add)
		}
	}
	formats.Walk("", map[string]any(pkg.tree.YAML(slash.Join(pkg.dir, "pnpm-workspace.yaml")).Only("catalog", "catalogs", "overrides", "patchedDependencies")), add)
	return all
}

var packageStem = match.Regexp(`[\w.]+`)

var unpublished = match.Regexp(`^(?:@?[^@ ]+)(?:@\S*)? (?:[a-z+]+:|.*/)`)

// replacesJSTool reports whether a requirement takes a runner from anywhere but its own releases.
func replacesJSTool(requirement string) bool {
	name := packageStem.Compiled().FindString(requirement)
	if strings.HasPrefix(requirement, "@") {
		name = "@" + name
	}
	return testLibraries.Has(name) &&
		unpublished.Matches(requirement) && !strings.Contains(requirement, " catalog:")
}

// installInputs is what decides a workspace's dependencies, besides its lockfile.
func (pkg jsPackage) installInputs(m manager) string {
	inputs := pkg.requirements()
	folders := []string{slash.Join(pkg.dir, "patches")}
	for _, member := range pkg.withMembers() {
		if member.dir != pkg.dir {
			inputs = append(inputs, member.dir, member.doc.Only("name", "bin").String())
		}
		// npm links a local folder, but the others copy it.
		for _, spec := range slices.Sorted(maps.Values(member.dependencies())) {
			if local, ok := strings.CutPrefix(spec, "file:"); ok && (m.name != "npm" || pkg.tree.Has(slash.Join(member.dir, local))) {
				folders = append(folders, slash.Join(member.dir, local))
			}
		}
	}
	for _, folder := range folders {
		for _, p := range append([]string{folder}, pkg.tree.Under(folder)...) {
			if pkg.tree.Has(p) {
				inputs = append(inputs, p, pkg.tree.Text(p))
			}
		}
	}
	return strings.Join(inputs, ecosystem.KeySeparator)
}

// installHooks is the project's own code that an install runs, which could alter a runner.
func (pkg jsPackage) installHooks() string {
	var hooks []string
	for _, member := range pkg.withMembers() {
		for _, name := range []string{"preinstall", "install", "postinstall", "prepare"} {
			if body := member.script(name); body != "" {
				hooks = append(hooks, member.dir, name, body)
			}
		}
	}
	for _, name := range []string{".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", "bunfig.toml"} {
		hooks = append(hooks, pkg.tree.Text(slash.Join(pkg.dir, name)))
	}
	return strings.Join(hooks, ecosystem.KeySeparator)
}

// lockedVersions is a lockfile without the project's own version, which npm repeats there.
func lockedVersions(t *ecosystem.Tree, lock string) string {
	if path.Ext(lock) != ".json" {
		return t.Text(lock)
	}
	doc, err := formats.DecodeJSON(t.Text(lock))
	if err != nil {
		return t.Text(lock)
	}
	delete(doc, "version")
	delete(formats.AsTable(doc.At("packages", "")), "version")
	return doc.String()
}

func localPackages(t *ecosystem.Tree) map[string][]string {
	paths := map[string][]string{}
	for _, p := range t.Own("package.json") {
		paths[p] = formats.RelativePathsIn(t.JSON(p).Only(slices.Concat(dependencyFields, overrideFields)...))
	}
	return paths
}

func recordsPaths(p string) bool {
	name := path.Base(p)
	return path.Base(slash.Dir(p)) == ".bin" || name == ".modules.yaml" || strings.HasPrefix(name, ".pnpm-workspace-state")
}
