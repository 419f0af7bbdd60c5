package roles

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// Uncovered lists the changed code files that no check covers. It keeps quiet
// about a file that a command which we cannot read might cover.
func Uncovered(checks []proof.Check, candidate ecosystem.Files, changed []string) []string {
	t := known.Open(candidate)
	tr := t.Follow(checks...)
	return match.Filter(changed, func(p string) bool {
		return known.IsCode(p) && t.Has(p) && !known.Vendored(p) && !known.InSupportFolder(p) && !known.NamedLikeConfig(p) &&
			tr.Roles[p] == "" && !tr.Names(p) && !mightCover(tr, p) && !covers(tr, p)
	})
}

func mightCover(tr *ecosystem.Trace, p string) bool {
	for dir := range slash.Upwards(slash.Dir(p)) {
		if tr.Opaque[dir] {
			return true
		}
	}
	return false
}

func covers(tr *ecosystem.Trace, p string) bool {
	return slices.ContainsFunc(tr.Calls, func(c shell.Call) bool {
		used, _ := known.ToolOf(c)
		switch d := known.Of(p); {
		case used.WorksOn() != d:
			return false
		case d.Commands.Covers != nil:
			return d.Commands.Covers(tr.Tree, c, p)
		}
		return slash.Within(p, c.Dir)
	})
}
