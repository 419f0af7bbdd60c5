package check

import (
	"loopproof/internal/ecosystem/all"
)

// addRequest tells the judge what was asked for, and the linters and type
// checkers by whose names a request may mean a check.
func (f *frame) addRequest() {
	f.Request, f.MendOld, f.Tools = f.work.Request, f.work.MendOld, map[string][]string{}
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
