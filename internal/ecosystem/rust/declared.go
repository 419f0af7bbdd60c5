package rust

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

var plainTest = match.Regexp(`^(?:\w+::)*test(?:\(|$)`)

func declaredTests(t *ecosystem.Tree, p string) []proof.DeclaredTest {
	if !strings.Contains(t.Text(p), "test") {
		return nil
	}
	tests := testsIn(rustOf(t, p), false)
	if len(tests) > 0 && declaredConditionally(t, p) {
		return testsIn(rustOf(t, p), true)
	}
	return tests
}

func testsIn(it *rustItem, conditional bool) (tests []proof.DeclaredTest) {
	conditional = conditional || it.conditional()
	if it.keyword == "fn" && slices.ContainsFunc(it.attrs, plainTest.Matches) {
		ignored := slices.ContainsFunc(it.attrs, func(attr string) bool { return strings.HasPrefix(attr, "ignore") })
		return []proof.DeclaredTest{{Name: it.name, Conditional: conditional, Off: ignored}}
	}
	for _, child := range it.children {
		tests = append(tests, testsIn(child, conditional)...)
	}
	return tests
}

// conditional reports whether it is compiled only for some platforms or features.
func (it *rustItem) conditional() bool {
	return slices.ContainsFunc(it.attrs, func(attr string) bool {
		return strings.HasPrefix(attr, "cfg(") && attr != "cfg(test)" && attr != "cfg(any())"
	})
}

// declaredConditionally reports whether a conditional `mod` brings in the file, or a folder above it.
func declaredConditionally(t *ecosystem.Tree, p string) bool {
	modules := strings.Split(strings.TrimSuffix(p, path.Ext(p)), "/")
	crate := slash.Dir(t.Nearest(slash.Dir(p), "Cargo.toml"))
	for q := range t.Around(p, crate, func(q string) bool { return isRust(q) && slash.Within(p, slash.Dir(q)) }) {
		if strings.Contains(t.Text(q), "cfg") && slices.ContainsFunc(rustOf(t, q).children, func(it *rustItem) bool {
			return it.keyword == "mod" && !it.container && it.conditional() && slices.Contains(modules, it.name)
		}) {
			return true
		}
	}
	return false
}
