package rust

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// cargoRoot is the manifest of the workspace that a package belongs to, or its own.
func cargoRoot(t *ecosystem.Tree, manifest string) string {
	for dir := range slash.Upwards(slash.Dir(manifest)) {
		root := slash.Join(dir, "Cargo.toml")
		doc := t.TOML(root)
		if doc["workspace"] == nil {
			continue
		}
		member := slash.Below(slash.Dir(manifest), dir)
		listed := func(key string) bool {
			return slices.ContainsFunc(doc.List(key), func(glob string) bool { return slash.Matches(slash.Join(glob), member) })
		}
		if root == manifest || !listed("workspace.exclude") && (listed("workspace.members") || slices.Contains(cargoPaths(doc), member)) {
			return root
		}
		break
	}
	return manifest
}

// cargoPaths lists the folders of a manifest's path dependencies.
func cargoPaths(doc formats.Table) []string {
	var paths []string
	for _, name := range match.Filter(doc.Keys(), func(name string) bool {
		return strings.HasSuffix(name, "dependencies") || name == "workspace" || name == "target" || name == "patch" || name == "replace"
	}) {
		formats.Walk(name, doc[name], func(key string, v any) {
			if p, ok := v.(string); ok && key == "path" {
				paths = append(paths, slash.Join(p))
			}
		})
	}
	return paths
}

func cargoCovers(t *ecosystem.Tree, c shell.Call, p string) bool {
	manifest, own := t.Nearest(c.Dir, "Cargo.toml"), t.Nearest(slash.Dir(p), "Cargo.toml")
	for _, named := range c.Args.Values("--manifest-path") {
		manifest = slash.Join(c.Dir, named)
	}
	return own != "" && (cargoRoot(t, own) == cargoRoot(t, manifest) ||
		slices.ContainsFunc(cargoPaths(t.TOML(manifest)), func(dir string) bool { return slash.Join(slash.Dir(manifest), dir) == slash.Dir(own) }))
}

func crateName(t *ecosystem.Tree, manifest string) string {
	return t.TOML(manifest).Text("package.name")
}

func localCrates(t *ecosystem.Tree) map[string][]string {
	paths := map[string][]string{}
	for _, p := range t.Own("Cargo.toml") {
		paths[p] = cargoPaths(t.TOML(p))
	}
	return paths
}

func fetches(t *ecosystem.Tree) (steps []ecosystem.Install) {
	// From the root, cargo reads none of the project's configuration, which can name programs to run.
	const fetch = `cd / && cargo fetch --manifest-path "$OLDPWD/Cargo.toml"`
	for _, p := range t.Named("Cargo.toml") {
		dir := slash.Dir(p)
		lock := slash.Join(dir, "Cargo.lock")
		if dir == "" || t.Has(lock) || t.Nearest(slash.Dir(dir), "Cargo.toml") == "" {
			steps = append(steps, ecosystem.Install{Dir: dir, Command: fetch, Inputs: t.Text(p) + t.Text(lock)})
		}
	}
	return steps
}
