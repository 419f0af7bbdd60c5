package ecosystem

import (
	"slices"

	"loopproof/internal/core/proof"
)

// Uncovered lists the changed code files that no check covers. It keeps quiet
// about a file that a command which we cannot read might cover.
func Uncovered(checks []proof.Check, candidate Files, changed []string) []string {
	t := newTree(candidate)
	tr := follow(t, checks...)
	return filter(changed, func(p string) bool {
		return IsCode(p) && t.has(p) && !vendored(p) && !inFolder(p, supportFolders) && !namedLikeConfig(p) &&
			tr.roles[p] == "" && !tr.names(p) && !tr.mightCover(p) && !tr.covers(p)
	})
}

func (tr *trace) mightCover(p string) bool {
	for dir := range upwards(dirOf(p)) {
		if tr.opaque[dir] {
			return true
		}
	}
	return false
}

func (tr *trace) covers(p string) bool {
	return slices.ContainsFunc(tr.calls, func(c call) bool {
		used, _ := toolOf(c)
		if used.lang != languageOf(p) {
			return false
		}
		switch used.lang {
		case langGo:
			return goCovers(tr.tree, c, p)
		case langRust:
			return cargoCovers(tr.tree, c, p)
		}
		return within(p, c.dir)
	})
}
