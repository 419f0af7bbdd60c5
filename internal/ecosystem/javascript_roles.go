package ecosystem

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

// packageCheckKeys are the parts of package.json, besides scripts, that steer checks.
var packageCheckKeys = []string{"jest", "vitest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig", "eslintIgnore", "prettier", "xo", "standard", "stylelint", "babel", "wireit", "config"}

func (js javascript) classify(ch *change, p string) (Part, bool) {
	t := ch.home(p)
	switch name := path.Base(p); {
	case vendored(p) || namedLikeConfig(p):
		return Part{}, false
	case name == "package.json" && (!isSample(p) || len(ch.tasks(p)) > 0):
		return classifyPackage(ch, p), true
	case name == "pnpm-workspace.yaml":
		return classifyPnpmWorkspace(ch, p), true
	case strings.HasPrefix(name, ".env.test"), isViteConfig(p) && len(ch.trace.using("vitest")) > 0:
		return Part{Role: proof.RoleConfig}, true
	case (languageOf(p) == langJS || path.Ext(p) == ".json") && !namedLikeTest(p) && isDevPackage(packageOf(t, dirOf(p))):
		return Part{Role: proof.RoleSupport}, true
	case languageOf(p) != langJS:
		return Part{}, false
	}
	m := modules{js, ch, t}
	role := m.role(p)
	switch {
	case role != proof.RoleSource:
	case strings.Contains(ch.base.text(p)+ch.candidate.text(p), inSourceGuard):
		return ch.mixed(p, proof.RoleTest, func(source, checks string) (string, bool) {
			return graftBlocks(source, checks, inSourceTests, sameLines), true
		}), true
	case definesJSTests(t, p) && !m.inProduct(p):
		role = proof.RoleTest
	case namedLikeSetup(p) && !m.inProduct(p):
		role = proof.RoleSupport
	}
	return Part{Role: role}, true
}

func namedLikeSetup(p string) bool {
	w := nameWords(stem(p))
	return slices.Contains(w, "setup") && match.Words("test tests jest vitest").Any(w)
}

func classifyPackage(ch *change, p string) Part {
	scripts := ch.tasks(p)
	if !ch.candidate.has(p) {
		if len(scripts) > 0 || len(jsonOf(ch.base, p).only(packageCheckKeys...)) > 0 {
			return Part{Role: proof.RoleConfig}
		}
		return Part{Role: proof.RoleSource}
	}
	var keys [][]string
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		keys = append(keys, []string{"scripts", name})
	}
	for _, key := range packageCheckKeys {
		keys = append(keys, []string{key})
	}
	if losesMembers(ch, dirOf(p)) {
		keys = append(keys, []string{"workspaces"})
	}
	return settingsPart(ch, p, func(source, checks string) (string, bool) { return graftJSON(source, checks, keys) })
}

// losesMembers reports whether a workspace no longer lists a package that is still there.
func losesMembers(ch *change, dir string) bool {
	return slices.ContainsFunc(packageAt(ch.base, dir).members(), func(m jsPackage) bool {
		return ch.candidate.has(m.manifest()) && !packageAt(ch.candidate, dir).lists(m.dir)
	})
}

var (
	yamlKey = match.Regexp(`(?m)^["']?([\w-]+)["']?\s*:`)
	// The other settings of a pnpm workspace can change how scripts run.
	pnpmDependencyKeys = match.Words("packages catalog catalogs overrides patchedDependencies onlyBuiltDependencies ignoredBuiltDependencies allowBuilds")
)

func classifyPnpmWorkspace(ch *change, p string) Part {
	steers := func(key string) bool {
		return !pnpmDependencyKeys.Has(key) || key == "packages" && losesMembers(ch, dirOf(p))
	}
	settings := func(t *tree) string { return yamlOf(t, p).only(filter(yamlOf(t, p).keys(), steers)...).String() }
	part := ch.mixed(p, proof.RoleConfig, func(source, checks string) (string, bool) {
		return graftBlocks(source, checks, func(text string) []block {
			return filter(sections(text, yamlKey), func(b block) bool { return steers(b.key) })
		}, sameLines), true
	})
	if !part.Mixed && settings(ch.base) != settings(ch.candidate) {
		return Part{Role: proof.RoleConfig} // It is written in a style that has no such lines.
	}
	return part
}

// isDevPackage reports whether a package is named like a helper or a shared
// configuration, and the others need it only for development.
func isDevPackage(pkg jsPackage) bool {
	name := pkg.doc.text("name")
	w := nameWords(path.Base(name))
	if !namedLikeHelper(path.Base(name)) && !slices.Contains(w, "tsconfig") &&
		(!slices.Contains(w, "config") || !match.Words("eslint jest vitest typescript ts prettier").Any(w)) {
		return false
	}
	uses := func(field string) bool {
		return slices.ContainsFunc(jsPackages(pkg.tree), func(other jsPackage) bool { return other.doc.at(field, name) != nil })
	}
	return pkg.dir != "" && pkg.scriptFor(proof.KindTest) == "" && uses("devDependencies") && !uses("dependencies")
}

const inSourceGuard = "import.meta.vitest"

var inSourceBlock = match.Regexp(`(?m)^[ \t]*if\s*\([^{}\n]*import\.meta\.vitest[^{}\n]*\)\s*\{`)

// inSourceTests finds the tests that vitest runs from within a source file.
func inSourceTests(text string) []block {
	code := blanked(text, scanText("x.js", text))
	var tests []block
	for _, m := range inSourceBlock.Compiled().FindAllStringIndex(code, -1) {
		end := m[1]
		for depth := 1; depth > 0 && end < len(code); end++ {
			depth += strings.Count(code[end:end+1], "{") - strings.Count(code[end:end+1], "}")
		}
		if len(tests) == 0 || tests[len(tests)-1].end <= m[0] {
			tests = append(tests, block{inSourceGuard, m[0], min(lineEnd(code, end)+1, len(code))})
		}
	}
	return tests
}

func (javascript) language() language { return langJS }

var (
	jsImport    = match.Regexp(`\b(?:from|import|require|mock|requireActual|importActual)\s*\(?\s*["'\x60]([^"'\x60\n]+)["'\x60]`)
	jsTestCall  = match.Regexp(`(?m)^\s*(?:await )?(?:describe|it|test|suite)(?:\.\w+)*\(\s*(?:x|\[)`)
	jsAsserts   = match.Regexp(`(?:function|const|exports\.) *(?:assert|expect|check|verify)\w*\b`)
	jsBehaviour = match.Regexp(`\b(?:function|class|import|require|new)\b|=>|\)\s*\{`)
	jsExpects   = match.Regexp(`\b(?:expect\(.*\)\s*\.(?:to|not)|(?:jest|vi)\.(?:fn|mock|spyOn)\()`)

	jsFrameworks = match.Words("vitest @jest node:test bun:test chai sinon ava tap mocha supertest @testing-library @playwright fast-check")
	jsAssertions = match.Words("assert node:assert")
	jsExtensions = []string{".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json"}
)

// jsCode is a file's text without its comments and the insides of its strings.
func jsCode(t *tree, p string) string {
	return memo(t, "js code", p, func() string { return blanked(t.text(p), scanText(p, t.text(p))) })
}

func definesJSTests(t *tree, p string) bool {
	return jsTestCall.Matches(jsCode(t, p)) &&
		!strings.Contains(t.text(p), inSourceGuard)
}

func jsSpecifiers(t *tree, p string) []string {
	return memo(t, "specifiers", p, func() []string {
		var found []string
		text := t.text(p)
		for _, m := range jsImport.Compiled().FindAllStringSubmatchIndex(text, -1) {
			if jsCode(t, p)[m[0]] == text[m[0]] {
				found = append(found, text[m[2]:m[3]])
			}
		}
		return found
	})
}

func (javascript) imports(t *tree, p string) []string {
	return memo(t, "imports", p, func() []string {
		var found []string
		for _, specifier := range jsSpecifiers(t, p) {
			for _, place := range jsPlaces(t, p, specifier) {
				if q := findJSFile(t, place); q != "" && q != p {
					found = append(found, q)
					break
				}
			}
		}
		return found
	})
}

// jsPlaces lists where an import may lead, the likeliest first.
func jsPlaces(t *tree, from, specifier string) []string {
	if strings.HasPrefix(specifier, ".") {
		return []string{join(dirOf(from), specifier)}
	}
	var places []string
	pkg, config := packageOf(t, dirOf(from)), t.nearest(dirOf(from), "tsconfig.json", "jsconfig.json")
	alias := func(aliases table, dir string) {
		for _, name := range aliases.keys() {
			prefix, wild := strings.CutSuffix(name, "*")
			if rest, ok := strings.CutPrefix(specifier, prefix); ok && (wild || rest == "") {
				for _, target := range stringsIn(aliases[name]) {
					places = append(places, join(dir, strings.Replace(target, "*", rest, 1)))
				}
			}
		}
	}
	options := jsonOf(t, config).table("compilerOptions")
	alias(options.table("paths"), join(dirOf(config), options.text("baseUrl")))
	alias(pkg.doc.table("imports"), pkg.dir)
	for _, other := range jsPackages(t) {
		if name := other.doc.text("name"); name == specifier {
			places = append(places, other.entries()...)
		} else if name != "" && within(specifier, name) {
			places = append(places, join(other.dir, below(specifier, name)), join(other.dir, "src", below(specifier, name)))
		}
	}
	if strings.Contains(specifier, "/") {
		rest := strings.TrimLeft(specifier, "@~#$/")
		places = append(places, join(pkg.dir, "src", rest), join(pkg.dir, rest))
	}
	return places
}

// findJSFile resolves a path as bundlers do. TypeScript imports x.ts as x.js.
func findJSFile(t *tree, p string) string {
	if t.has(p) {
		return p
	}
	names := []string{p, join(p, "index")}
	if languageOf(p) == langJS {
		names = append(names, strings.TrimSuffix(p, path.Ext(p)))
	}
	for _, name := range names {
		for _, extension := range jsExtensions {
			if q := name + extension; t.has(q) {
				return q
			}
		}
	}
	return ""
}

var builtFolder = match.Regexp(`^(?:dist|build|out|lib)/`)

// entries lists the files that the package offers to its users.
func (pkg jsPackage) entries() []string {
	return memo(pkg.tree, "entries", pkg.dir, func() []string {
		var found []string
		offered := stringsIn(map[string]any(pkg.doc.only("main", "module", "browser", "bin", "exports")))
		for _, name := range append(offered, "index", "src/index", "src/main") {
			source := builtFolder.Compiled().ReplaceAllString(join(name), "src/")
			for _, place := range []string{name, source} {
				if p := findJSFile(pkg.tree, join(pkg.dir, place)); languageOf(p) == langJS {
					found = append(found, p)
				}
			}
		}
		return found
	})
}

func (javascript) traits(t *tree, p string) traits {
	pkg, code := packageOf(t, dirOf(p)), jsCode(t, p)
	importsFrom := func(packages match.Words) bool {
		return slices.ContainsFunc(jsSpecifiers(t, p), func(specifier string) bool {
			name, _, _ := strings.Cut(specifier, "/")
			return packages.Has(name)
		})
	}
	top, _, nested := strings.Cut(below(p, pkg.dir), "/")
	is := traits{
		entry:     slices.Contains(pkg.entries(), p) && !testSide(t, p),
		packaged:  nested && (top == "src" || top == "lib" || top == "app"),
		framework: (importsFrom(jsFrameworks) || jsExpects.Matches(code)) && !strings.Contains(code, inSourceGuard),
		asserts:   jsAsserts.Matches(code) && importsFrom(jsAssertions),
		onlyData:  strings.ContainsAny(code, "[{") && !jsBehaviour.Matches(code) && !strings.HasSuffix(p, ".d.ts"),
		tests:     definesJSTests(t, p),
	}
	is.stray = !is.packaged && len(t.under(join(pkg.dir, "src"))) > 0
	return is
}
