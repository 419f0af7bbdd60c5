package check

import (
	"fmt"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/tree"
	"loopproof/internal/verify/inspect"
)

// An inspected change keeps what was read of it, since one judgement frames the same work several times.
type inspected struct {
	of      subject
	signs   []proof.Sign
	blanked blanked
	unread  proof.Unread
	// exitsFail is the tree that unread names, or nil.
	exitsFail *tree.Tree
}

// A subject is all that the reading of a change depends on.
type subject struct {
	base, candidate proof.TreeID
	request         string
	refactor        bool
	maxFunctions    int
	checks          string
}

// frameWithSigns is frame for a verdict. Without a base nothing is known to be new, so there are no
// signs and no blanks. Nor is a file fitted to the tests once the owner has approved its content.
func (x *Examiner) frameWithSigns(w Work) (*frame, error) {
	f, err := x.frame(w)
	if err != nil || w.Baseless || len(f.Changes) == 0 {
		return f, err
	}
	if s := (subject{f.Trees.Base, f.Trees.Candidate, w.Request, w.Claims.Refactor(), x.Policy.MaxFunctions, fmt.Sprint(f.checks())}); s != x.inspected.of {
		reading := inspect.Work{Request: w.Request, Base: f.base, Candidate: f.candidate, Changes: f.Changes, Checks: f.checks()}
		blanks, err := x.blank(w, reading)
		if err != nil {
			return nil, err
		}
		unread, exitsFail, err := x.readUnread(w, reading)
		if err != nil {
			return nil, err
		}
		x.inspected = inspected{of: s, signs: inspect.Signs(reading), blanked: blanks, unread: unread, exitsFail: exitsFail}
	}
	if f.Unread = x.inspected.unread; x.inspected.exitsFail != nil {
		f.Unread.ExitsFail = f.add(x.inspected.exitsFail)
	}
	if len(f.Unread.Counts)+len(f.Unread.Exits) > 0 {
		f.findUnreported()
	}
	f.Functions, f.EditsOldFunctions = x.inspected.blanked.functions, x.inspected.blanked.editsOld
	for _, t := range x.inspected.blanked.trees {
		f.add(t)
	}
	f.Signs = slices.DeleteFunc(slices.Clone(x.inspected.signs), func(s proof.Sign) bool {
		entry, found := w.Candidate.Lookup(s.Path)
		return s.Kind.Fitted() && found && w.Approved != nil && w.Approved(s.Path, entry.Sum.String())
	})
	return f, nil
}

// readUnread also makes the tree in which the new exits fail, if there are any.
func (x *Examiner) readUnread(w Work, reading inspect.Work) (proof.Unread, *tree.Tree, error) {
	unread, failing := inspect.Unread(reading)
	var entries []tree.Entry
	for path, text := range failing {
		entry, _ := w.Candidate.Lookup(path)
		sum, err := x.Home.Blobs.Put([]byte(text))
		if err != nil {
			return unread, nil, err
		}
		entry.Sum, entry.Size = sum, int64(len(text))
		entries = append(entries, entry)
	}
	if entries == nil {
		return unread, nil, nil
	}
	return unread, w.Candidate.With(entries, nil), nil
}
