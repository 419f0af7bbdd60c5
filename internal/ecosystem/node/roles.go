package node

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// packageCheckKeys are the parts of package.json, besides scripts, that steer checks.
var packageCheckKeys = []string{"jest", "vitest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig", "eslintIgnore", "prettier", "xo", "standard", "stylelint", "babel", "wireit", "config"}

func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	t := ch.Deciding(p)
	switch name := path.Base(p); {
	case ch.Base.Vendored(p) || ch.Base.NamedLikeConfig(p):
		return ecosystem.Part{}, false
	case name == "package.json" && (!ch.Base.IsSample(p) || len(ch.Tasks(p)) > 0):
		return classifyPackage(ch, p), true
	case name == "pnpm-workspace.yaml":
		return classifyPnpmWorkspace(ch, p), true
	case strings.HasPrefix(name, ".env.test"), isViteConfig(p) && len(ch.Trace.Using("vitest")) > 0:
		return ecosystem.Part{Role: proof.RoleConfig}, true
	case (isJS(p) || path.Ext(p) == ".json") && !ch.Base.NamedLikeTest(p) && isDevPackage(packageOf(t, slash.Dir(p))):
		return ecosystem.Part{Role: proof.RoleSupport}, true
	case !isJS(p):
		return ecosystem.Part{}, false
	}
	role := ch.Rules.ModuleRole(p)
	switch {
	case role != proof.RoleSource:
	case strings.Contains(ch.Base.Text(p)+ch.Candidate.Text(p), inSourceGuard):
		return ch.Split(p, proof.RoleTest, func(source, checks string) (string, bool) {
			return formats.GraftBlocks(source, checks, inSourceTests, formats.SameLines), true
		}), true
	case definesJSTests(t, p) && !ch.Rules.InProduct(p):
		role = proof.RoleTest
	case namedLikeSetup(p) && !ch.Rules.InProduct(p):
		role = proof.RoleSupport
	}
	return ecosystem.Part{Role: role}, true
}

func namedLikeSetup(p string) bool {
	w := match.NameWords(slash.Stem(p))
	return slices.Contains(w, "setup") && match.Words("test tests jest vitest").Any(w)
}

func classifyPackage(ch *ecosystem.Change, p string) ecosystem.Part {
	scripts := ch.Tasks(p)
	if !ch.Candidate.Has(p) {
		if len(scripts) > 0 || len(ch.Base.JSON(p).Only(packageCheckKeys...)) > 0 {
			return ecosystem.Part{Role: proof.RoleConfig}
		}
		return ecosystem.Part{Role: proof.RoleSource}
	}
	var keys [][]string
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		keys = append(keys, []string{"scripts", name})
	}
	for _, key := range packageCheckKeys {
		keys = append(keys, []string{key})
	}
	if losesMembers(ch, slash.Dir(p)) {
		keys = append(keys, []string{"workspaces"})
	}
	return ch.SplitSettings(p, func(source, checks string) (string, bool) { return formats.GraftJSON(source, checks, keys) })
}

// losesMembers reports whether a workspace no longer lists a package that is still there.
func losesMembers(ch *ecosystem.Change, dir string) bool {
	return slices.ContainsFunc(packageAt(ch.Base, dir).members(), func(m jsPackage) bool {
		return ch.Candidate.Has(m.manifest()) && !packageAt(ch.Candidate, dir).lists(m.dir)
	})
}

var (
	yamlKey = match.Regexp(`(?m)^["']?([\w-]+)["']?\s*:`)
	// The other settings of a pnpm workspace can change how scripts run.
	pnpmDependencyKeys = match.Words("packages catalog catalogs overrides patchedDependencies onlyBuiltDependencies ignoredBuiltDependencies allowBuilds")
)

func classifyPnpmWorkspace(ch *ecosystem.Change, p string) ecosystem.Part {
	steers := func(key string) bool {
		return !pnpmDependencyKeys.Has(key) || key == "packages" && losesMembers(ch, slash.Dir(p))
	}
	settings := func(t *ecosystem.Tree) string {
		return t.YAML(p).Only(match.Filter(t.YAML(p).Keys(), steers)...).String()
	}
	part := ch.Split(p, proof.RoleConfig, func(source, checks string) (string, bool) {
		return formats.GraftBlocks(source, checks, func(text string) []formats.Block {
			return match.Filter(formats.Sections(text, yamlKey), func(b formats.Block) bool { return steers(b.Key) })
		}, formats.SameLines), true
	})
	if !part.Mixed && settings(ch.Base) != settings(ch.Candidate) {
		return ecosystem.Part{Role: proof.RoleConfig} // It is written in a style that has no such lines.
	}
	return part
}

// isDevPackage reports whether a package is named like a helper or a shared
// configuration, and the others need it only for development.
func isDevPackage(pkg jsPackage) bool {
	name := pkg.doc.Text("name")
	w := match.NameWords(path.Base(name))
	if !ecosystem.NamedLikeHelper(path.Base(name)) && !slices.Contains(w, "tsconfig") &&
		(!slices.Contains(w, "config") || !match.Words("eslint jest vitest typescript ts prettier").Any(w)) {
		return false
	}
	uses := func(field string) bool {
		return slices.ContainsFunc(jsPackages(pkg.tree), func(other jsPackage) bool { return other.doc.At(field, name) != nil })
	}
	return pkg.dir != "" && pkg.scriptFor(proof.KindTest) == "" && uses("devDependencies") && !uses("dependencies")
}

const inSourceGuard = "import.meta.vitest"

var inSourceBlock = match.Regexp(`(?m)^[ \t]*if\s*\([^{}\n]*import\.meta\.vitest[^{}\n]*\)\s*\{`)

// inSourceTests finds the tests that vitest runs from within a source file.
func inSourceTests(text string) []formats.Block {
	code := syntax.Blanked(text)
	var tests []formats.Block
	for _, m := range inSourceBlock.Compiled().FindAllStringIndex(code, -1) {
		end := m[1]
		for depth := 1; depth > 0 && end < len(code); end++ {
			depth += strings.Count(code[end:end+1], "{") - strings.Count(code[end:end+1], "}")
		}
		if len(tests) == 0 || tests[len(tests)-1].End <= m[0] {
			tests = append(tests, formats.Block{Key: inSourceGuard, Start: m[0], End: min(formats.LineEnd(code, end)+1, len(code))})
		}
	}
	return tests
}
