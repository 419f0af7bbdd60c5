package node

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// outdated believes only what is sure, so it misses an upgrade that only yarn's or bun's lockfile has.
func outdated(r ecosystem.InstallRequest) string {
	for _, pkg := range jsPackages(r.Wanted) {
		dir := disk.Under(r.Project, pkg.dir)
		// A separate package that was never installed would only be compared with what lies above it.
		if top := pkg.root().dir; top != "" && !disk.IsDir(filepath.Join(disk.Under(r.Project, top), modulesFolder)) {
			continue
		}
		if words := cmp.Or(pkg.behindLock(r.Installed, dir), pkg.behindManifest(r.Installed, dir)); words != "" {
			return words
		}
	}
	return ""
}

// behindLock finds in dir a version that the base locked, and that the change does not.
func (pkg jsPackage) behindLock(base *ecosystem.Tree, dir string) string {
	lock := pkg.tree.First(pkg.dir, lockfilesOf(pkg)...)
	switch {
	case !base.Has(lock) || base.Text(lock) == pkg.tree.Text(lock):
		return ""
	case results.ReadText(filepath.Join(dir, modulesFolder, ".pnpm", "lock.yaml")) == base.Text(lock):
		return lock + " has changed since the packages were installed. Run `pnpm install`"
	case path.Ext(lock) != ".json":
		return ""
	}
	before, after := base.JSON(lock).Table("packages"), pkg.tree.JSON(lock).Table("packages")
	for _, place := range after.Keys() {
		old, wanted := formats.AsTable(before[place]).Text("version"), formats.AsTable(after[place]).Text("version")
		if old != "" && old != wanted && slash.InFolder(place, modulesFolder) && installedVersion(dir, place) == old {
			return fmt.Sprintf("%s has %s at %s, but %s is installed. Run `npm ci`", lock, place, wanted, old)
		}
	}
	return ""
}

// behindManifest finds in dir another major version of a package than the change asks for.
func (pkg jsPackage) behindManifest(base *ecosystem.Tree, dir string) string {
	was, now := packageAt(base, pkg.dir).dependencies(), pkg.dependencies()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		wanted := plainRange.Groups(now[name])
		if wanted == nil || now[name] == was[name] || was[name] == "" || pkg.overrides(name) {
			continue
		}
		if has := installedVersion(dir, modulesFolder+"/"+name); has != "" && !strings.HasPrefix(has, wanted[1]+".") {
			m, _ := pkg.manager()
			return fmt.Sprintf("%s asks for %s %s, but %s is installed. Run `%s install`", pkg.manifest(), name, now[name], has, m.name)
		}
	}
	return ""
}

// plainRange matches a range that keeps to one major number, and captures that.
var plainRange = match.Regexp(`^[\^~]?(\d+)(?:\.[\dx]+){0,2}$`)

// overrides reports whether the workspace may force another version of a package than its members ask for.
func (pkg jsPackage) overrides(name string) bool {
	return strings.Contains(pkg.root().doc.Only(overrideFields...).String()+pkg.tree.Text(slash.Join(pkg.root().dir, "pnpm-workspace.yaml")), name)
}

// installedVersion is the version of the package at a place in dir or, as node looks for it, above dir.
func installedVersion(dir, place string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if doc, err := formats.DecodeJSON(results.ReadText(filepath.Join(disk.Under(dir, place), "package.json"))); err == nil && doc.Text("version") != "" {
			return doc.Text("version")
		}
	}
	return ""
}
