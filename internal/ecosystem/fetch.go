package ecosystem

import (
	"slices"
	"strings"
)

// Fetches lists the downloads that Go and cargo make for themselves, unless a
// check has no network. None runs the project's code.
func Fetches(files Files) (steps []Install) {
	t := newTree(files)
	add := func(manifest, lock, command string) {
		if !slices.ContainsFunc(strings.Split(manifest, "/"), func(name string) bool { return name == "vendor" || name == "testdata" }) {
			steps = append(steps, Install{Dir: dirOf(manifest), Command: command, inputs: t.text(manifest) + t.text(join(dirOf(manifest), lock))})
		}
	}
	for _, manifest := range t.named("go.mod") {
		if strings.Contains(t.text(manifest), "require") && !t.has(join(dirOf(manifest), "vendor/modules.txt")) {
			add(manifest, "go.sum", "go mod download")
		}
	}
	for _, manifest := range t.named("Cargo.toml") {
		dir := dirOf(manifest)
		if dir == "" || t.has(join(dir, "Cargo.lock")) || t.nearest(dirOf(dir), "Cargo.toml") == "" {
			// From the root, cargo reads none of the project's configuration, which can name programs to run.
			add(manifest, "Cargo.lock", `cd / && cargo fetch --manifest-path "$OLDPWD/Cargo.toml"`)
		}
	}
	return steps
}
