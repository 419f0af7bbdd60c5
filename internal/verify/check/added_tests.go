package check

import (
	"slices"
	"sync"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
)

const (
	// spoiledText loads in no language.
	spoiledText = ") loopproof spoiled this file, to see whether a check loads it (\n"
	// maxSpoiled bounds the new files that are tried, since each may cost a run of the tests.
	maxSpoiled = 3
)

// frameAddedTests gives the judge the tests that the change adds, and the trees
// that show whether a check with no per-test results loads a new file of them.
func (x *Examiner) frameAddedTests(f *frame) error {
	base, candidate := all.Ecosystems.Open(f.base), all.Ecosystems.Open(f.candidate)
	if f.TestFiles = ecosystem.AddedTests(base, candidate, f.Changes); len(f.TestFiles) == 0 {
		return nil
	}
	f.findUnreported()
	sum, err := x.Home.Blobs.Put([]byte(spoiledText))
	if err != nil {
		return err
	}
	f.Trees.Spoiled = map[string]proof.TreeID{}
	fresh := slices.DeleteFunc(slices.Clone(f.TestFiles), func(file proof.TestFile) bool { return base.Has(file.Path) })
	for _, file := range fresh[:min(len(fresh), maxSpoiled)] {
		for _, p := range append([]string{file.Path}, file.Peers[:min(len(file.Peers), 1)]...) {
			if entry, there := f.work.Candidate.Lookup(p); there && entry.Mode != tree.Link {
				entry.Sum, entry.Size = sum, int64(len(spoiledText))
				f.Trees.Spoiled[p] = f.add(f.work.Candidate.With([]tree.Entry{entry}, nil))
			}
		}
	}
	return nil
}

func (f *frame) findUnreported() {
	if f.Unreported != nil {
		return
	}
	candidate := all.Ecosystems.Open(f.candidate)
	f.Unreported = map[string]bool{}
	for _, c := range f.checks() {
		f.Unreported[c.Name] = candidate.RunsUnreported(c)
	}
}

// An outlined tree keeps what was read of its test files, since many judgements share one base.
type outlined struct {
	of   proof.TreeID
	read func() []proof.Outline
}

func (x *Examiner) outlinesOf(base *tree.Tree) func() []proof.Outline {
	if id := home.IDOf(base); x.outlined.of != id {
		x.outlined = outlined{id, sync.OnceValue(func() []proof.Outline { return all.Ecosystems.Open(x.Home.Blobs.Files(base)).Outlines() })}
	}
	return x.outlined.read
}
