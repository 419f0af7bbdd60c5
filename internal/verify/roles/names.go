package roles

import (
	"path"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

const (
	expectedWords = match.Words(`expected expect expectation expectations golden goldens want wanted fixture fixtures baseline
		snapshot snapshots approved answer answers cases testcases vectors reference correct oracle`)
)

// subjectName is what a test file is named after: "calc" for test_calc.py.
func subjectName(p string) string {
	return strings.Join(match.Filter(match.NameWords(slash.Stem(p)), func(w string) bool { return w != "test" && w != "tests" && w != "spec" }), "")
}

// namedLikeExpectation reports whether p says that it holds right answers.
func namedLikeExpectation(p string) bool {
	return expectedWords.Any(match.NameWords(path.Base(p))) || expectedWords.Any(match.NameWords(path.Base(slash.Dir(p))))
}

const (
	proseExtensions = match.Words(".md .markdown .rst .adoc .asciidoc .org .textile")
	proseNames      = match.Words(`readme license licence copying notice authors contributors changelog changes history news
		contributing notes todo thanks maintainers codeowners`)
	pictureExtensions = match.Words(".png .jpg .jpeg .gif .svg .webp .pdf")
	buildListWords    = match.Words("requirements constraints cmakelists")
)

func looksLikeProse(p string) bool {
	ext := strings.ToLower(path.Ext(p))
	if proseExtensions.Has(ext) || pictureExtensions.Has(ext) && slash.InFolder(p, ecosystem.DocFolders) {
		return true
	}
	w := match.NameWords(slash.Stem(p))
	if ext == ".txt" && slash.InFolder(p, ecosystem.DocFolders) && !buildListWords.Any(match.NameWords(strings.ToLower(p))) {
		return true
	}
	return (ext == "" || ext == ".txt") && len(w) > 0 && proseNames.Has(w[0]) && (len(w) == 1 || w[0] == "license")
}
