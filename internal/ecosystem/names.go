package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

type language int

const (
	noLanguage language = iota
	langGo
	langJS
	langPython
	langRust
	langShell
	langOther
)

const otherCode = match.Words(`.c .h .cc .cpp .cxx .hh .hpp .hxx .m .mm .s .asm .cu .cs .fs .vb .java .kt .kts .scala .groovy
	.clj .cljs .cljc .swift .dart .rb .php .pl .pm .t .lua .r .jl .ex .exs .erl .hrl .hs .ml .mli .elm .zig .nim .cr .d
	.v .sv .vhd .sol .sql .ps1 .bat .cmd .fish .tcl .awk .f90 .lisp .el .scm .rkt .gleam .pyx .proto .tf .glsl .wgsl .gd`)

func languageOf(p string) language {
	switch ext := strings.ToLower(path.Ext(p)); ext {
	case ".go":
		return langGo
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro":
		return langJS
	case ".py", ".pyi":
		return langPython
	case ".rs":
		return langRust
	case ".sh", ".bash", ".zsh", ".ksh", ".bats":
		return langShell
	default:
		if otherCode.Has(ext) {
			return langOther
		}
		return noLanguage
	}
}

// IsCode reports whether the extension is that of a programming language.
func IsCode(path string) bool { return languageOf(path) != noLanguage }

// nameWords splits a name at punctuation and changes of case, in lower case.
func nameWords(name string) []string {
	var out []string
	start := 0
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && 'a' <= name[i]|0x20 && name[i]|0x20 <= 'z'
		hump := letter && i > start && name[i] <= 'Z' && name[i-1] >= 'a'
		if letter && !hump {
			continue
		}
		if i > start {
			out = append(out, strings.ToLower(name[start:i]))
		}
		if start = i + 1; hump {
			start = i
		}
	}
	return out
}

const (
	// Nothing but test material lies in these.
	supportFolders = match.Words(`testdata test-data test_data __mocks__ __snapshots__ __fixtures__ __image_snapshots__
		__file_snapshots__ test-fixtures test_fixtures testfixtures testFixtures proptest-regressions`)
	// These usually hold tests, but a product may have a package of the name.
	testFolders = match.Words(`test tests Tests Test __tests__ __test__ e2e cypress unittests unit_tests unit-tests
		integration_tests integration-tests integrationTest androidTest testsuite`)
	// These hold tests only where something in them is named like one.
	maybeTestFolders = match.Words("spec specs t features")
	// No check is detected for a project that lies in one of these.
	sampleFolders = match.Words(`testdata test-data test_data fixtures fixture __fixtures__ test-fixtures __mocks__ __tests__
		templates template examples example samples node_modules vendor third_party site-packages`)

	helperWords = match.Words(`testutil testutils testhelper testhelpers testlib testkit testsupport testenv testdata testcases
		fixture fixtures mock mocks fake fakes stubs golden goldens expected expectations asserts assertions matchers`)
	weakHelperWords = match.Words("helper helpers support harness factories cases samples vectors oracle want")
	expectedWords   = match.Words(`expected expect expectation expectations golden goldens want wanted fixture fixtures baseline
		snapshot snapshots approved answer answers cases testcases vectors reference correct oracle`)
	supportExtensions = match.Words(".snap .golden .ambr .expected .snapshot")
)

var testName = match.Regexp(`^(tests?[_-].+|.+[_.-](tests?|unittest)|.+[_.]spec|tests?|.*[a-z0-9](Tests?|IT)|Test[A-Z].*)$`)

// namedLikeTest applies each language's convention to the file's own name.
func namedLikeTest(p string) bool {
	name := stem(p)
	switch languageOf(p) {
	case langGo:
		return strings.HasSuffix(name, "_test")
	case langPython:
		return strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test") || name == "tests" || name == "test"
	case langJS:
		return jsTestName.Matches(name)
	case langShell, langOther:
		return path.Ext(p) == ".bats" || path.Ext(p) == ".t" || testName.Matches(name)
	}
	return false
}

var jsTestName = match.Regexp(`^(test|tests|test-.+|.+[._-]test|.+\.(spec|test-d|spec-d|e2e|e2e-spec|cy|bench))$`)

// testFolder returns the outermost folder above p that is meant for tests.
func testFolder(t *tree, p string) (string, bool) {
	for _, dir := range slices.Backward(slices.Collect(upwards(dirOf(p)))) {
		name := path.Base(dir)
		if testFolders.Has(name) || strings.HasSuffix(name, ".Tests") || maybeTestFolders.Has(name) && holdsTests(t, dir) {
			return dir, true
		}
	}
	return "", false
}

// holdsTests reports whether dir is mostly tests and their material, unlike a
// package of the same name whose tests lie beside its source.
func holdsTests(t *tree, dir string) bool {
	return memo(t, "holds tests", dir, func() bool {
		tests, code := 0, 0
		for _, p := range t.under(dir) {
			switch {
			case languageOf(p) == langGo:
				return false
			case namedLikeTest(p) || path.Ext(p) == ".feature" || IsCode(p) && strings.HasSuffix(stem(p), "Spec"):
				tests++
			case IsCode(p) && dirOf(p) == dir && !weakHelperWords.Any(nameWords(stem(p))):
				code++
			}
		}
		return tests > code
	})
}

// testSide reports whether conventions alone put p among the tests.
func testSide(t *tree, p string) bool {
	if namedLikeTest(p) || path.Base(p) == "conftest.py" || inFolder(p, supportFolders) {
		return true
	}
	_, ok := testFolder(t, p)
	return ok
}

// namedLikeHelper reports whether a file's or folder's name says that it serves tests.
func namedLikeHelper(name string) bool {
	w := nameWords(name)
	return helperWords.Any(w) || len(w) > 1 && (slices.Contains(w, "test") || slices.Contains(w, "tests"))
}

// subjectName is what a test file is named after: "calc" for test_calc.py.
func subjectName(p string) string {
	return strings.Join(filter(nameWords(stem(p)), func(w string) bool { return w != "test" && w != "tests" && w != "spec" }), "")
}

// namedLikeExpectation reports whether p says that it holds right answers.
func namedLikeExpectation(p string) bool {
	return expectedWords.Any(nameWords(path.Base(p))) || expectedWords.Any(nameWords(path.Base(dirOf(p))))
}

const (
	proseExtensions = match.Words(".md .markdown .rst .adoc .asciidoc .org .textile")
	proseNames      = match.Words(`readme license licence copying notice authors contributors changelog changes history news
		contributing notes todo thanks maintainers codeowners`)
	pictureExtensions = match.Words(".png .jpg .jpeg .gif .svg .webp .pdf")
	docFolders        = match.Words("docs doc documentation")
	buildListWords    = match.Words("requirements constraints cmakelists")
)

func looksLikeProse(p string) bool {
	ext := strings.ToLower(path.Ext(p))
	if proseExtensions.Has(ext) || pictureExtensions.Has(ext) && inFolder(p, docFolders) {
		return true
	}
	w := nameWords(stem(p))
	if ext == ".txt" && inFolder(p, docFolders) && !buildListWords.Any(nameWords(strings.ToLower(p))) {
		return true
	}
	return (ext == "" || ext == ".txt") && len(w) > 0 && proseNames.Has(w[0]) && (len(w) == 1 || w[0] == "license")
}

var configName = match.Regexp(`^(` +
	`\.golangci\.(ya?ml|toml|json)|staticcheck\.conf|\.?revive\.toml|go\.env|` +
	`\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|\.?ruff\.toml|\.?mypy\.ini|pyrightconfig\.json|ty\.toml|` +
	`\.flake8|\.?pylintrc|\.isort\.cfg|\.bandit|(site|user)customize\.py|.*\.pth|\.pre-commit-config\.yaml|` +
	`(vitest|jest|eslint|babel|playwright|cypress|ava|karma|prettier|stylelint|oxlint|xo|wdio)([.-].+)?\.(config|conf|workspace|projects)(\..+)?\.([cm]?[jt]s|json)|` +
	`(vitest|jest|eslint|babel|playwright|cypress|ava|karma|prettier|stylelint|oxlint|xo|wdio)\.(config|conf|workspace|projects|setup)\.([cm]?[jt]sx?|json)|` +
	`\.(eslint|babel|mocha|nyc|c8|swc|prettier|stylelint|oxlint|tap|npm|yarn|jshint|shellcheck|markdownlint)rc(\..+)?|` +
	`\.(eslint|prettier|stylelint)ignore|[tj]sconfig(\..+)?\.json|biome\.jsonc?|bunfig\.toml|\.pnpmfile\.cjs|turbo\.jsonc?|nx\.json|` +
	`eslint-suppressions\.json|\.?clippy\.toml|\.?rustfmt\.toml|nextest\.toml|rust-toolchain(\.toml)?|` +
	`\.rspec|\.rubocop(_todo)?\.yml|phpunit\.xml(\.dist)?|phpstan.*\.neon(\.dist)?|\.clang-tidy|checkstyle\.xml|\.swiftlint\.yml)$`)

// namedLikeConfig reports whether a runner or linter loads p by its name.
func namedLikeConfig(p string) bool {
	name := path.Base(p)
	if path.Base(dirOf(p)) == ".cargo" && stem(name) == "config" {
		return true
	}
	return configName.Matches(name)
}
