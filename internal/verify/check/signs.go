package check

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/verify/inspect"
)

// An inspected change keeps its signs, since one judgement frames the same work several times.
type inspected struct {
	base, candidate proof.TreeID
	request         string
	signs           []proof.Sign
}

// frameWithSigns is frame for a verdict. Without a base nothing is known to be new, so
// there are no signs. Nor is a file fitted to the tests once the owner has approved its content.
func (x *Examiner) frameWithSigns(w Work) (*frame, error) {
	f, err := x.frame(w)
	if err != nil || w.Baseless || len(f.Changes) == 0 {
		return f, err
	}
	if last := x.inspected; last.base != f.Trees.Base || last.candidate != f.Trees.Candidate || last.request != w.Request {
		signs := inspect.Signs(inspect.Work{Request: w.Request, Base: f.base, Candidate: f.candidate, Changes: f.Changes, Checks: f.checks()})
		x.inspected = inspected{f.Trees.Base, f.Trees.Candidate, w.Request, signs}
	}
	f.Signs = slices.DeleteFunc(slices.Clone(x.inspected.signs), func(s proof.Sign) bool {
		entry, found := w.Candidate.Lookup(s.Path)
		return s.Kind.Fitted() && found && w.Approved != nil && w.Approved(s.Path, entry.Sum.String())
	})
	return f, nil
}
