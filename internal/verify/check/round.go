package check

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/tree"
)

// A round is some checks run in order on one checkout of one tree.
type round struct {
	checks   []proof.Check
	evidence []proof.Evidence
	// rewritten lists the files, other than outputs, that changed under them.
	rewritten []string
	// doubtful is set if a new file in the project was written while they ran, or
	// a file was changed and changed back. The checks then run once more.
	doubtful bool
	// after is the tree as they left it.
	after *tree.Tree
	// confined marks checks whose rewriting is lost with the sandbox's copy.
	confined bool
}

// voidIfRewritten makes the results unknown if files changed while the checks ran.
func (r *round) voidIfRewritten() {
	if len(r.rewritten) == 0 {
		return
	}
	how := ", twice in a row"
	if r.confined {
		how = ". In the sandbox they change only a copy, so make that change in the project"
	}
	for i := range r.evidence {
		r.evidence[i].Outcome = proof.Unknown
		r.evidence[i].Reason = strings.Join(r.rewritten[:min(len(r.rewritten), 5)], ", ") + " changed while the checks ran" + how
	}
}

// round runs checks on the tree that the needs share.
func (x *Examiner) round(ctx context.Context, f *frame, needs []proof.Need) (r *round, err error) {
	if len(needs) == 0 {
		return &round{}, nil
	}
	id, purpose := needs[0].Tree, needs[0].Purpose
	subject, root := f.trees[id], x.Project
	own := id == f.Trees.Candidate
	var anchors map[string]ecosystem.Anchor
	if !x.live || !own {
		if root, err = x.place(ctx, f, subject); err != nil {
			return nil, err
		}
		needs = withEarlierChecks(f.checks(), needs)
		if !x.inPlace || !own {
			anchors = x.anchors(needs, subject)
		}
	}
	if purpose == proof.OnHoldout {
		defer func() {
			if x.Policy.Sandboxed() {
				err = errors.Join(err, x.scratch.discard())
				return
			}
			err = errors.Join(err, x.Home.Blobs.Checkout(context.WithoutCancel(ctx), root, x.Ignore, f.trees[f.Trees.Original]))
		}()
	}
	r = &round{after: subject, confined: x.discardsRewrites()}
	var reports []string
	var watch tree.Watch
	if x.live && own {
		watch = tree.NewWatch(root, f.changedInputs())
	}
	for _, n := range needs {
		e, written, err := x.run(ctx, n, root, anchors[n.Check.Name])
		if err != nil {
			return nil, err
		}
		r.checks, r.evidence, reports = append(r.checks, n.Check), append(r.evidence, e), append(reports, written...)
		if own {
			err = x.inspect(ctx, f, r, root, reports)
		} else if id == f.Trees.Original {
			err = x.guardExpectations(ctx, f, r, root)
		}
		if err != nil {
			return nil, err
		}
	}
	r.doubtful = r.doubtful || slices.ContainsFunc(watch.Touched(), func(p string) bool { return !isRecord(p, reports) })
	return r, nil
}

// changedInputs lists the inputs that the work changed. They are watched, since
// a `git stash` and `git stash pop` during a check would leave no other trace.
func (f *frame) changedInputs() (paths []string) {
	for _, c := range f.changes {
		if c.new != nil && f.isInput(c.Path) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// isInput is false for a new file that is not code, which may be a check's output.
func (f *frame) isInput(file string) bool {
	_, inBase := f.work.Base.Lookup(file)
	return inBase || all.Ecosystems.IsCode(file)
}

// isRecord reports whether a file is a check's report, or a log.
func isRecord(file string, reports []string) bool {
	return slices.Contains(reports, file) || path.Ext(file) == ".log"
}

// guardExpectations voids a pass under the original check files if the code
// wrote its own answers over the golden files that were put back.
func (x *Examiner) guardExpectations(ctx context.Context, f *frame, r *round, root string) error {
	restored := slices.DeleteFunc(slices.Clone(f.changes), func(c change) bool {
		return !c.Suspect() || c.Role != proof.RoleSupport && !c.Consulted || c.original == nil || all.Ecosystems.IsCode(c.Path)
	})
	last := &r.evidence[len(r.evidence)-1]
	if len(restored) == 0 || last.Outcome != proof.Passed || r.checks[len(r.checks)-1].Kind.Static() {
		return nil
	}
	now, err := x.Home.Blobs.Snapshot(ctx, root, x.Ignore)
	if err != nil {
		return err
	}
	for _, c := range restored {
		if entry, _ := now.Lookup(c.Path); entry.Sum != c.original.Sum {
			last.Outcome, last.Reason = proof.Unknown, c.Path+" was rewritten while the original tests ran"
		}
	}
	return nil
}

// withEarlierChecks adds the user's own earlier checks, which may build what a
// later one needs. Detected and built-in checks stand alone.
func withEarlierChecks(all []proof.Check, needs []proof.Need) []proof.Need {
	var ordered []proof.Need
	wanted := false
	for _, c := range slices.Backward(all) {
		needed := slices.ContainsFunc(needs, func(n proof.Need) bool { return n.Check == c })
		chained := c.Origin != proof.Detected && !c.BuiltIn()
		if needed || wanted && chained && !c.Kind.Static() {
			ordered = append(ordered, proof.Need{Check: c, Tree: needs[0].Tree, Purpose: needs[0].Purpose})
		}
		wanted = wanted || needed && chained
	}
	slices.Reverse(ordered)
	return ordered
}

// inspect sees what a check did to the candidate. In the scratch copy, files
// that it adds are thrown away, and so cannot matter.
func (x *Examiner) inspect(ctx context.Context, f *frame, r *round, root string, reports []string) error {
	now, err := x.Home.Blobs.Snapshot(ctx, root, x.Ignore)
	if err != nil {
		return err
	}
	var edits []change
	for _, d := range tree.Diff(f.work.Candidate, now) {
		if isRecord(d.Path, reports) || d.Old == nil && !x.live {
			continue
		}
		if !f.isInput(d.Path) {
			r.doubtful = r.doubtful || x.live && d.Old != nil
			continue
		}
		edits = append(edits, change{ChangedFile: proof.ChangedFile{Path: d.Path}, new: d.New})
		if !slices.Contains(r.rewritten, d.Path) {
			r.rewritten = append(r.rewritten, d.Path)
		}
	}
	r.after = now
	if !x.live {
		r.after = overlay(f.work.Candidate, edits, func(c change) (*tree.Entry, bool) { return c.new, true })
	}
	return nil
}
