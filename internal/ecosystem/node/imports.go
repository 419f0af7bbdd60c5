package node

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

var (
	jsImport     = match.Regexp(`\b(?:from|import|require|mock|requireActual|importActual)\s*\(?\s*["'\x60]([^"'\x60\n]+)["'\x60]`)
	jsTestCall   = match.Regexp(`(?m)^\s*(?:await )?(?:(?:describe|it|test|suite)(?:\.\w+)*\(\s*(?:x|\[)|Deno\.test\b)`)
	jsAsserts    = match.Regexp(`(?:function|const|exports\.) *(?:assert|expect|check|verify)\w*\b`)
	jsBehaviour  = match.Regexp(`\b(?:function|class|require)\b|\bimport *[({*x]|\bimport +\w+ *(?:,|from)|\bexport +(?:[*{]|type\b|interface\b)|=>|\)\s*\{`)
	jsExpects    = match.Regexp(`\b(?:expect\(.*\)\s*\.(?:to|not)|(?:jest|vi)\.(?:fn|mock|spyOn)\()`)
	jsFrameworks = match.Words("vitest @jest node:test bun:test chai sinon ava tap mocha supertest @testing-library @playwright fast-check @std/testing @std/expect")
	jsAssertions = match.Words("assert node:assert @std/assert")
	denoLibrary  = match.Regexp(`^(?:jsr:)?@std/(\w+)`)
	jsExtensions = []string{".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json"}
)

// jsCode is a file's text without its comments and the insides of its strings.
func jsCode(t *ecosystem.Tree, p string) string {
	return ecosystem.Memo(t, "js code", p, func() string { return syntax.Blanked(t.Text(p)) })
}

func definesJSTests(t *ecosystem.Tree, p string) bool {
	return jsTestCall.Matches(jsCode(t, p)) &&
		!strings.Contains(t.Text(p), inSourceGuard)
}

func jsSpecifiers(t *ecosystem.Tree, p string) []string {
	return ecosystem.Memo(t, "specifiers", p, func() []string {
		var found []string
		text := t.Text(p)
		for _, m := range jsImport.Compiled().FindAllStringSubmatchIndex(text, -1) {
			if jsCode(t, p)[m[0]] == text[m[0]] {
				found = append(found, text[m[2]:m[3]])
			}
		}
		return found
	})
}

func imports(t *ecosystem.Tree, p string) []string {
	var found []string
	for _, specifier := range jsSpecifiers(t, p) {
		if q := resolveImport(t, p, specifier); q != "" {
			found = append(found, q)
		}
	}
	return found
}

// resolveImport is the file that p imports by a specifier, or "".
func resolveImport(t *ecosystem.Tree, p, specifier string) string {
	for _, place := range jsPlaces(t, p, specifier) {
		if q := findJSFile(t, place); q != "" && q != p {
			return q
		}
	}
	return ""
}

// jsPlaces lists where an import may lead, the likeliest first.
func jsPlaces(t *ecosystem.Tree, from, specifier string) []string {
	if strings.HasPrefix(specifier, ".") {
		return []string{slash.Join(slash.Dir(from), specifier)}
	}
	var places []string
	pkg, config := packageOf(t, slash.Dir(from)), t.Nearest(slash.Dir(from), "tsconfig.json", "jsconfig.json")
	alias := func(aliases formats.Table, dir string) {
		for _, name := range aliases.Keys() {
			prefix, wild := strings.CutSuffix(name, "*")
			// In an import map, a final slash stands for all that follows it.
			folder := strings.HasSuffix(name, "/")
			if rest, ok := strings.CutPrefix(specifier, prefix); ok && (wild || folder || rest == "") {
				for _, target := range formats.StringsIn(aliases[name]) {
					if folder {
						target += "*"
					}
					places = append(places, slash.Join(dir, strings.Replace(target, "*", rest, 1)))
				}
			}
		}
	}
	options := t.JSON(config).Table("compilerOptions")
	alias(options.Table("paths"), slash.Join(slash.Dir(config), options.Text("baseUrl")))
	alias(pkg.doc.Table("imports"), pkg.dir)
	for dir := range slash.Upwards(slash.Dir(from)) {
		alias(t.JSON(t.First(dir, "deno.json", "deno.jsonc")).Table("imports"), dir)
	}
	for _, other := range jsPackages(t) {
		if name := other.doc.Text("name"); name == specifier {
			places = append(places, other.entries()...)
		} else if name != "" && slash.Within(specifier, name) {
			places = append(places, slash.Join(other.dir, slash.Below(specifier, name)), slash.Join(other.dir, "src", slash.Below(specifier, name)))
		}
	}
	if strings.Contains(specifier, "/") {
		rest := strings.TrimLeft(specifier, "@~#$/")
		places = append(places, slash.Join(pkg.dir, "src", rest), slash.Join(pkg.dir, rest))
	}
	return places
}

// findJSFile resolves a path as bundlers do. TypeScript imports x.ts as x.js.
func findJSFile(t *ecosystem.Tree, p string) string {
	if t.Has(p) {
		return p
	}
	names := []string{p, slash.Join(p, "index")}
	if isJS(p) {
		names = append(names, strings.TrimSuffix(p, path.Ext(p)))
	}
	for _, name := range names {
		for _, extension := range jsExtensions {
			if q := name + extension; t.Has(q) {
				return q
			}
		}
	}
	return ""
}

var builtFolder = match.Regexp(`^(?:dist|build|out|lib)/`)

// entries lists the files that the package offers to its users.
func (pkg jsPackage) entries() []string {
	return ecosystem.Memo(pkg.tree, "entries", pkg.dir, func() []string {
		var found []string
		offered := formats.StringsIn(map[string]any(pkg.doc.Only("main", "module", "browser", "bin", "exports")))
		offered = append(offered, formats.StringsIn(pkg.tree.JSON(pkg.tree.First(pkg.dir, "deno.json", "deno.jsonc"))["exports"])...)
		for _, name := range append(offered, "index", "src/index", "src/main") {
			source := builtFolder.Compiled().ReplaceAllString(slash.Join(name), "src/")
			for _, place := range []string{name, source} {
				if p := findJSFile(pkg.tree, slash.Join(pkg.dir, place)); isJS(p) {
					found = append(found, p)
				}
			}
		}
		return found
	})
}

func traits(t *ecosystem.Tree, p string) ecosystem.ModuleFacts {
	pkg, code := packageOf(t, slash.Dir(p)), jsCode(t, p)
	importsFrom := func(packages match.Words) bool {
		return slices.ContainsFunc(jsSpecifiers(t, p), func(specifier string) bool {
			name, _, _ := strings.Cut(strings.TrimPrefix(specifier, "npm:"), "/")
			m := denoLibrary.Groups(specifier)
			return packages.Has(name) || m != nil && packages.Has("@std/"+m[1])
		})
	}
	top, _, nested := strings.Cut(slash.Below(p, pkg.dir), "/")
	is := ecosystem.ModuleFacts{
		Entry:     slices.Contains(pkg.entries(), p) && !t.TestSide(p),
		Packaged:  nested && (top == "src" || top == "lib" || top == "app"),
		Framework: (importsFrom(jsFrameworks) || jsExpects.Matches(code)) && !strings.Contains(code, inSourceGuard),
		Asserts:   jsAsserts.Matches(code) && importsFrom(jsAssertions),
		OnlyData:  match.ContainsAny(code, "=", "export default") && !strings.Contains(code, "</") && !jsBehaviour.Matches(code) && !strings.HasSuffix(p, ".d.ts"),
		Tests:     definesJSTests(t, p),
	}
	is.Stray = !is.Packaged && len(t.Under(slash.Join(pkg.dir, "src"))) > 0
	return is
}
