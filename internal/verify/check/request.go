package check

import (
	"path"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
)

// addRequest tells the judge what was asked for, and the linters and type
// checkers by whose names a request may mean a check.
func (f *frame) addRequest() {
	f.Request, f.MendOld, f.Tools = f.work.Request, f.work.MendOld, map[string][]string{}
	f.OwnRed, f.SentBack, f.LastChance = f.work.OwnRed, f.work.SentBack, f.work.LastChance
	f.NoCode = len(f.Changes) > 0 && !slices.ContainsFunc(f.Changes, f.changesCode)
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

// changesCode reports whether a test could be expected to notice the change to a file.
func (f *frame) changesCode(c proof.ChangedFile) bool {
	known := &all.Ecosystems
	switch {
	case c.Role == proof.RoleProse, known.IsManifest(c.Path), known.ToolsLeave(c.Path):
		return false
	case path.Ext(c.Path) == ".mdx":
		// It is a page where a browser check applies, and otherwise a document.
		return c.Role.CheckFile() || slices.ContainsFunc(f.checks(), func(c proof.Check) bool { return c.Kind == proof.KindBrowser })
	}
	return c.Edit != proof.Modified || !known.SameCode(c.Path, f.base, f.candidate)
}
