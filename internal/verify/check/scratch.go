package check

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/redact"
)

// A scratch is the copy in which stored trees are judged. Each round finds
// exactly its tree there, and the ignored files as the folder ignored has them, whatever
// the round before did. One process uses it at a time.
type scratch struct {
	// dir is its private folder.
	dir string
	// ignored is the folder whose ignored files it takes.
	ignored string
	// reinstall is set where ignored holds the base's dependencies, so that a
	// candidate that changes them needs its own. Otherwise it holds the
	// candidate's, and the base needs its own.
	reinstall bool
	// holds is set where they are an earlier tree's, so that the base may need its own too.
	holds     *tree.Tree
	noHistory bool

	copy *Copy
	// installed is the dependency set that has a folder of its own, and
	// uninstalled the steps of it that could not be done for the base.
	installed   string
	uninstalled []ecosystem.Install
	// plans holds what has been read of each tree's builds.
	plans map[proof.TreeID]*ecosystem.BuildPlan
	// fetched lists the downloads that have been made for confined checks.
	fetched []ecosystem.Install
	// reports are the result files that checks wrote in the copy.
	reports []string
}

// An obstacle keeps a tree from being checked at all.
type obstacle struct{ proof.Gap }

func (o *obstacle) Error() string { return o.Message }

// place checks out a tree in the scratch copy, ready for some checks. It lacks the
// build output that they must make for themselves, and all that is another tree's.
func (x *Examiner) place(ctx context.Context, f *frame, t *tree.Tree, checks []proof.Check) (*workbench, error) {
	s := x.scratch
	if s.copy == nil {
		c := &Copy{Home: x.Home, Project: x.Project, Rules: x.Ignore, NoHistory: s.noHistory || x.Policy.HidesHistory()}
		c.Root = CopyRoot(filepath.Join(s.dir, "tree"), x.Project, f.base)
		c.Without = x.Box(c.Root).Holdouts()
		if err := c.Create(ctx, f.base); err != nil {
			return nil, err
		}
		s.copy = c
	}
	if err := x.fetch(ctx, f, t); err != nil {
		return nil, err
	}
	b := &workbench{Examiner: x, f: f, root: s.copy.Root, tree: t, plan: x.planOf(t)}
	ignored, err := b.dependencies(ctx)
	if err != nil {
		return nil, err
	}
	b.foreign = b.foreignOutputs()
	withheld := slices.Concat(b.foreign, b.remade(checks))
	without := func(p string) bool {
		return slices.Contains(withheld, p) || all.Ecosystems.IsRecord(p) || all.Ecosystems.IsServerFolder(p)
	}
	if err := s.copy.fillWithout(ctx, t, ignored, without); err != nil {
		return nil, err
	}
	b.touchChanged()
	return b, nil
}

// touchChanged makes the files that the work changed newer than any ignored file.
// Otherwise make would take another tree's objects to be up to date.
func (b *workbench) touchChanged() {
	now := time.Now()
	for _, c := range b.f.changes {
		if e, ok := b.tree.Lookup(c.Path); ok && e.Mode != tree.Link {
			_ = os.Chtimes(disk.Under(b.root, c.Path), now, now) // It was just checked out, and is ours.
		}
	}
}

// dropSecrets removes the .env files, and the reports that quote what tests printed, from
// a copy that outlives this process. The next round puts back what it needs.
func (s *scratch) dropSecrets() {
	if s.copy == nil {
		return
	}
	root := s.copy.Root
	for _, path := range append(redact.DotenvsIn(filepath.Join(s.dir, "tree")), s.reports...) {
		if _, inside := disk.Within(root, path); !inside {
			s.copy = nil // Only a new copy brings a neighbour's files again.
		}
		_ = disk.Remove(path) // A read-only folder must not cost the verdict.
	}
	s.reports = nil
}

// Checkout puts exactly the candidate in the scratch copy, and returns its root.
func (x *Examiner) Checkout(ctx context.Context, base, candidate *tree.Tree) (string, error) {
	f, err := x.frame(Work{Base: base, Candidate: candidate})
	if err != nil {
		return "", err
	}
	return x.placeAlone(ctx, f, candidate)
}

// CheckoutOriginal is Checkout for a command that measures the candidate. It
// finds the base's check files there, so that an edited benchmark measures
// nothing. If it is a task, it finds the base's task too.
func (x *Examiner) CheckoutOriginal(ctx context.Context, base, candidate *tree.Tree, command string) (string, error) {
	measuring, score := *x, proof.Check{Name: "score", Command: command, Kind: proof.KindTest, Origin: proof.FromSettings}
	if len(all.Ecosystems.Scripts(command, x.Home.Blobs.Files(base))) == 0 {
		measuring.Policy.Checks = append(slices.Clip(x.Policy.Checks), score)
	}
	f, err := measuring.frame(Work{Base: base, Candidate: candidate})
	if err != nil {
		return "", err
	}
	return x.placeAlone(ctx, f, f.trees[f.Trees.Original], score)
}

// placeAlone is place for commands that the caller runs. What they read is built
// for them. If that fails, they miss it, and say so in their own words.
func (x *Examiner) placeAlone(ctx context.Context, f *frame, t *tree.Tree, readers ...proof.Check) (string, error) {
	b, err := x.place(ctx, f, t, readers)
	if err != nil {
		return "", err
	}
	for _, c := range readers {
		if _, err := b.buildFor(ctx, proof.Need{Check: c, Tree: home.IDOf(t), Purpose: proof.OnOriginal}); err != nil {
			return "", err
		}
	}
	return b.root, nil
}
