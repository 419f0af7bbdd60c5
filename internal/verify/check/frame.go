package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
)

// A frame is the case for one candidate, with the trees that it names.
type frame struct {
	proof.Case
	work            Work
	base, candidate ecosystem.Files
	changes         []change
	trees           map[proof.TreeID]*tree.Tree
}

// A change is one changed file, with the part that it plays.
type change struct {
	proof.ChangedFile
	old, new *tree.Entry
	// original and probe are what stands at the path in those trees. They
	// differ from old and new for a file that is source and check in one.
	original, probe *tree.Entry
	// unsuppressed is new without the suppressions that it adds, or nil if it adds none.
	unsuppressed *tree.Entry
}

// frame sets out the case, with the checks that apply to the change.
func (x *Examiner) frame(w Work) (*frame, error) {
	f, err := x.frameEveryCheck(w)
	if err != nil {
		return nil, err
	}
	f.narrow()
	f.planTours()
	f.findUnconcerned()
	f.addRequest()
	x.refuseOutdated(f)
	f.Ignored, f.Outlines, f.Listers = w.Ignored, x.outlinesOf(w.Base), all.Ecosystems.Listers()
	if err := x.frameChallenges(f); err != nil {
		return nil, err
	}
	f.Notes = slices.Concat(w.Notes, f.Notes, f.disclosures())
	return f, x.frameAddedTests(f)
}

func (x *Examiner) frameEveryCheck(w Work) (*frame, error) {
	f := &frame{
		Case: proof.Case{Rules: x.rules, Policy: x.Policy, Asked: w.Asked, Baseless: w.Baseless, Inputs: x.Inputs, Claims: w.Claims, Gaps: w.Gaps},
		work: w, base: x.Home.Blobs.Files(w.Base), candidate: x.Home.Blobs.Files(w.Candidate),
		trees: map[proof.TreeID]*tree.Tree{},
	}
	diff := tree.Diff(w.Base, w.Candidate)
	redactCase(&f.Case)
	f.Extra, f.Gone = x.extraChecks(f, diff), goneChecks(x.Policy.Checks, w)
	if err := x.classify(f, diff); err != nil {
		return nil, err
	}
	original := overlay(w.Candidate, f.changes, func(c change) (*tree.Entry, bool) { return c.original, c.Suspect() })
	f.Trees = proof.Trees{
		Candidate: f.add(w.Candidate), Base: f.add(w.Base), Original: f.add(original),
		OriginalConfig: f.add(overlay(w.Candidate, f.changes, func(c change) (*tree.Entry, bool) {
			return c.original, c.SteersLint()
		})),
		Probe: f.add(overlay(w.Base, f.changes, func(c change) (*tree.Entry, bool) {
			return c.probe, c.Role.CheckFile() && c.Path != proof.PolicyFile
		})),
	}
	f.Trees.Unsuppressed = f.add(overlay(original, f.changes, func(c change) (*tree.Entry, bool) {
		return c.unsuppressed, c.unsuppressed != nil && !c.Suspect()
	}))
	f.Trees.UnsuppressedConfig = f.add(overlay(f.trees[f.Trees.OriginalConfig], f.changes, func(c change) (*tree.Entry, bool) {
		return c.unsuppressed, c.unsuppressed != nil && !c.SteersLint()
	}))
	if x.Policy.Holdout != "" {
		held, err := x.Home.Tree(x.Policy.Holdout)
		if err != nil {
			return nil, fmt.Errorf("cannot load the held-out tests: %w", err)
		}
		f.HeldOut, f.Trees.Holdout = held.Paths(), f.add(original.With(held.Entries(), nil))
	}
	return f, nil
}

func (f *frame) add(t *tree.Tree) proof.TreeID {
	id := home.IDOf(t)
	f.trees[id] = t
	return id
}

// overlay sets the paths that pick selects to the entries that it gives, or
// removes them for nil.
func overlay(t *tree.Tree, changes []change, pick func(change) (*tree.Entry, bool)) *tree.Tree {
	var put []tree.Entry
	var remove []string
	for _, c := range changes {
		switch entry, picked := pick(c); {
		case picked && entry == nil:
			remove = append(remove, c.Path)
		case picked:
			put = append(put, *entry)
		}
	}
	if put == nil && remove == nil {
		return t
	}
	return t.With(put, remove)
}

// extraChecks finds the checks that the change brings with it, so that a new
// package is not left out. They can only add to the policy.
func (x *Examiner) extraChecks(f *frame, diff []tree.Change) []proof.Check {
	reshaped := slices.ContainsFunc(diff, func(d tree.Change) bool {
		return d.Old == nil || !all.Ecosystems.IsCode(d.Path) || all.Ecosystems.TestsInline(d.Path)
	})
	if len(x.Policy.Open) == 0 || !reshaped {
		return nil
	}
	// A manifest that does not parse fails the checks that read it.
	after, _ := all.Ecosystems.Detect(f.candidate, x.Project)
	before, _ := all.Ecosystems.Detect(f.base, x.Project)
	known := slices.Concat(before, x.Policy.Checks)
	return slices.DeleteFunc(after, func(c proof.Check) bool {
		return !slices.Contains(x.Policy.Open, c.Kind) || slices.ContainsFunc(known, func(k proof.Check) bool {
			return k.Name == c.Name || k.Dir == c.Dir && k.Command == c.Command
		})
	})
}

func goneChecks(checks []proof.Check, w Work) []string {
	var gone []string
	for _, c := range checks {
		if c.Dir != "" && w.Base.HasFolder(c.Dir) && !w.Candidate.HasFolder(c.Dir) {
			gone = append(gone, c.Name)
		}
	}
	return gone
}

// checks lists the checks that apply to the candidate.
func (f *frame) checks() []proof.Check {
	return slices.DeleteFunc(slices.Concat(f.Policy.Checks, f.Extra), func(c proof.Check) bool { return slices.Contains(f.Gone, c.Name) })
}

func (f *frame) allNeeds() []proof.Need {
	var needs []proof.Need
	for _, c := range f.checks() {
		needs = append(needs, proof.Need{Check: c, Tree: f.Trees.Candidate, Purpose: proof.OnCandidate})
	}
	return needs
}

func (f *frame) latest(key proof.Key) (proof.Evidence, bool) {
	for _, e := range slices.Backward(f.Evidence) {
		if e.Key == key {
			return e, true
		}
	}
	return proof.Evidence{}, false
}

// load gathers the evidence about the frame's trees that keep accepts, with
// its results, and then the rest of the work's evidence.
func (x *Examiner) load(ctx context.Context, f *frame, keep func(proof.Evidence) bool) ([]proof.Evidence, error) {
	var all []proof.Evidence
	seen := map[string]bool{}
	for id := range f.trees {
		for _, c := range f.checks() {
			found, err := x.Evidence.Find(ctx, c.Key(id, x.Inputs))
			if err != nil {
				return nil, err
			}
			for _, e := range found {
				if !seen[e.ID] && x.readResult(&e) && keep(e) {
					all = append(all, e)
				}
				seen[e.ID] = true
			}
		}
	}
	for _, e := range f.work.Evidence {
		if !seen[e.ID] && x.Policy.Admits(e) {
			all, seen[e.ID] = append(all, e), true
		}
	}
	slices.SortStableFunc(all, inOrderRecorded)
	return all, nil
}

// recall adds the evidence for needs of an unusual manner, whose keys only the judge
// knows, and reports whether any was new to the frame.
func (x *Examiner) recall(ctx context.Context, f *frame, needs []proof.Need, keep func(proof.Evidence) bool) (added bool, err error) {
	for _, n := range needs {
		if n.Usual() {
			continue
		}
		found, err := x.Evidence.Find(ctx, n.Key(x.Inputs))
		if err != nil {
			return false, err
		}
		for _, e := range found {
			same := func(other proof.Evidence) bool { return other.ID == e.ID }
			if i := slices.IndexFunc(f.Evidence, same); (i < 0 || f.Evidence[i].Result == nil) && x.readResult(&e) && keep(e) {
				f.Evidence, added = append(slices.DeleteFunc(f.Evidence, same), e), true
			}
		}
	}
	slices.SortStableFunc(f.Evidence, inOrderRecorded)
	return added, nil
}

// readResult reports false for a result that cannot be read. Its check then runs again.
func (x *Examiner) readResult(e *proof.Evidence) bool {
	if x.Home.GetJSON(e.Blob, &e.Result) != nil || e.Result == nil {
		return false
	}
	redactResult(e.Result)
	return true
}

func inOrderRecorded(a, b proof.Evidence) int {
	return cmp.Or(cmp.Compare(len(a.ID), len(b.ID)), strings.Compare(a.ID, b.ID))
}

// RestoreCheckFiles stores the candidate with the files that the verdict blames put back.
// Of a file that is source and check in one, only the check part goes back.
func (x *Examiner) RestoreCheckFiles(base *tree.Tree, v proof.Verdict) (proof.TreeID, error) {
	blamed := v.PutBack()
	if len(blamed) == 0 {
		return v.Tree, nil
	}
	candidate, err := x.Home.Tree(v.Tree)
	if err != nil {
		return "", err
	}
	f, err := x.frameEveryCheck(Work{Base: base, Candidate: candidate})
	if err != nil {
		return "", err
	}
	mended := overlay(candidate, f.changes, func(c change) (*tree.Entry, bool) {
		// The verdict has been through JSON, which mends names that are not UTF-8.
		picked := slices.Contains(blamed, c.Path) || slices.Contains(blamed, string([]rune(c.Path)))
		switch {
		case c.Protected:
			return c.old, picked
		case c.unsuppressed != nil && !c.Role.CheckFile():
			return c.unsuppressed, picked
		}
		return c.original, picked
	})
	return home.IDOf(mended), x.Home.Blobs.Save(mended)
}
