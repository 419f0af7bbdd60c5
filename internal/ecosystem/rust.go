package ecosystem

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

type rust struct{}

func (rust) detect(t *tree, _ string) ([]proof.Check, error) {
	var checks []proof.Check
	for _, p := range manifests(t, "Cargo.toml") {
		doc, err := readTOML(t, p)
		if err != nil {
			return nil, err
		}
		if cargoRoot(t, p) != p || doc.get("package.metadata.cargo-fuzz") != nil || doc["package"] == nil && doc["workspace"] == nil {
			continue
		}
		scope, why := "", p+" is a cargo package"
		if doc["workspace"] != nil {
			scope, why = " --workspace", p+" is a cargo workspace"
		}
		check := proof.Check{Name: "cargo", Kind: proof.KindTest, Command: "cargo test" + scope, Dir: dirOf(p), Why: why}
		if !hasRustTests(t, dirOf(p)) {
			check.Kind, check.Command, check.Why = proof.KindTypecheck, "cargo check"+scope, why+" without tests"
		}
		checks = append(checks, check)
		if sign, strict := clippySign(t, p, doc); sign != "" {
			checks = append(checks, proof.Check{
				Name: "clippy", Kind: proof.KindLint, Command: "cargo clippy" + scope + strict, Dir: dirOf(p), Why: sign + " uses clippy",
			})
		}
	}
	return checks, nil
}

func hasRustTests(t *tree, dir string) bool {
	return slices.ContainsFunc(t.under(dir), func(p string) bool {
		return languageOf(p) == langRust && (testSide(t, p) || containsAny(t.text(p), "test]", "test(", "test)", "```", "doc = include_str"))
	})
}

var deniesWarnings = match.Regexp(`clippy.*(-D ?warnings|--deny[ =]warnings)`)

// clippySign names a file that shows that the project uses clippy, and gives
// the arguments that make warnings fail if the project does that.
func clippySign(t *tree, manifest string, doc table) (sign, strict string) {
	dir := dirOf(manifest)
	if sign = t.nearest(dir, "clippy.toml", ".clippy.toml"); doc.get("lints.clippy") != nil || doc.get("workspace.lints.clippy") != nil {
		sign = manifest
	}
	for _, p := range append([]string{".gitlab-ci.yml", ".pre-commit-config.yaml"}, t.under(".github/workflows")...) {
		if deniesWarnings.Matches(t.text(p)) {
			return p, " -- -D warnings"
		}
		if sign == "" && strings.Contains(t.text(p), "clippy") {
			sign = p
		}
	}
	return sign, ""
}

// cargoRoot is the manifest of the workspace that a package belongs to, or its own.
func cargoRoot(t *tree, manifest string) string {
	for dir := range upwards(dirOf(manifest)) {
		root := join(dir, "Cargo.toml")
		doc := tomlOf(t, root)
		if doc["workspace"] == nil {
			continue
		}
		member := below(dirOf(manifest), dir)
		listed := func(key string) bool {
			return slices.ContainsFunc(doc.list(key), func(glob string) bool { return matches(join(glob), member) })
		}
		if root == manifest || !listed("workspace.exclude") && (listed("workspace.members") || slices.Contains(cargoPaths(doc), member)) {
			return root
		}
		break
	}
	return manifest
}

// cargoPaths lists the folders of a manifest's path dependencies.
func cargoPaths(doc table) []string {
	var paths []string
	for _, name := range filter(doc.keys(), func(name string) bool {
		return strings.HasSuffix(name, "dependencies") || name == "workspace" || name == "target" || name == "patch" || name == "replace"
	}) {
		walk(name, doc[name], func(key string, v any) {
			if p, ok := v.(string); ok && key == "path" {
				paths = append(paths, join(p))
			}
		})
	}
	return paths
}

func cargoCovers(t *tree, c call, p string) bool {
	manifest, own := t.nearest(c.dir, "Cargo.toml"), t.nearest(dirOf(p), "Cargo.toml")
	for _, named := range c.args.Values("--manifest-path") {
		manifest = join(c.dir, named)
	}
	return own != "" && (cargoRoot(t, own) == cargoRoot(t, manifest) ||
		slices.ContainsFunc(cargoPaths(tomlOf(t, manifest)), func(dir string) bool { return join(dirOf(manifest), dir) == dirOf(own) }))
}

func (rust) classify(ch *change, p string) (Part, bool) {
	t := ch.home(p)
	switch {
	case vendored(p):
		return Part{}, false
	case path.Base(p) == "Cargo.toml" && !isSample(p):
		return classifyCargo(ch, p), true
	case languageOf(p) != langRust:
		return Part{}, false
	case rustTestFile(t, p):
		if rustOf(t, p).holdsTests() {
			return Part{Role: proof.RoleTest}, true
		}
		return Part{Role: proof.RoleSupport}, true
	case testSide(t, p) && !inFolder(p, "src"):
		return Part{Role: proof.RoleSupport}, true
	}
	moved, arrived := set{}, map[string]movedTest{}
	for _, m := range memo(ch.candidate, "rust moves", "", func() []rustMove { return rustMoves(ch) }) {
		if m.from == p || m.to == p {
			moved[m.item.key()] = true
		}
		if m.to == p {
			arrived[m.item.key()] = movedTest{m.item.code(), ch.base.text(m.from)[m.item.start:m.item.end]}
		}
	}
	return ch.mixed(p, proof.RoleTest, func(source, checks string) (string, bool) {
		return (&rustGraft{source: source, checks: checks, moved: moved, arrived: arrived}).run(), true
	}), true
}

// rustTestFile reports whether the whole file is compiled only for tests.
func rustTestFile(t *tree, p string) bool {
	return memo(t, "rust test file", p, func() bool {
		t.memos[[2]string{"rust test file", p}] = false // ends cycles of modules
		manifest := t.nearest(dirOf(p), "Cargo.toml")
		crate, named := dirOf(manifest), false
		walk("", tomlOf(t, manifest)["test"], func(key string, v any) {
			named = named || key == "path" && join(crate, fmt.Sprint(v)) == p && stem(p) != "lib" && p != join(crate, "src/main.rs")
		})
		if named || within(p, join(crate, "tests")) || rustOf(t, p).gated() || isDevCrate(t, manifest) {
			return true
		}
		return declaredForTests(t, p, crate)
	})
}

// declaredForTests reports whether every `mod` that brings the file in is test code.
func declaredForTests(t *tree, p, crate string) bool {
	name := stem(p)
	if name == "mod" {
		name = path.Base(dirOf(p))
	}
	found := false
	for q := range t.around(p, crate, func(q string) bool { return languageOf(q) == langRust && within(p, dirOf(q)) }) {
		if !strings.Contains(t.text(q), name) {
			continue
		}
		for _, gated := range declarations(rustOf(t, q), q, moduleFolder(q), p) {
			if !gated && !rustTestFile(t, q) {
				return false
			}
			found = true
		}
	}
	return found
}

func moduleFolder(p string) string {
	if name := stem(p); name != "lib" && name != "main" && name != "mod" && dirOf(p) != "" {
		return join(dirOf(p), name)
	}
	return dirOf(p)
}

// declarations tells, for each `mod` in the item that refers to target, whether it is gated.
func declarations(it *rustItem, file, folder, target string) []bool {
	var found []bool
	for _, child := range filter(it.children, func(c *rustItem) bool { return c.keyword == "mod" }) {
		module := join(folder, child.name)
		files := []string{module + ".rs", module + "/mod.rs"}
		for _, attr := range child.attrs {
			if named, ok := strings.CutPrefix(attr, "path="); ok {
				files = []string{join(dirOf(file), strings.Trim(named, `"`))}
			}
		}
		if !child.container && slices.Contains(files, target) {
			found = append(found, child.gated())
		}
		for _, gated := range declarations(child, file, module, target) {
			found = append(found, gated || child.gated())
		}
	}
	return found
}

// isDevCrate reports whether a package is named like a helper, and others need it only for their tests.
func isDevCrate(t *tree, manifest string) bool {
	name := tomlOf(t, manifest).text("package.name")
	return namedLikeHelper(name) && memo(t, "dev crate", manifest, func() bool {
		uses := func(key string) bool {
			return slices.ContainsFunc(t.named("Cargo.toml"), func(p string) bool { return tomlOf(t, p).table(key)[name] != nil })
		}
		return uses("dev-dependencies") && !uses("dependencies")
	})
}

var cargoCheckKeys = []string{
	"lib.test", "lib.doctest", "lib.harness", "package.autotests", "test", "lints", "workspace.lints",
	"profile.test", "workspace.default-members",
}

func classifyCargo(ch *change, p string) Part {
	if !ch.base.has(p) || !ch.candidate.has(p) {
		return Part{Role: proof.RoleSource}
	}
	before, now := tomlOf(ch.base, p), tomlOf(ch.candidate, p)
	keys := slices.Clone(cargoCheckKeys)
	if slices.ContainsFunc(ch.base.named("Cargo.toml"), func(member string) bool {
		return cargoRoot(ch.base, member) == p && ch.candidate.has(member) && cargoRoot(ch.candidate, member) != p
	}) {
		keys = append(keys, "workspace.members", "workspace.exclude")
	}
	if slices.ContainsFunc(before.list("features.default"), func(feature string) bool {
		return !slices.Contains(now.list("features.default"), feature) && now.table("features")[feature] != nil && gatesTests(ch.base, p, feature)
	}) {
		keys = append(keys, "features.default")
	}
	if !slices.Equal(testSwitches(before["bin"]), testSwitches(now["bin"])) {
		keys = append(keys, "bin")
	}
	return ch.mixed(p, proof.RoleConfig, func(source, checks string) (string, bool) { return graftTOML(source, checks, keys) })
}

func testSwitches(targets any) []string {
	var off []string
	walk("", targets, func(key string, v any) {
		if (key == "test" || key == "harness") && v == false {
			off = append(off, key)
		}
	})
	return off
}

func gatesTests(t *tree, manifest, feature string) bool {
	for p := range t.around(manifest, dirOf(manifest), func(p string) bool { return languageOf(p) == langRust }) {
		if containsAny(t.text(p), `feature = "`+feature+`"`, `feature="`+feature+`"`) {
			return true
		}
	}
	return strings.Contains(t.text(manifest), "required-features")
}
