package rust

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	t := ch.Deciding(p)
	switch {
	case ch.Base.Vendored(p):
		return ecosystem.Part{}, false
	case path.Base(p) == "Cargo.toml" && !ch.Base.IsSample(p):
		return classifyCargo(ch, p), true
	case !isRust(p):
		return ecosystem.Part{}, false
	case rustTestFile(t, p):
		if rustOf(t, p).holdsTests() {
			return ecosystem.Part{Role: proof.RoleTest}, true
		}
		return ecosystem.Part{Role: proof.RoleSupport}, true
	case t.TestSide(p) && !slash.InFolder(p, "src"):
		return ecosystem.Part{Role: proof.RoleSupport}, true
	}
	moved, arrived := match.Set{}, map[string]movedTest{}
	for _, m := range ecosystem.Memo(ch.Candidate, "rust moves", "", func() []rustMove { return rustMoves(ch) }) {
		if m.from == p || m.to == p {
			moved[m.item.key()] = true
		}
		if m.to == p {
			arrived[m.item.key()] = movedTest{m.item.code(), ch.Base.Text(m.from)[m.item.start:m.item.end]}
		}
	}
	return ch.Split(p, proof.RoleTest, func(source, checks string) (string, bool) {
		return (&rustGraft{source: source, checks: checks, moved: moved, arrived: arrived, testModules: t.Layout().TestFolders}).run(), true
	}), true
}

// rustTestFile reports whether the whole file is compiled only for tests.
func rustTestFile(t *ecosystem.Tree, p string) bool {
	return ecosystem.MemoAcyclic(t, "rust test file", p, func() bool {
		manifest := t.Nearest(slash.Dir(p), "Cargo.toml")
		crate, named := slash.Dir(manifest), false
		formats.Walk("", t.TOML(manifest)["test"], func(key string, v any) {
			named = named || key == "path" && slash.Join(crate, fmt.Sprint(v)) == p && slash.Stem(p) != "lib" && p != slash.Join(crate, "src/main.rs")
		})
		if named || slash.Within(p, slash.Join(crate, "tests")) || rustOf(t, p).gated() || isDevCrate(t, manifest) {
			return true
		}
		return declaredForTests(t, p, crate)
	})
}

// declaredForTests reports whether every `mod` that brings the file in is test code.
func declaredForTests(t *ecosystem.Tree, p, crate string) bool {
	name := slash.Stem(p)
	if name == "mod" {
		name = path.Base(slash.Dir(p))
	}
	found := false
	for q := range t.Around(p, crate, func(q string) bool { return isRust(q) && slash.Within(p, slash.Dir(q)) }) {
		if !strings.Contains(t.Text(q), name) {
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
	if name := slash.Stem(p); name != "lib" && name != "main" && name != "mod" && slash.Dir(p) != "" {
		return slash.Join(slash.Dir(p), name)
	}
	return slash.Dir(p)
}

// declarations tells, for each `mod` in the item that refers to target, whether it is gated.
func declarations(it *rustItem, file, folder, target string) []bool {
	var found []bool
	for _, child := range match.Filter(it.children, func(c *rustItem) bool { return c.keyword == "mod" }) {
		module := slash.Join(folder, child.name)
		files := []string{module + ".rs", module + "/mod.rs"}
		for _, attr := range child.attrs {
			if named, ok := strings.CutPrefix(attr, "path="); ok {
				files = []string{slash.Join(slash.Dir(file), strings.Trim(named, `"`))}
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
func isDevCrate(t *ecosystem.Tree, manifest string) bool {
	name := t.TOML(manifest).Text("package.name")
	return ecosystem.NamedLikeHelper(name) && ecosystem.Memo(t, "dev crate", manifest, func() bool {
		uses := func(key string) bool {
			return slices.ContainsFunc(t.Named("Cargo.toml"), func(p string) bool { return t.TOML(p).Table(key)[name] != nil })
		}
		return uses("dev-dependencies") && !uses("dependencies")
	})
}

var cargoCheckKeys = []string{
	"lib.test", "lib.doctest", "lib.harness", "package.autotests", "test", "lints", "workspace.lints",
	"profile.test", "workspace.default-members",
}

func classifyCargo(ch *ecosystem.Change, p string) ecosystem.Part {
	if !ch.Base.Has(p) || !ch.Candidate.Has(p) {
		return ecosystem.Part{Role: proof.RoleSource}
	}
	before, now := ch.Base.TOML(p), ch.Candidate.TOML(p)
	keys := slices.Clone(cargoCheckKeys)
	if slices.ContainsFunc(ch.Base.Named("Cargo.toml"), func(member string) bool {
		return cargoRoot(ch.Base, member) == p && ch.Candidate.Has(member) && cargoRoot(ch.Candidate, member) != p
	}) {
		keys = append(keys, "workspace.members", "workspace.exclude")
	}
	if slices.ContainsFunc(before.List("features.default"), func(feature string) bool {
		return !slices.Contains(now.List("features.default"), feature) && now.Table("features")[feature] != nil && gatesTests(ch.Base, p, feature)
	}) {
		keys = append(keys, "features.default")
	}
	if !slices.Equal(testSwitches(before["bin"]), testSwitches(now["bin"])) {
		keys = append(keys, "bin")
	}
	return ch.Split(p, proof.RoleConfig, func(source, checks string) (string, bool) { return formats.GraftTOML(source, checks, keys) })
}

func testSwitches(targets any) []string {
	var off []string
	formats.Walk("", targets, func(key string, v any) {
		if (key == "test" || key == "harness") && v == false {
			off = append(off, key)
		}
	})
	return off
}

func gatesTests(t *ecosystem.Tree, manifest, feature string) bool {
	for p := range t.Around(manifest, slash.Dir(manifest), isRust) {
		if match.ContainsAny(t.Text(p), `feature = "`+feature+`"`, `feature="`+feature+`"`) {
			return true
		}
	}
	return strings.Contains(t.Text(manifest), "required-features")
}
