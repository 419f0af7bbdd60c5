package roles

import (
	"path"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// subjectName is what a test file is named after: "calc" for test_calc.py.
func subjectName(p string) string {
	return strings.Join(match.Filter(match.NameWords(slash.Stem(p)), func(w string) bool { return w != "test" && w != "tests" && w != "spec" }), "")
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

// isManual reports whether a document is plainly written for people.
func isManual(p string) bool {
	return slash.InFolder(p, ecosystem.DocFolders) || proseNames.Any(match.NameWords(slash.Stem(p)))
}
