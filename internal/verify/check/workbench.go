package check

import (
	"context"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/storage/tree"
)

// A workbench is one checkout of one tree, with what has been built in it.
type workbench struct {
	*Examiner
	f    *frame
	root string
	tree *tree.Tree
	// plan is nil in the project itself, where nothing is ever built: a dev
	// server may be using the output.
	plan     *ecosystem.BuildPlan
	anchored map[string]ecosystem.Anchor

	// uninstalled and foreign are what a base lacks: the installs that could not be
	// done, and the output that was left out because the candidate's source made it.
	uninstalled []ecosystem.Install
	foreign     []string

	built []builtStep
	// regenerated are the tree's own files that the builds rewrote.
	regenerated []tree.Change
}

// check runs one check, after the builds that it needs. It also returns the
// report files that it wrote.
func (b *workbench) check(ctx context.Context, n proof.Need) (e proof.Evidence, written []string, err error) {
	if b.plan == nil {
		return b.run(ctx, n, b.root, ecosystem.Anchor{})
	}
	if err := b.swapRegenerated(ctx, func(c tree.Change) *tree.Entry { return c.New }); err != nil {
		return e, nil, err
	}
	broken, err := b.buildFor(ctx, n)
	if err != nil {
		return e, nil, err
	}
	if n.Check.Kind == proof.KindBuild {
		e, err = b.build(ctx, n)
	} else {
		e, written, err = b.run(ctx, n, b.root, b.anchored[n.Check.Name])
	}
	if err != nil {
		return e, nil, err
	}
	if err := b.swapRegenerated(ctx, func(c tree.Change) *tree.Entry { return c.Old }); err != nil {
		return e, nil, err
	}
	// People get a tracked dist as it is committed, so it must pass like that too.
	if e.Outcome == proof.Passed && len(b.regenerated) > 0 && n.Check.Kind != proof.KindBuild && len(b.buildsBefore(n.Check)) > 0 {
		if e, written, err = b.run(ctx, n, b.root, b.anchored[n.Check.Name]); err != nil {
			return e, nil, err
		}
	}
	if broken != nil && (e.Outcome != proof.Passed || !b.isJudged(broken.check)) {
		e = broken.stops(e)
	}
	e.Unfair = b.unfair(n.Check, e)
	return e, written, nil
}

// swapRegenerated puts one side of each regenerated file in place.
func (b *workbench) swapRegenerated(ctx context.Context, side func(tree.Change) *tree.Entry) error {
	if len(b.regenerated) == 0 {
		return nil
	}
	now, err := b.Home.Blobs.Snapshot(ctx, b.root, b.Ignore)
	if err != nil {
		return err
	}
	var put []tree.Entry
	var remove []string
	for _, c := range b.regenerated {
		if entry := side(c); entry != nil {
			put = append(put, *entry)
		} else {
			remove = append(remove, c.Path)
		}
	}
	return b.Home.Blobs.Checkout(ctx, b.root, b.Ignore, now.With(put, remove))
}

// isJudged reports whether a build is one of the checks, and so answers for its own failure.
func (b *workbench) isJudged(build proof.Check) bool {
	return slices.ContainsFunc(b.f.checks(), func(c proof.Check) bool { return c.Kind == proof.KindBuild && b.plan.Runs(c, build) })
}
