package check

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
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
	// lostWith says why their rewriting cannot reach the project, if it cannot.
	lostWith string
}

// voidIfRewritten makes the results unknown if files changed while the checks ran.
func (r *round) voidIfRewritten() {
	if len(r.rewritten) == 0 {
		return
	}
	how := ", twice in a row"
	if r.lostWith != "" {
		how = ". " + r.lostWith + ", so make that change in the project"
	}
	for i := range r.evidence {
		r.evidence[i].Outcome = proof.Unknown
		r.evidence[i].Reason = strings.Join(r.rewritten[:min(len(r.rewritten), 5)], ", ") + " changed while the checks ran" + how
	}
}

// round runs checks on the tree that the needs share.
func (x *Examiner) round(ctx context.Context, f *frame, needs []proof.Need) (*round, error) {
	if len(needs) == 0 {
		return &round{}, nil
	}
	if !x.live || !f.isOwn(needs[0]) {
		return x.roundInCopy(ctx, f, needs)
	}
	project := &workbench{Examiner: x, f: f, root: x.Project, tree: f.work.Candidate}
	building, rest := x.splitByBuilding(f, needs)
	if len(building) == 0 {
		return project.round(ctx, rest)
	}
	beside := *x
	beside.live = false
	copied, err := beside.roundInCopy(ctx, f, building)
	if err != nil {
		return nil, err
	}
	copied.lostWith = "Checks that need a build or a server run in a copy"
	copied.voidIfRewritten()
	r, err := project.round(ctx, rest)
	if err == nil && len(rest) == 0 {
		err = x.inspect(ctx, f, r, x.Project, nil) // You may have edited it meanwhile.
	}
	if err != nil {
		return nil, err
	}
	r.checks, r.evidence = append(copied.checks, r.checks...), append(copied.evidence, r.evidence...)
	return r, nil
}

// splitByBuilding picks out the checks that build, need a build or start a server. Your own
// checks stay together, since one may prepare the next.
func (x *Examiner) splitByBuilding(f *frame, needs []proof.Need) (building, rest []proof.Need) {
	b := &workbench{Examiner: x, f: f, plan: x.planOf(f.work.Candidate)}
	builds := func(c proof.Check) bool {
		return c.Kind == proof.KindBuild || startsServer(c) || len(b.buildsBefore(c)) > 0
	}
	together := slices.ContainsFunc(f.checks(), func(c proof.Check) bool { return chained(c) && builds(c) })
	for _, n := range needs {
		if builds(n.Check) || together && chained(n.Check) && !n.Check.Kind.Static() {
			building = append(building, n)
		} else {
			rest = append(rest, n)
		}
	}
	return building, rest
}

func (x *Examiner) roundInCopy(ctx context.Context, f *frame, needs []proof.Need) (r *round, err error) {
	id := needs[0].Tree
	needs = withEarlierChecks(f.checks(), needs)
	var checks []proof.Check
	for _, n := range needs {
		checks = append(checks, n.Check)
	}
	b, err := x.place(ctx, f, f.trees[id], checks)
	if err != nil {
		return nil, err
	}
	if needs[0].Purpose == proof.OnHoldout {
		defer func() {
			if x.Policy.Sandboxed() {
				err = errors.Join(err, x.scratch.discard())
				return
			}
			err = errors.Join(err, x.Home.Blobs.Checkout(context.WithoutCancel(ctx), b.root, x.Ignore, f.trees[f.Trees.Original]))
		}()
	}
	if !x.inPlace || !f.isOwn(needs[0]) {
		b.anchored = x.anchors(slices.Concat(b.buildsOf(checks), checks), b.tree)
	}
	return b.round(ctx, needs)
}

// round runs checks in order, and sees what each does to the files.
func (b *workbench) round(ctx context.Context, needs []proof.Need) (*round, error) {
	r := &round{after: b.tree}
	if b.discardsRewrites() {
		r.lostWith = "In the sandbox they change only a copy"
	}
	var reports []string
	var watch tree.Watch
	if b.plan == nil {
		watch = tree.NewWatch(b.root, b.f.changedInputs())
	}
	ahead := b.startAhead(ctx, needs)
	defer ahead.stop()
	for _, n := range needs {
		e, passed := ahead.passed(n)
		var written []string
		var err error
		switch {
		case passed:
		case n.Confined:
			e, err = b.checkConfined(ctx, n)
		default:
			e, written, err = b.check(ctx, n)
		}
		if err != nil {
			return nil, err
		}
		e.Manner = n.Manner
		r.checks, r.evidence, reports = append(r.checks, n.Check), append(r.evidence, e), append(reports, written...)
		switch {
		case !n.Usual():
		case n.Tree == b.f.Trees.Candidate:
			err = b.inspect(ctx, b.f, r, b.root, reports)
		case n.Tree == b.f.Trees.Original:
			b.guardExpectations(r, b.f.restoredData())
		case n.Tree == b.f.Trees.Holdout:
			b.guardExpectations(r, append(b.f.restoredData(), b.f.HeldOut...))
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

// restoredData lists the golden files, and what else tests may read, that the original tree puts back.
func (f *frame) restoredData() (paths []string) {
	for _, c := range f.changes {
		if c.Suspect() && (c.Role == proof.RoleSupport || c.Consulted) && c.original != nil && !all.Ecosystems.IsCode(c.Path) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// guardExpectations voids the last check's pass if the code wrote its own answers over one of those files.
func (b *workbench) guardExpectations(r *round, expected []string) {
	last := &r.evidence[len(r.evidence)-1]
	if last.Outcome != proof.Passed || r.checks[len(r.checks)-1].Kind.Static() {
		return
	}
	for _, file := range expected {
		entry, there := b.tree.Lookup(file)
		if !there || entry.Mode == tree.Link || DigestFile(disk.Under(b.root, file)) == entry.Sum.String() {
			continue
		}
		if slices.Contains(b.f.HeldOut, file) {
			file = "a held-out file"
		}
		last.Outcome, last.Reason = proof.Unknown, file+" was rewritten while the tests that read it ran"
	}
}

// chained reports whether a check is one of your own, which may depend on the ones before it.
func chained(c proof.Check) bool { return c.Origin != proof.Detected && !c.BuiltIn() }

// isOwn reports whether a need is for the candidate's own result.
func (f *frame) isOwn(n proof.Need) bool { return n.Tree == f.Trees.Candidate && n.Usual() }

// preparing is the need for a check that comes before n's, in the same checkout and manner.
func preparing(n proof.Need, c proof.Check) proof.Need {
	n.Check = c
	return n
}

// withEarlierChecks adds the user's own earlier checks, which may build what a
// later one needs. Detected and built-in checks stand alone.
func withEarlierChecks(all []proof.Check, needs []proof.Need) []proof.Need {
	var ordered []proof.Need
	wanted := false
	for _, c := range slices.Backward(all) {
		i := slices.IndexFunc(needs, func(n proof.Need) bool { return n.Check == c })
		if i >= 0 {
			ordered, wanted = append(ordered, needs[i]), wanted || chained(c)
		} else if wanted && chained(c) && !c.Kind.Static() {
			ordered = append(ordered, preparing(needs[0], c))
		}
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
		if isRecord(d.Path, reports) || !x.live && (d.Old == nil || all.Ecosystems.IsServerFile(d.Path)) {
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
