package check

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
)

// addRequest tells the judge what was asked for, and the linters and type
// checkers by whose names a request may mean a check.
func (f *frame) addRequest() {
	f.Request, f.MendOld, f.Tools = f.work.Request, f.work.MendOld, map[string][]string{}
	f.OwnRed, f.SentBack, f.LastChance = f.work.OwnRed, f.work.SentBack, f.work.LastChance
	f.NoCode = len(f.Changes) > 0 && !slices.ContainsFunc(f.Changes, func(c proof.ChangedFile) bool {
		return c.Role != proof.RoleProse && !all.Ecosystems.IsManifest(c.Path) && !all.Ecosystems.ToolsLeave(c.Path)
	})
	if f.Request == "" {
		return
	}
	base := all.Ecosystems.Open(f.base)
	for _, c := range f.checks() {
		if !c.Kind.Static() {
			continue
		}
		for _, call := range base.TraceOf(c).Calls {
			if tool, known := all.Ecosystems.ToolOf(call); known {
				f.Tools[c.Name] = append(f.Tools[c.Name], tool.Name, call.Name())
			}
		}
	}
}
