package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/proc"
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
	// candidate that changes them needs its own.
	reinstall bool
	noHistory bool

	copy *Copy
	// installed is the dependency set that has a folder of its own.
	installed string
	// fetched lists the downloads that have been made for confined checks.
	fetched []ecosystem.Install
	// reports are the result files that checks wrote in the copy.
	reports []string
}

// An obstacle keeps a tree from being checked at all.
type obstacle struct{ proof.Gap }

func (o *obstacle) Error() string { return o.Message }

// place checks out a tree in the scratch copy, and returns its root.
func (x *Examiner) place(ctx context.Context, f *frame, t *tree.Tree) (string, error) {
	s := x.scratch
	if s.copy == nil {
		c := &Copy{Home: x.Home, Project: x.Project, Rules: x.Ignore, NoHistory: s.noHistory || x.Policy.HidesHistory()}
		c.Root = CopyRoot(filepath.Join(s.dir, "tree"), x.Project, f.base)
		c.Without = x.Box(c.Root).Holdouts()
		if err := c.Create(ctx, f.base); err != nil {
			return "", err
		}
		s.copy = c
	}
	if err := x.fetch(ctx, f, t); err != nil {
		return "", err
	}
	ignored := s.ignored
	if s.reinstall && t.ID() != f.work.Base.ID() {
		var err error
		if ignored, err = x.dependencies(ctx, f); err != nil {
			return "", err
		}
	}
	return s.copy.Root, s.copy.Fill(ctx, t, ignored)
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

// dependencies returns the folder with the ignored files that the candidate
// needs. What the builder installed is never trusted: they come from the lockfile.
func (x *Examiner) dependencies(ctx context.Context, f *frame) (string, error) {
	s := x.scratch
	key, steps := all.Ecosystems.Installs(f.base, f.candidate, x.Project)
	if len(steps) == 0 {
		return s.ignored, nil
	}
	dir := filepath.Join(s.dir, "installed")
	if key == s.installed {
		return dir, nil
	}
	s.installed = ""
	if err := s.copy.Fill(ctx, f.work.Candidate, s.ignored); err != nil {
		return "", err
	}
	for _, step := range steps {
		if err := x.install(ctx, f, step); err != nil {
			return "", err
		}
	}
	if err := errors.Join(disk.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	if _, err := x.Home.Blobs.SyncIgnored(ctx, s.copy.Root, dir, x.Ignore); err != nil {
		return "", err
	}
	s.installed = key
	return dir, nil
}

func (x *Examiner) install(ctx context.Context, f *frame, step ecosystem.Install) error {
	gap := proof.Gap{Code: proof.DependenciesChanged, Subject: "dependencies", For: proof.Owner}
	if step.Command == "" {
		gap.Message = "the change alters the dependencies, which cannot be reinstalled for a clean check: " + step.Reason
		return &obstacle{gap}
	}
	ended, err := x.runInstall(ctx, f.Trees.Candidate, step)
	if err != nil || ended.OK() {
		return err
	}
	gap.For, gap.Output = proof.Either, ended.Tail
	gap.Message = fmt.Sprintf("the change alters the dependencies, and `%s` failed in a clean checkout. "+
		"Bring the lockfile up to date, or have the owner install them and verify", step.Command)
	return &obstacle{gap}
}

// runInstall runs a step in the scratch copy, which holds the tree id.
func (x *Examiner) runInstall(ctx context.Context, id proof.TreeID, step ecosystem.Install) (ended proc.Result, err error) {
	n := proof.Need{Check: proof.Check{Name: "install", Command: step.Command}, Tree: id, Purpose: proof.OnCandidate}
	if x.Starting != nil {
		x.Starting(n)
	}
	dir := filepath.Join(x.scratch.copy.Root, filepath.FromSlash(step.Dir))
	stage, err := x.stage(dir, "install", n)
	if err != nil {
		return ended, err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	stage.Set("CI", "true")
	stage.Box.Online = true
	return x.start(ctx, stage, proc.Spec{Argv: proc.Shell(step.Command), Dir: dir, Env: stage.Env})
}

// Checkout puts exactly the candidate in the scratch copy, and returns its root.
func (x *Examiner) Checkout(ctx context.Context, base, candidate *tree.Tree) (string, error) {
	f, err := x.frame(Work{Base: base, Candidate: candidate})
	if err != nil {
		return "", err
	}
	return x.place(ctx, f, candidate)
}

// CheckoutOriginal is Checkout for a command that measures the candidate. It
// finds the base's check files there, so that an edited benchmark measures
// nothing. If it is a task, it finds the base's task too.
func (x *Examiner) CheckoutOriginal(ctx context.Context, base, candidate *tree.Tree, command string) (string, error) {
	measuring := *x
	if len(all.Ecosystems.Scripts(command, x.Home.Blobs.Files(base))) == 0 {
		measuring.Policy.Checks = append(slices.Clip(x.Policy.Checks), proof.Check{Name: "score", Command: command, Kind: proof.KindTest, Origin: proof.FromSettings})
	}
	f, err := measuring.frame(Work{Base: base, Candidate: candidate})
	if err != nil {
		return "", err
	}
	return x.place(ctx, f, f.trees[f.Trees.Original])
}
